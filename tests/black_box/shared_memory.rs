//! Two workers and one store: counts, reviews, outages and crashes.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use waybill_memory::conformance::RedisServer;
use waybill_tests::{
    Kafka, Launch, Pipeline, Record, Registry, Scratch, Worker, heavy, run, wait_for, wait_until,
};

use crate::avro;
use crate::memory_commands::{Store, uncoded};

/// Unlike a review or a count, these posts would show if they were repeated.
const TELL_OF_EACH: &str = "\
rules:
  - name: tell
    when: [{ match: consignment }]
    post: { queue: told, body: { id: consignment.id } }
";

pub fn on_redis(hybrid: bool) -> (RedisServer, Store) {
    let folder = Scratch::default();
    let server = RedisServer::start(folder.path());
    let audit = format!("sqlite:{}", folder.path().join("audit.db").display());
    let flags = ["--store", &server.url(), "--audit-store", &audit];
    (
        server,
        Store::init(folder, &flags[..if hybrid { 4 } else { 2 }]),
    )
}

pub fn two_workers(
    pipeline: &Pipeline,
    store: &Store,
    more: &[&str],
) -> ([Launch; 2], [Worker; 2]) {
    let launches = ["one", "two"].map(|name| {
        pipeline
            .worker()
            .args(&store.flags)
            .args(more)
            .instance(name)
    });
    let mut workers = launches.each_ref().map(Launch::start);
    workers.iter_mut().for_each(Worker::wait_until_ready);
    (launches, workers)
}

pub fn record(consignment: &Value) -> Record {
    Record::new(consignment["id"].as_str().unwrap(), consignment.to_string())
}

/// Waits for the consignment's `nth` event, counted from 0.
pub fn event(pipeline: &Pipeline, id: &str, nth: usize) -> Record {
    wait_for("an event", || {
        pipeline
            .events()
            .into_iter()
            .filter(|event| event.json()["id"] == id)
            .nth(nth)
    })
}

pub fn decide(pipeline: &Pipeline, consignment: &Value) -> Value {
    pipeline.send([record(consignment)]);
    event(pipeline, consignment["id"].as_str().unwrap(), 0).json()
}

pub fn wait_for_replicas(workers: &[Worker], store: &Store) {
    let version = store.column(&["memory", "info"], "/version")[0]
        .as_f64()
        .unwrap();
    wait_until("the replicas to catch up", || {
        workers
            .iter()
            .all(|worker| worker.metrics().sum("waybill_replica_version", &[]) >= version)
    });
}

pub fn under_review(store: &Store, count: usize) -> Vec<Value> {
    wait_for("the review queue", || {
        Some(store.lines(&["queue", "pending", "review"])).filter(|all| all.len() == count)
    })
}

pub fn resolve(store: &Store, message: &Value, verdict: &[&str]) {
    store.lines(
        &[
            &["queue", "resolve", message["id"].as_str().unwrap()],
            verdict,
        ]
        .concat(),
    );
}

#[test]
fn many_accounts_at_one_address_are_a_fraud_signal() {
    let pipeline = Pipeline::new(Kafka::shared(), "counts", 4);
    let store = Store::sqlite();
    let (_, workers) = two_workers(&pipeline, &store, &[]);
    let order = |id: &str, account, line| {
        let mut order = uncoded(id, account);
        order["to"]["lines"] = json!([line]);
        order
    };
    let spellings = [
        ("a", "135 north main street"),
        ("a", "135 N Main St"),
        ("b", "135 N. MAIN ST."),
        ("c", "135 n main street"),
    ];
    pipeline.send(
        (0..)
            .zip(spellings)
            .map(|(n, (account, line))| record(&order(&format!("c-{n}"), account, line))),
    );
    wait_until("three accounts to be counted", || {
        store.column(&["memory", "counts"], "/distinct") == [3]
    });
    wait_for_replicas(&workers, &store);

    let signals = |order: Value| decide(&pipeline, &order)["fraud"]["signals"].to_string();
    assert!(!signals(order("known", "b", "135 N Main St")).contains("many_accounts"));
    assert!(!signals(order("next-door", "d", "137 N Main St")).contains("many_accounts"));
    let mut last_week = record(&order("last-week", "e", "135 N Main St"));
    last_week.timestamp = Some(event(&pipeline, "known", 0).timestamp.unwrap() - 7 * 86_400_000);
    pipeline.send([last_week]);
    assert_eq!(
        event(&pipeline, "last-week", 0).json()["fraud"]["signals"],
        json!([])
    );
    assert!(
        signals(order("fourth", "d", "135 N Main St")).contains("4 accounts sent to this address")
    );
}

