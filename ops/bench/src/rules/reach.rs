//! How soon a new shared fact is in the replicas of two workers that are busy with a backlog.

use std::time::{Duration, Instant};

use waybill_memory::conformance::RedisServer;
use waybill_memory::{Fields, Location, Memory, NewFact};
use waybill_tests::{PATIENCE, Scratch, Worker};

use crate::drain::percentile;
use crate::stage::{Format, PARTITIONS, Stage, in_repository};

const SAMPLES: usize = 40;
const BLOCKED: usize = 100_000;

pub fn reach(stage: &Stage, records: i64) {
    println!("| A new fact reaches two workers | Median | Longest |\n|---|--:|--:|");
    let folder = Scratch::default();
    let redis = RedisServer::start(folder.path());
    let sqlite = format!("sqlite:{}/store.db", folder.path().display());
    for (name, store) in [("SQLite", sqlite), ("Redis", redis.url())] {
        let millis = sample(stage, records, &store);
        let [median, longest] =
            [50, 100].map(|percent| percentile(millis.iter().copied(), percent));
        println!("| {name} | {median:.0} ms | {longest:.0} ms |");
    }
}

fn sample(stage: &Stage, records: i64, store: &str) -> Vec<f64> {
    let memory = store.parse::<Location>().unwrap().init(None).unwrap();
    let backlog = stage.backlog(Format::Json, records, PARTITIONS);
    let pipeline = stage.pipeline(&backlog);
    let rules = in_repository("worker/examples/rules/screening.yaml");
    let launch = stage.worker(&pipeline, &backlog, &["--store", store, "--rules", &rules]);
    let mut workers = [launch.start(), launch.start()];
    workers.iter_mut().for_each(Worker::wait_until_ready);
    block(&memory, &workers, 0..BLOCKED);
    let millis = (BLOCKED..BLOCKED + SAMPLES).map(|n| {
        // Or each fact would come just after the workers had looked.
        std::thread::sleep(Duration::from_millis(fastrand::u64(..50)));
        block(&memory, &workers, n..n + 1).as_secs_f64() * 1e3
    });
    let millis = millis.collect();
    drop(workers);
    stage.discard(pipeline);
    millis
}

/// From before the commit until both workers' metrics show it, which is a little after they use it.
fn block(memory: &Memory, workers: &[Worker], accounts: std::ops::Range<usize>) -> Duration {
    let fact = |n| {
        NewFact::new(
            "blocked_account",
            Fields::from_iter([("account", &*format!("blocked-{n}"))]),
        )
    };
    let started = Instant::now();
    memory
        .transaction(|tx| tx.add_all(accounts.clone().map(fact)))
        .unwrap();
    let version = memory.info().unwrap().version as f64;
    for worker in workers {
        while worker.metrics().sum("waybill_replica_version", &[]) < version {
            assert!(started.elapsed() < PATIENCE, "the fact never came");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    started.elapsed()
}
