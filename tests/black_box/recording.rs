//! The recorder: nothing passes the store in silence, and a store in trouble pauses the worker.

use serde_json::json;
use waybill_memory::conformance::PostgresServer;
use waybill_memory::{Location, Outcome, Output, REVIEW};
use waybill_tests::{
    Kafka, Pipeline, Record, Scratch, Sender, StoreAudit, Worker, heavy, run, wait_until, waybill,
};

use crate::holds::{Site, order};
use crate::memory_commands::Store;
use crate::shared_memory::{event, record, two_workers, under_review};

fn metric(worker: &Worker, name: &str) -> f64 {
    worker.metrics().sum(name, &[])
}

#[test]
fn events_that_kafka_deleted_unrecorded_are_counted_and_logged() {
    let site = Site::new("recorder-gap", 1);
    let pipeline = &site.pipeline;
    pipeline.work_through(&site.launch(), pipeline.traffic().take(10));
    let recorded = pipeline.kafka.ends(&pipeline.output)[0];
    pipeline.work_through(&pipeline.worker(), pipeline.traffic().take(20));
    let published = pipeline.kafka.ends(&pipeline.output)[0];
    pipeline.kafka.expire(&pipeline.output);

    let worker = site.start();
    worker.wait_for_log("Kafka deleted these offsets before they were recorded");
    let lost = metric(&worker, "waybill_recorder_lost_total");
    // The marker of the last transaction may have come after the first worker stopped.
    assert!(
        (0.0..=1.0).contains(&(lost - (published - recorded) as f64)),
        "{lost}"
    );
    pipeline.send([record(&order("c-1", "Risky", 1))]);
    under_review(&site.store, 1);
}

