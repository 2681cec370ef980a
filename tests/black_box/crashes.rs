//! Workers, brokers and transactions that die at bad moments.

use std::thread::sleep;
use std::time::{Duration, Instant};

use waybill_tests::{Audit, Cluster, Fleet, Kafka, Launch, Pipeline, Sabotage, Saboteur, Worker};
use waybill_tests::{heavy, seed, wait_until, wait_while_advancing};

#[test]
fn two_workers_share_100_000_records_and_one_is_killed() {
    let pipeline = Pipeline::new(Kafka::shared(), "pair", 8);
    let _turn = heavy();
    let mut workers = [(); 2].map(|()| pipeline.worker().start());
    wait_until("both to have a share", || {
        workers
            .iter()
            .all(|one| one.partitions(&pipeline.input) > 0)
    });
    std::thread::scope(|scope| {
        scope.spawn(|| pipeline.load(100_000));
        wait_while_advancing("a third of the records", || 33_000 - pipeline.committed());
        assert!(workers[0].metrics().sum("waybill_consignments_total", &[]) > 0.);
        workers[0].kill();
    });
    pipeline.wait_until_drained();

    let audit = pipeline.audit().assert_exactly_once();
    assert_eq!((audit.enriched, audit.dead_letters), (99_000, 1_000));
}

/// Kills a worker six times as it writes out a backlog, then lets it finish. Few random moments
/// fall between a write and its commit, so every other kill is aimed there.
fn kill_at_work(group: &str, guarantee: &str) -> Audit {
    let pipeline = Pipeline::new(Kafka::shared(), group, 4);
    let _turn = heavy();
    let saboteur = Saboteur::new(pipeline.kafka, seed());
    let mut rng = fastrand::Rng::with_seed(seed());
    let launch = pipeline.worker().replace("--brokers", &saboteur.brokers());
    let launch = launch.instance("only").args(["--guarantee", guarantee]);
    let written = || pipeline.kafka.ends(&pipeline.output).iter().sum::<i64>();
    for hold_commits in [false, true].repeat(3) {
        pipeline.load(1_500);
        saboteur.set(Sabotage {
            hold_commits,
            ..Sabotage::default()
        });
        let before = written();
        let held = saboteur.held_commits();
        let mut worker = launch.start();
        wait_until("the moment to kill", || match hold_commits {
            true => saboteur.held_commits() > held,
            false => written() > before + 100,
        });
        sleep(Duration::from_millis(rng.u64(..30)));
        worker.kill();
    }
    saboteur.set(Sabotage::default());
    pipeline.work_through(&launch, []);
    pipeline.audit()
}

#[test]
fn kills_at_work_repeat_nothing() {
    kill_at_work("kills", "exactly-once").assert_exactly_once();
}

#[test]
fn the_same_kills_show_the_auditor_duplicates_under_at_least_once() {
    let audit = kill_at_work("at-least-once", "at-least-once");
    assert_eq!((audit.lost, audit.lag), (0, 0));
    assert!(audit.duplicated > 0);
}

/// Runs `scenario` on a settled group under load, then audits.
pub fn survive(
    pipeline: &Pipeline,
    launch: Launch,
    workers: usize,
    scenario: impl FnOnce(&mut Fleet),
) {
    let mut fleet = Fleet::new(pipeline, launch);
    (0..workers).for_each(|_| fleet.add_named());
    pipeline.under_load(80, || {
        fleet.wait_until_settled();
        scenario(&mut fleet);
        fleet.wait_until_settled();
    });
    pipeline.wait_until_drained();
    pipeline.audit().assert_exactly_once();
}

#[test]
fn killed_workers_return_under_their_own_names_and_under_new_ones() {
    let pipeline = Pipeline::new(Kafka::shared(), "return", 6);
    survive(&pipeline, pipeline.worker(), 2, |fleet| {
        for _ in 0..2 {
            fleet.kill_and_return();
            fleet.kill_and_replace();
        }
    });
}

#[test]
fn a_worker_frozen_past_its_timeouts_commits_nothing_stale() {
    let pipeline = Pipeline::new(Kafka::shared(), "frozen", 6);
    survive(&pipeline, pipeline.worker(), 2, |fleet| {
        for _ in 0..2 {
            fleet.freeze();
            fleet.wait_until_settled();
        }
    });
}

