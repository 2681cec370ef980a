//! Batched adds a second, and the time to read a queue at two depths, on each back end.
//!
//! `cargo bench -p waybill-memory`. Give `adds` or `queue` after `--` to run only that.

use std::time::{Duration, Instant};

use serde_json::value::to_raw_value;
use waybill_memory::conformance::RedisServer;
use waybill_memory::{Error, Fields, Location, Memory, NewFact, NewMessage, Result, Shape, Value};

const FACTS: i64 = 500_000;
const BATCH: i64 = 10_000;
const READS: usize = 500;

fn main() -> Result<()> {
    let only: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let benchmarks: [(_, fn(&Memory) -> _); 3] = [
        ("adds", |memory| adds(memory, true)),
        ("adds", |memory| adds(memory, false)),
        ("queue", queue),
    ];
    for (_, benchmark) in benchmarks
        .iter()
        .filter(|(name, _)| only.iter().all(|only| only == name))
    {
        for store in ["sqlite", "redis", "hybrid"] {
            let folder = tempfile::tempdir().expect("a temporary folder");
            let file = Location::Sqlite(folder.path().join("memory.db"));
            let server = (store != "sqlite").then(|| RedisServer::start(folder.path()));
            let memory = match &server {
                Some(server) => {
                    Location::Redis(server.url()).init(Some(&file).filter(|_| store == "hybrid"))?
                }
                None => file.init(None)?,
            };
            println!("{store:7} {}", benchmark(&memory)?);
        }
    }
    Ok(())
}

/// Every add is also in the change log and the audit log, and synced.
fn adds(memory: &Memory, keyed: bool) -> Result<String> {
    if keyed {
        memory.declare(&Shape {
            name: "reading".into(),
            key: vec!["sensor".into()],
            ..Shape::default()
        })?;
    }
    let reading = |n: i64| {
        let fields = [
            ("sensor", Value::from(n)),
            ("value", (n % 977).into()),
            ("unit", "kg".into()),
        ];
        NewFact::new("reading", Fields::from_iter(fields))
    };
    let started = Instant::now();
    for first in (0..FACTS).step_by(BATCH as usize) {
        memory.transaction(|tx| tx.add_all((first..first + BATCH).map(reading)))?;
    }
    memory.tidy()?;
    let rate = FACTS as f64 / started.elapsed().as_secs_f64();
    assert_eq!(memory.facts(None)?.count() as i64, FACTS);
    Ok(format!(
        "{rate:.0} adds a second, {}",
        if keyed { "with a key" } else { "with no key" }
    ))
}

fn queue(memory: &Memory) -> Result<String> {
    let (mut depth, mut report) = (0, Vec::new());
    let mut random = fastrand::Rng::with_seed(1);
    for wanted in [1_000, 1_000_000] {
        while depth < wanted {
            let count = (wanted - depth).min(BATCH);
            memory.transaction(|tx| {
                (0..count).try_for_each(|n| {
                    let body = to_raw_value(&n).expect("a number is JSON");
                    tx.post(NewMessage {
                        queue: "work".into(),
                        priority: random.i64(0..100),
                        body,
                        consignment: None,
                    })
                    .map(drop)
                })
            })?;
            depth += count;
        }
        let read = |_| {
            let started = Instant::now();
            memory
                .read("work", Duration::from_secs(3600))?
                .expect("a message");
            Ok::<_, Error>(started.elapsed())
        };
        let mut times = (0..READS).map(read).collect::<Result<Vec<_>>>()?;
        times.sort();
        depth -= READS as i64;
        report.push(format!(
            "{} µs at a depth of {wanted}",
            times[READS / 2].as_micros()
        ));
    }
    Ok(format!("median read: {}", report.join(", ")))
}