#[test]
fn an_event_that_cannot_be_read_is_waited_at_and_a_strangers_record_is_counted() {
    let site = Site::new("unreadable", 1);
    let pipeline = &site.pipeline;
    let mut worker = site.start();
    let onto_output = Sender::new(pipeline.kafka, &pipeline.output, &[]);
    onto_output.send([
        Record::new("x", r#"{"id": "x", "status": "complete"}"#),
        Record::new("y", "{}"),
    ]);
    pipeline.send([record(&order("before", "Risky", 1))]);
    under_review(&site.store, 1);
    wait_until("the strangers to be counted", || {
        metric(&worker, "waybill_recorder_foreign_total") == 2.0
    });

    let mut later = event(pipeline, "before", 0).json();
    later["effects"] = json!([{"action": "teleport", "target": "moon", "body": {}}]);
    onto_output.send([Record::new("later", later.to_string())]);
    pipeline.send([record(&order("after", "Risky", 1))]);
    event(pipeline, "after", 0);
    worker.wait_until_held("an effect or a field of a form that this release does not know");
    wait_until("the lag to show", || {
        metric(&worker, "waybill_recorder_lag") >= 2.0
    });
    assert_eq!(metric(&worker, "waybill_recorder_stuck"), 1.0);
    assert_eq!(site.store.lines(&["audit", "trails"]).len(), 1);

    pipeline.kafka.expire(&pipeline.output);
    worker.wait_until_ready();
    wait_until("the loss to be counted", || {
        metric(&worker, "waybill_recorder_lost_total") >= 2.0
    });
}

#[test]
fn a_worker_runs_no_further_ahead_of_its_recorder_than_the_bound() {
    const BOUND: f64 = 16_000.0;
    let _turn = heavy();
    let site = Site::new("bounded", 1);
    let pipeline = &site.pipeline;
    let unreadable = r#"{"versions": {"worker": "9.0.0"}}"#;
    Sender::new(pipeline.kafka, &pipeline.output, &[]).send([Record::new("x", unreadable)]);
    pipeline.load(BOUND as usize + 8_000);
    let worker = site.launch().args(["--disable", "all"]).start();
    let lag = || metric(&worker, "waybill_recorder_lag");
    wait_until("the worker to pause", || {
        lag() >= BOUND && metric(&worker, "waybill_paused") == 1.0
    });
    // What was on its way to the broker is not yet lag when the room is measured.
    assert!(lag() < BOUND + 6_000.0 && pipeline.lag() > 0, "{}", lag());
}

#[test]
fn a_store_that_was_swapped_while_no_worker_ran_is_noticed() {
    let site = Site::new("swapped", 1);
    let pipeline = &site.pipeline;
    let file = site.store.folder.path().join("memory.db");
    let backup = std::fs::read(&file).unwrap();
    site.store
        .lines(&["memory", "add", "blocked", r#"{"account": "acme"}"#]);
    pipeline.work_through(&site.launch(), pipeline.traffic().take(5));
    let is_noticed = |cause: &str| {
        pipeline.load(5);
        let mut worker = site.launch().start();
        worker.wait_until_held(cause);
        assert_eq!(
            (metric(&worker, "waybill_store_up"), pipeline.lag()),
            (0.0, 5)
        );
        site.store.lines(&["memory", "accept"]);
        pipeline.wait_until_drained();
        assert!(worker.terminate().success());
    };
    let remove = || {
        for ending in ["", "-wal", "-shm"] {
            drop(std::fs::remove_file(format!("{}{ending}", file.display())));
        }
    };
    remove();
    std::fs::write(&file, backup).unwrap();
    is_noticed("has lost changes");
    remove();
    site.store.lines(&["memory", "init"]);
    is_noticed("has been replaced by another");
    pipeline.work_through(&site.launch(), pipeline.traffic().take(5));
    assert_eq!(site.store.lines(&["audit", "trails"]).len(), 20);
}

#[test]
fn a_consignment_that_is_erased_before_it_is_recorded_stays_erased() {
    let site = Site::new("erased-early", 1);
    site.pipeline
        .send(["gone", "kept"].map(|id| record(&order(id, "Risky", 1))));
    site.store.lines(&["memory", "erase", "gone"]);
    site.pipeline.work_through(&site.launch(), []);
    assert_eq!(
        site.store.column(&["audit", "trails"], "/consignment"),
        ["kept"]
    );
    assert_eq!(site.holds().len(), 1);
}

#[test]
fn postgres_is_killed_frozen_and_filled_and_every_event_is_recorded_once() {
    let _turn = heavy();
    let mut postgres = PostgresServer::start();
    let store = Store::init(Scratch::default(), &["--store", &postgres.url()]);
    let pipeline = Pipeline::new(Kafka::shared(), "postgres-outages", 4);
    let (launches, mut workers) = two_workers(&pipeline, &store, &[]);
    let load = || {
        pipeline.load(400);
        pipeline.wait_for_progress(1);
    };
    load();
    wait_until("both workers to record", || {
        workers
            .iter()
            .all(|worker| metric(worker, "waybill_recorder_active") == 1.0)
    });
    postgres.kill();
    workers[0].wait_until_held("cannot be used");
    postgres.restart();
    load();
    postgres.freeze();
    workers[0].wait_until_held("store");
    postgres.thaw();
    load();
    workers[0].kill();
    workers[0] = launches[0].start();
    pipeline.wait_until_drained();

    postgres.fill_disk();
    pipeline.load(400);
    let lag = || {
        workers
            .iter()
            .map(|worker| metric(worker, "waybill_recorder_lag"))
            .sum::<f64>()
    };
    wait_until("a worker to say that the disk is full", || {
        let says = |worker: &Worker| {
            worker
                .get("/readyz")
                .is_some_and(|(_, why)| why.contains("No space left"))
        };
        workers.iter().any(says) && lag() > 0.0
    });
    postgres.free_disk();
    pipeline.wait_until_drained();
    let memory = postgres
        .url()
        .parse::<Location>()
        .unwrap()
        .open(None)
        .unwrap();
    StoreAudit::of(&pipeline, &memory).assert_recorded_once();
    assert!(
        workers
            .iter_mut()
            .all(|worker| worker.terminate().success())
    );
    pipeline.audit().assert_exactly_once();
}

#[test]
fn the_auditor_of_the_store_finds_what_is_missing_or_repeated() {
    let site = Site::new("forged-trails", 1);
    let pipeline = &site.pipeline;
    pipeline.work_through(
        &site.launch(),
        ["kept", "erased"].map(|id| record(&order(id, "Fine", 1))),
    );
    let memory = site.store.flags[1]
        .parse::<Location>()
        .unwrap()
        .open(None)
        .unwrap();
    StoreAudit::of(pipeline, &memory).assert_recorded_once();
    let again = event(pipeline, "kept", 0).value.unwrap();
    let again = [Output::Outcome(Outcome::parse(&again).unwrap())];
    memory.transaction(|tx| tx.record(&[], &again)).unwrap();
    memory.erase(&["erased"]).unwrap();
    let audit = StoreAudit::of(pipeline, &memory);
    assert_eq!((audit.unrecorded, audit.repeated), (1, 1));
}

#[test]
fn what_is_recorded_from_memory_is_what_would_be_read_back() {
    const FIRES_ON_EACH: &str = "
facts: { seen: bool }
rules:
  - name: see
    when: [{ match: consignment }]
    propose: { fact: seen, value: 'true', confidence: 50 }
";
    let pipeline = Pipeline::new(Kafka::shared(), "from-memory", 2);
    let [first, second] = [Store::sqlite(), Store::sqlite()];
    let rules = first.folder.write("rules.yaml", FIRES_ON_EACH);
    let start = |store: &Store| {
        let launch = pipeline.worker().args(&store.flags);
        launch.args(["--rules", &rules]).start()
    };
    let finish = |mut worker: Worker, store: &Store| {
        let location: Location = store.flags[1].parse().unwrap();
        let memory = location.open(None).unwrap();
        let events = StoreAudit::of(&pipeline, &memory)
            .assert_recorded_once()
            .events;
        let read_back = metric(&worker, "waybill_recorder_read_back_total");
        assert!(worker.terminate().success());
        let standing = |id: &str| format!("{:?}", memory.standing(id).unwrap());
        let mut contents = Vec::from_iter(["c-1", "1.50"].map(standing));
        for command in [
            &["audit", "trails", "--limit=1000"][..],
            &["audit", "rules", "--limit=1000"],
            &["memory", "counts"],
            &["queue", "pending", "review"],
        ] {
            let lines = store.lines(command).into_iter().map(|mut line| {
                line.as_object_mut()
                    .unwrap()
                    .retain(|name, _| !name.ends_with("at"));
                line.to_string()
            });
            contents.extend(lines);
        }
        contents.sort();
        assert!(memory.depth(REVIEW).unwrap().messages > 20);
        assert!(contents.len() as u64 > 2 * events);
        (contents, read_back as u64, events)
    };

    let worker = start(&first);
    wait_until("the recorder to start", || {
        metric(&worker, "waybill_recorder_active") == 1.0
    });
    let numbered = order("1.50", "Fine", 2)
        .to_string()
        .replace(r#""acme""#, "1.50");
    pipeline.send([
        record(&order("c-1", "Fine", 1)),
        Record::new("1.50", numbered),
    ]);
    pipeline.load(200);
    run(waybill()
        .args([
            "generate",
            "400",
            "--seed=1",
            "--brokers",
            &pipeline.kafka.brokers(),
        ])
        .args(["--topic", &pipeline.input]));
    pipeline.wait_until_drained();
    let (from_memory, read_back, _) = finish(worker, &first);
    assert_eq!(read_back, 0);

    let worker = start(&second);
    worker.wait_until_held("has been replaced by another");
    second.lines(&["memory", "accept"]);
    let (from_kafka, read_back, events) = finish(worker, &second);
    assert!(read_back >= events);
    assert_eq!(from_memory, from_kafka);
}

#[test]
fn events_that_go_to_another_workers_partitions_are_recorded_once() {
    let pipeline = Pipeline::new(Kafka::shared(), "scattered", 4);
    let store = Store::sqlite();
    let (_, workers) = two_workers(&pipeline, &store, &[]);
    wait_until("both workers to have partitions", || {
        workers
            .iter()
            .all(|one| one.partitions(&pipeline.input) == 2)
    });
    for round in 0..3 {
        pipeline.send((0..200).map(|number| Record {
            partition: Some(number % 4),
            ..record(&order(&format!("c-{round}-{number}"), "Fine", 1))
        }));
        pipeline.wait_until_drained();
    }
    let location: Location = store.flags[1].parse().unwrap();
    let audit = StoreAudit::of(&pipeline, &location.open(None).unwrap());
    assert_eq!(audit.assert_recorded_once().events, 600);
    for worker in &workers {
        assert!(metric(worker, "waybill_recorder_read_back_total") > 0.0);
    }
}