#[test]
fn the_only_broker_is_killed_and_restarted() {
    let kafka = Cluster::restartable().start();
    let pipeline = Pipeline::new(&kafka, "outage", 4);
    survive(&pipeline, pipeline.worker(), 1, |fleet| {
        kafka.kill(0);
        let worker = fleet.workers().next().unwrap();
        wait_until("the worker to notice", || {
            worker.probe("/readyz") == Some(503)
        });
        // An outage that outlasts the session makes the broker call a static member fenced.
        let since = Instant::now();
        wait_until("the session to lapse", || {
            assert_eq!(worker.probe("/healthz"), Some(200));
            since.elapsed() > Duration::from_secs(12)
        });
        kafka.restart(0);
    });
}

#[test]
fn a_transaction_is_given_up_while_no_broker_answers() {
    let kafka = Cluster::default().start();
    let pipeline = Pipeline::new(&kafka, "stranded", 1);
    pipeline.load(10);
    let saboteur = Saboteur::new(&kafka, seed());
    saboteur.set(Sabotage {
        hold_commits: true,
        ..Sabotage::default()
    });
    let launch = pipeline.worker().replace("--brokers", &saboteur.brokers());
    let worker = launch.start();
    wait_until("a commit", || saboteur.held_commits() > 0);
    kafka.kill(0);
    saboteur.set(Sabotage::default());
    worker.wait_for_log("committing: no broker answers");
    worker.wait_until_held("starting afresh");
}

#[test]
fn idle_workers_are_not_ready_while_no_broker_answers() {
    let kafka = Cluster::restartable().start();
    // With one partition, one of them has no share.
    let pipeline = Pipeline::new(&kafka, "idle-outage", 1);
    let workers = [(); 2].map(|()| pipeline.worker().start());
    let wait_for_both = |status| {
        wait_until(&format!("/readyz to give {status}"), || {
            workers
                .iter()
                .all(|one| one.probe("/readyz") == Some(status))
        });
    };
    wait_for_both(200);
    kafka.kill(0);
    wait_for_both(503);
    kafka.restart(0);
    wait_for_both(200);
    pipeline.load(100);
    pipeline.wait_until_drained();
    pipeline.audit().assert_exactly_once();
}

/// Each in turn, so that every leader and both coordinators go at least once.
#[test]
fn each_of_three_brokers_is_killed_and_restarted() {
    let _turn = heavy();
    let settings = vec![
        "broker.session.timeout.ms=6000".into(),
        "broker.heartbeat.interval.ms=500".into(),
    ];
    let kafka = Cluster {
        brokers: 3,
        settings,
        ..Cluster::default()
    }
    .start();
    let pipeline = Pipeline::new(&kafka, "trio", 6);
    survive(&pipeline, pipeline.worker(), 2, |_| {
        for broker in 0..3 {
            kafka.kill(broker);
            pipeline.wait_until_flowing();
            kafka.restart(broker);
        }
    });
}

/// Sabotages a worker's transactions until `left` reaches zero.
fn survive_sabotage(group: &str, sabotage: Sabotage, left: impl Fn(&Saboteur, &Worker) -> i64) {
    let pipeline = Pipeline::new(Kafka::shared(), group, 4);
    let saboteur = Saboteur::new(pipeline.kafka, seed());
    let launch = pipeline.worker().replace("--brokers", &saboteur.brokers());
    survive(&pipeline, launch, 1, |fleet| {
        saboteur.set(sabotage);
        let worker = fleet.workers().next().unwrap();
        wait_while_advancing("the sabotage", || left(&saboteur, worker));
        saboteur.set(Sabotage::default());
    });
}

#[test]
fn hundreds_of_forced_aborts() {
    let sabotage = Sabotage {
        refuse_offsets: 0.6,
        ..Sabotage::default()
    };
    survive_sabotage("aborts", sabotage, |_, worker| {
        200 - worker
            .metrics()
            .sum("waybill_transactions_total", &[("outcome", "aborted")]) as i64
    });
}

#[test]
fn connections_that_drop_before_the_answer_to_a_write_or_a_commit() {
    let sabotage = Sabotage {
        lose_answers: 0.1,
        ..Sabotage::default()
    };
    survive_sabotage("unanswered", sabotage, |saboteur, _| {
        30 - saboteur.lost_answers()
    });
}