#[test]
fn a_verdict_resubmits_a_consignment_and_teaches_its_code() {
    let pipeline = Pipeline::new(Kafka::shared(), "review", 4);
    let store = Store::sqlite();
    let (_, workers) = two_workers(&pipeline, &store, &[]);
    let mut risky = uncoded("risky", "globex");
    let mut middling = uncoded("middling", "initech");
    risky["items"][0]["unit_value"] = json!(5000);
    risky["signals"] = json!({"card_checks_passed": false});
    middling["items"][0]["unit_value"] = json!(5000);
    let safe = record(&uncoded("safe", "acme")).with_header("order", "77");
    pipeline.send([
        safe,
        record(&middling),
        record(&risky),
        Record::new("broken", r#"{"id": "broken"}"#),
    ]);
    let queue = under_review(&store, 3);
    assert_eq!(
        queue
            .iter()
            .map(|message| &message["body"]["id"])
            .collect::<Vec<_>>(),
        ["risky", "middling", "safe"]
    );

    resolve(&store, &queue[0], &["--reject"]);
    resolve(
        &store,
        &queue[1],
        &[
            "--release",
            "--code",
            "0=950300",
            "--reviewer",
            "night shift",
        ],
    );
    resolve(&store, &queue[2], &["--code", "0=9503.00"]);
    let first = event(&pipeline, "safe", 0);
    let second = event(&pipeline, "safe", 1);
    assert_eq!(
        (
            &second.key,
            second.header("order"),
            second.header("waybill.supersedes")
        ),
        (&first.key, Some("77"), None)
    );
    assert_eq!(second.json()["supersedes"], first.json()["source"]);
    assert_eq!(second.json()["customs"]["items"][0]["hs_code"], "950300");
    assert_ne!(second.json()["status"], "needs_review");
    let released = event(&pipeline, "middling", 1).json();
    assert_eq!(
        [
            &released["status"],
            &released["facts"]["reviewer_verdict"]["reviewer"]
        ],
        ["complete", "night shift"]
    );
    let rejected = event(&pipeline, "risky", 1).json();
    assert!(
        rejected["status"] == "needs_review"
            && rejected["issues"]
                .to_string()
                .contains("rejected_by_reviewer")
    );

    wait_for_replicas(&workers, &store);
    assert_eq!(
        decide(&pipeline, &uncoded("later", "acme"))["customs"]["items"][0]["hs_code"],
        "950300"
    );
    // Neither another shipper's goods nor other content under a released id are covered.
    middling["to"]["name"] = json!("B. Sample");
    middling["items"][0]["sku"] = json!("Z-4");
    pipeline.send([record(&uncoded("stranger", "globex")), record(&middling)]);
    wait_until("all to be recorded", || {
        store.lines(&["audit", "trails"]).len() == 10
    });
    assert_eq!(
        store.column(&["queue", "pending", "review"], "/body/id"),
        ["middling", "stranger"]
    );
    pipeline.wait_until_drained();
    pipeline.audit().assert_exactly_once();

    let story = |id| run(&mut store.command(&["explain", "--id", id]));
    assert_eq!(story("risky").matches("Recorded at").count(), 2);
    assert!(story("risky").contains("signature") && story("broken").contains("invalid"));
    store.lines(&["memory", "erase", "middling"]);
    store.refuses(&["explain", "--id", "middling"], "no trail");
    assert_eq!(
        store.column(&["queue", "pending", "review"], "/body/id"),
        ["stranger"]
    );
}

#[test]
fn a_store_that_is_down_emptied_or_swapped_pauses_the_workers() {
    let (pipeline, (mut redis, store)) =
        (Pipeline::new(Kafka::shared(), "outage", 4), on_redis(false));
    let (_, mut workers) = two_workers(&pipeline, &store, &[]);
    let stays_paused = |workers: &[Worker], cause: &str| {
        for worker in workers {
            worker.wait_until_held(cause);
        }
        let committed = pipeline.committed();
        pipeline.load(20);
        let sum = |name| {
            workers
                .iter()
                .map(|worker| worker.metrics().sum(name, &[]))
                .sum::<f64>()
        };
        wait_until("the lag to show", || {
            sum("waybill_consumer_lag") >= pipeline.lag() as f64
        });
        assert_eq!(
            (pipeline.committed(), sum("waybill_store_up")),
            (committed, 0.0)
        );
    };
    redis.kill();
    stays_paused(&workers, "cannot be used");
    redis.restart();
    pipeline.wait_until_drained();

    redis.command(&["FLUSHALL"]);
    stays_paused(&workers, "there is no store");
    store.lines(&["memory", "init"]);
    stays_paused(&workers, "memory accept");
    store.lines(&["memory", "accept"]);
    pipeline.wait_until_drained();
    wait_until("the new store to hold every trail", || {
        store.lines(&["audit", "trails", "--limit", "99"]).len() == 60
    });

    // A verdict's version is waited for, but not one that went with the old store.
    let stranded =
        record(&uncoded("stranded", "acme")).with_header("waybill.store_version", "1000000");
    waybill_tests::Sender::new(pipeline.kafka, &pipeline.retry, &[]).send([stranded]);
    pipeline.wait_until_drained();
    assert!(
        workers
            .iter_mut()
            .all(|worker| worker.terminate().success())
    );
    pipeline.audit().assert_exactly_once();
}

#[test]
fn kills_of_the_workers_and_of_redis_lose_and_repeat_nothing() {
    const ROUNDS: usize = 9;
    const EACH: usize = 200;
    const ADDRESSES: usize = 60;
    const VERDICTS: usize = 3;
    let _turn = heavy();
    let (pipeline, (mut redis, store)) = (
        Pipeline::new(Kafka::shared(), "store-kills", 4),
        on_redis(true),
    );
    let rules = store.folder.write("tell.yaml", TELL_OF_EACH);
    let (launches, mut workers) = two_workers(&pipeline, &store, &["--rules", &rules]);
    for round in 0..ROUNDS {
        pipeline.send((round * EACH..(round + 1) * EACH).map(|n| {
            let mut order = uncoded(&format!("c-{n}"), &format!("account-{}", n / ADDRESSES));
            order["to"]["lines"] = json!([format!("{} north main street", 1 + n % ADDRESSES)]);
            record(&order)
        }));
        pipeline.wait_for_progress(1);
        for _ in 0..VERDICTS {
            let message = wait_for("a review", || {
                store.lines(&["queue", "read", "review"]).pop()
            });
            resolve(&store, &message, &["--reject"]);
        }
        match round % 3 {
            2 => redis.restart(),
            victim => {
                workers[victim].kill();
                workers[victim] = launches[victim].start();
                workers[victim].wait_until_ready();
            }
        }
    }
    let inputs = ROUNDS * EACH;
    let verdicts = ROUNDS * VERDICTS;
    let all = |view| store.lines(&["audit", view, "--limit", "99999"]);
    wait_until("all to be recorded", || {
        all("trails").len() >= inputs + verdicts
    });
    pipeline.wait_until_drained();
    assert!(
        workers
            .iter_mut()
            .all(|worker| worker.terminate().success())
    );
    assert_eq!(
        pipeline.audit().assert_exactly_once().enriched as usize,
        inputs + verdicts
    );

    let sources = all("trails")
        .into_iter()
        .map(|trail| trail["outcome"]["source"].to_string());
    assert_each_once(sources, inputs + verdicts);
    assert_eq!(
        store.lines(&["queue", "pending", "told"]).len(),
        inputs + verdicts
    );
    assert_eq!(
        store.column(&["audit", "rules", "--limit", "99999"], "/rule"),
        ["tell"; ROUNDS * (EACH + VERDICTS)]
    );
    let posts = all("messages")
        .into_iter()
        .filter(|entry| entry["action"] == "posted" && entry["queue"] == "review");
    assert_each_once(posts.map(|entry| entry["consignment"].to_string()), inputs);
    assert_eq!(
        store.lines(&["queue", "pending", "review"]).len(),
        inputs - verdicts
    );
    assert_eq!(
        store.column(&["memory", "counts"], "/distinct"),
        [inputs / ADDRESSES; ADDRESSES]
    );
}

#[track_caller]
fn assert_each_once(names: impl Iterator<Item = String>, expected: usize) {
    let mut times = BTreeMap::new();
    names.for_each(|name| *times.entry(name).or_insert(0) += 1);
    let repeated: Vec<_> = times.iter().filter(|(_, times)| **times > 1).collect();
    assert_eq!((times.len(), repeated), (expected, vec![]));
}

#[test]
fn a_consignment_that_came_as_avro_is_reviewed_too() {
    let pipeline = Pipeline::new(Kafka::shared(), "review-avro", 1);
    let store = Store::sqlite();
    let registry = Registry::shared().url();
    let request =
        json!({"schema": avro::CONSIGNMENT, "records": [uncoded("c-1", "acme").to_string()]});
    pipeline.send(avro::serialised(&registry, &pipeline.input, request));
    let _worker = avro::worker(&pipeline, &registry)
        .args(&store.flags)
        .start();
    resolve(&store, &under_review(&store, 1)[0], &["--code", "0=950300"]);
    let codes = || store.column(&["audit", "trails"], "/outcome/customs/items/0/hs_code");
    wait_until("the new event to be recorded", || {
        codes() == [json!("950300"), Value::Null]
    });
    assert_eq!(store.column(&["memory", "counts"], "/distinct"), [1]);
    assert!(
        pipeline
            .events()
            .iter()
            .all(|event| event.value.as_ref().unwrap()[0] == 0)
    );
}

/// Putting the store back leaves what a crash between sending and closing the intent would.
#[test]
fn a_resubmission_that_was_sent_but_not_closed_is_not_sent_again() {
    let pipeline = Pipeline::new(Kafka::shared(), "resubmit-once", 1);
    let store = Store::sqlite();
    let work_until_closed = |closed: usize| {
        let mut worker = pipeline.worker().args(&store.flags).instance("one").start();
        worker.wait_until_ready();
        pipeline.wait_until_drained();
        let actions = || store.column(&["audit", "messages"], "/action");
        wait_until("the intent to be closed", || {
            actions()
                .iter()
                .filter(|action| *action == "acknowledged")
                .count()
                == closed
        });
        pipeline.wait_until_drained();
        assert!(worker.terminate().success());
        // The last process to close the file folds its write-ahead log into it.
        store.lines(&["memory", "info"]);
    };
    pipeline.send([record(&uncoded("c-1", "acme"))]);
    work_until_closed(0);
    let message = store
        .lines(&["queue", "read", "review"])
        .pop()
        .expect("a stopping worker records what it published");
    resolve(&store, &message, &["--reject"]);

    let file = store.folder.path().join("memory.db");
    let with_the_intent = std::fs::read(&file).unwrap();
    work_until_closed(2);
    std::fs::write(&file, with_the_intent).unwrap();
    work_until_closed(2);
    assert_eq!(pipeline.kafka.read(&pipeline.retry).len(), 1);
}
