//! SIGTERM at good moments and bad.

use std::time::{Duration, Instant};

use waybill_tests::{Cluster, Kafka, Pipeline, Port, Worker, wait_until};

/// What Kubernetes allows before it kills.
const GRACE: Duration = Duration::from_secs(30);

#[track_caller]
fn assert_exits_in_time(worker: &mut Worker) {
    let asked = Instant::now();
    let status = worker.terminate();
    assert!(status.success(), "{status}");
    assert!(asked.elapsed() < GRACE);
}

#[test]
fn it_commits_what_it_holds_and_leaves_the_group() {
    let pipeline = Pipeline::new(Kafka::shared(), "drain", 4);
    pipeline.load(8_000);
    // With so long a session, the second worker gets partitions only if the first one left.
    let launch = pipeline.worker().set("session.timeout.ms", "290000");
    let mut worker = launch.start();
    pipeline.wait_for_progress(1);
    assert_exits_in_time(&mut worker);

    let audit = pipeline.audit();
    assert_eq!(
        (audit.enriched + audit.dead_letters) as i64,
        pipeline.committed()
    );
    assert!(worker.log().contains("stopped"));
    pipeline.work_through(&launch, []);
    pipeline.audit().assert_exactly_once();
}

#[test]
fn at_start_up() {
    let pipeline = Pipeline::without_topics(Kafka::shared(), "early");
    let nobody = Port::free();
    let launch = pipeline.worker().replace("--brokers", &nobody.to_string());
    let mut worker = launch.args(["--connect-timeout", "10m"]).start();
    wait_until("it to be starting", || worker.probe("/readyz") == Some(503));
    assert_exits_in_time(&mut worker);
}

#[test]
fn in_a_rebalance_that_a_frozen_member_holds_up() {
    let pipeline = Pipeline::new(Kafka::shared(), "mid-rebalance", 4);
    let launch = pipeline.worker().set("session.timeout.ms", "45000");
    let [mut frozen, mut old] = [(); 2].map(|()| launch.start());
    pipeline.under_load(200, || {
        wait_until("both to have a share", || {
            [&frozen, &old]
                .iter()
                .all(|one| one.partitions(&pipeline.input) > 0)
        });
        frozen.signal("STOP");
        let mut new = launch.start();
        wait_until("the rebalance", || pipeline.state() == "PreparingRebalance");
        assert_exits_in_time(&mut old);
        assert_exits_in_time(&mut new);
        frozen.signal("CONT");
    });
    pipeline.wait_until_drained();
    pipeline.audit().assert_exactly_once();
}

#[test]
fn with_the_broker_down() {
    let kafka = Cluster::restartable().start();
    let pipeline = Pipeline::new(&kafka, "broker-down", 2);
    pipeline.load(8_000);
    let launch = pipeline.worker().instance("only");
    let mut worker = launch.start();
    pipeline.wait_for_progress(1);
    kafka.kill(0);
    assert_exits_in_time(&mut worker);

    kafka.restart(0);
    pipeline.work_through(&launch, []);
    pipeline.audit().assert_exactly_once();
}
