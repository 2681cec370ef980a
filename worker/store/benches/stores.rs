//! Batched adds a second, the time to read a queue at two depths, and what stays in Redis.
//!
//! `cargo bench -p waybill-memory`. Words after `--`, such as `queue sqlite`, pick a part.

use std::fmt::Write;
use std::time::{Duration, Instant};

use serde_json::value::to_raw_value;
use tempfile::TempDir;
use waybill_memory::conformance::{PostgresServer, RedisServer};
use waybill_memory::{
    Fields, Location, Memory, Millis, NewFact, NewMessage, Outcome, Output, Result, Shape, Value,
};

const FACTS: i64 = 300_000;
const BATCH: usize = 10_000;
const DEPTHS: [usize; 2] = [1_000, 1_000_000];
const READS: usize = 300;

type Benchmark = fn(&str) -> Result<String>;

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let benchmarks: [(_, Benchmark); 4] = [
        ("adds", |store| adds(store, true)),
        ("scattered", |store| adds(store, false)),
        ("import", import),
        ("queue", queue),
    ];
    for (name, benchmark) in benchmarks {
        for store in ["sqlite", "postgres", "redis", "hybrid"] {
            if wanted.iter().all(|word| word == name || word == store) {
                println!("{name:10} {store:8} {}", benchmark(store)?);
            }
        }
    }
    if wanted.iter().all(|word| word == "growth") {
        println!("growth     hybrid   {}", growth()?);
    }
    Ok(())
}

/// What a hybrid's Redis keeps of a consignment that is not held, and counted nowhere.
fn growth() -> Result<String> {
    const CONSIGNMENTS: usize = 20_000;
    let (memory, server, _folder) = &fresh("hybrid")?;
    let server = server.as_ref().expect("a hybrid has a Redis");
    let event = |n| {
        let id = format!("c-{n:010}");
        let event = serde_json::json!({
            "id": id, "status": "complete", "issues": [], "effects": [],
            "source": {"topic": "consignments", "partition": 0, "offset": n},
            "consignment": {"id": id, "account": "acme"},
        });
        event.to_string()
    };
    let events: Vec<_> = (0..2 * CONSIGNMENTS).map(event).collect();
    let mut used = Vec::new();
    for half in events.chunks(CONSIGNMENTS) {
        for batch in half.chunks(2_000) {
            let outputs: Vec<_> = batch.iter().map(|event| published_now(event)).collect();
            memory.transaction(|tx| tx.record(&[], &outputs))?;
        }
        memory.tidy()?;
        let info: redis::InfoDict = server.query(&["INFO", "memory"]);
        used.push(info.get::<usize>("used_memory").expect("Redis says so"));
    }
    let each = (used[1] - used[0]) / CONSIGNMENTS;
    Ok(format!("{each} bytes of Redis a consignment"))
}

/// With no time, its row would count as old and be tidied away.
fn published_now(event: &str) -> Output {
    let mut outcome = Outcome::parse(event.as_bytes()).expect("an event");
    outcome.delivery.at = Millis(jiff::Timestamp::now().as_millisecond());
    Output::Outcome(outcome)
}

fn fresh(store: &str) -> Result<(Memory, Option<RedisServer>, TempDir)> {
    let folder = TempDir::new().expect("a temporary folder");
    let file = Location::Sqlite(folder.path().join("memory.db"));
    let server = matches!(store, "redis" | "hybrid").then(|| RedisServer::start(folder.path()));
    let memory = match &server {
        Some(server) => Location::Redis(server.url()).init((store == "hybrid").then_some(&file))?,
        None if store == "postgres" => {
            Location::Postgres(PostgresServer::shared().fresh_url()).init(None)?
        }
        None => file.init(None)?,
    };
    Ok((memory, server, folder))
}

/// Every add is also in the change log and the audit log, and synced.
fn rate(memory: &Memory, add_all: impl FnOnce() -> Result<()>) -> Result<String> {
    let started = Instant::now();
    add_all()?;
    memory.tidy()?;
    let rate = FACTS as f64 / started.elapsed().as_secs_f64();
    assert_eq!(memory.facts(None)?.count() as i64, FACTS);
    Ok(format!("{rate:.0} facts a second"))
}

/// With no key, ids are digests, which scatter each commit over the whole store.
fn adds(store: &str, keyed: bool) -> Result<String> {
    let (memory, _server, _folder) = &fresh(store)?;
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
    let commit = |first| memory.transaction(|tx| tx.add_all((first..).take(BATCH).map(reading)));
    rate(memory, || (0..FACTS).step_by(BATCH).try_for_each(commit))
}

fn import(store: &str) -> Result<String> {
    let (memory, _server, folder) = &fresh(store)?;
    let file = folder.path().join("readings.csv");
    let mut text = String::from("sensor,value,unit\n");
    (0..FACTS).for_each(|n| writeln!(text, "{n},{},kg", n % 977).expect("a string takes anything"));
    std::fs::write(&file, text).expect("a temporary file");
    rate(memory, || memory.import("reading", &file, None).map(drop))
}

/// Reads two stores by turns, so that whatever else the disk is doing falls on both alike.
fn queue(store: &str) -> Result<String> {
    let stores = [fresh(store)?, fresh(store)?];
    let mut random = fastrand::Rng::with_seed(1);
    let mut message = || NewMessage {
        queue: "work".into(),
        priority: random.i64(0..100),
        body: to_raw_value("hello").expect("a string is JSON"),
        consignment: None,
    };
    for ((memory, ..), depth) in stores.iter().zip(DEPTHS) {
        for _ in (0..depth).step_by(BATCH) {
            memory.transaction(|tx| {
                (0..depth.min(BATCH)).try_for_each(|_| tx.post(message()).map(drop))
            })?;
        }
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..READS {
        for ((memory, ..), times) in stores.iter().zip(&mut times) {
            let started = Instant::now();
            memory
                .read("work", Duration::from_secs(3600))?
                .expect("a message");
            times.push(started.elapsed());
        }
    }
    let [shallow, deep] = times.map(|mut times| times.select_nth_unstable(READS / 2).1.as_micros());
    Ok(format!(
        "median read {shallow} µs at a depth of {}, {deep} µs at {}",
        DEPTHS[0], DEPTHS[1]
    ))
}
