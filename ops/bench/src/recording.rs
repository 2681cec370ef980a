//! How well the store keeps up: counts in a backlog, the wait for a hold, and recording by more workers.

use std::sync::mpsc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use waybill_tests::{Record, unrecorded_offsets, wait_for, wait_until};

use crate::drain::{drain, number_of, percentile};
use crate::features::altered;
use crate::latency;
use crate::stage::{Backlog, Format, PARTITIONS, Stage};
use crate::stores::{Kind, Store};

const ADDRESSES: usize = 200;
const ACCOUNTS: usize = 10;
/// The first three accounts at an address are no signal yet.
const SIGNALS: usize = ADDRESSES * (ACCOUNTS - 3);
/// A commit holds 7,500 events, so with any less four workers would be limited by two cores.
const SLOW_COMMIT_SECONDS: f64 = 4.0;
const TIMED: Duration = Duration::from_secs(24);

pub fn time(stage: &Stage, records: i64, only: &str) {
    println!("| Recording | Figure |\n|---|--:|");
    for kind in [Kind::Sqlite, Kind::Postgres] {
        if "signals".contains(only) {
            let raised = signals(stage, records, kind);
            println!(
                "| {kind:?}: signals raised in a backlog of {records} | {raised} of {SIGNALS} |"
            );
        }
        if "holds".contains(only) {
            let [median, p99] = wait_for_a_hold(stage, kind);
            println!(
                "| {kind:?}: from commit to hold, median and p99 | {median:.0} and {p99:.0} ms |"
            );
        }
    }
    if "workers".contains(only) {
        let [one, four] = [1, 4].map(|workers| rate_with_slow_commits(stage, records, workers));
        println!(
            "| Slow commits: one worker, and four | {one:.0} and {four:.0} events/s, {:.1}× |",
            four / one
        );
    }
}

/// Ten accounts send to each of 200 addresses, at random places in the backlog.
fn signals(stage: &Stage, records: i64, kind: Kind) -> usize {
    let mut places: Vec<_> = (1..=records as usize).collect();
    fastrand::Rng::with_seed(stage.seed).shuffle(&mut places);
    let crowd: std::collections::HashMap<_, _> =
        places.into_iter().zip(0..ADDRESSES * ACCOUNTS).collect();
    let backlog = altered(stage, "crowded", Format::Json, records, |number, value| {
        let Some(nth) = crowd.get(&number) else {
            return;
        };
        let mut order: Value = serde_json::from_slice(value).unwrap();
        order["account"] = json!(format!("crowd-{}", nth / ADDRESSES));
        let street = format!("{} Crowded Row", 1 + nth % ADDRESSES);
        order["to"] =
            json!({"name": "A. Sample", "lines": [street], "postcode": "LS1 5HD", "country": "GB"});
        *value = order.to_string().into_bytes();
    });
    let store = Store::new(kind);
    let pipeline = stage.pipeline(&backlog);
    drain(
        &pipeline,
        &backlog,
        &mut pipeline.worker().args(&store.flags).start(),
        None,
    );
    let mut raised = 0;
    pipeline.kafka.scan(&pipeline.output, |record| {
        let is_crowd = crowd.contains_key(&number_of(record.key.as_deref().unwrap()));
        let signals = || record.json()["fraud"]["signals"].to_string();
        raised += usize::from(is_crowd && signals().contains("many_accounts_at_address"));
    });
    stage.discard(pipeline);
    raised
}

/// In milliseconds from a `read_committed` reader seeing a held event, at 1,000 records a second.
fn wait_for_a_hold(stage: &Stage, kind: Kind) -> [f64; 2] {
    let records = latency::records(stage, Format::Json);
    let backlog = Backlog {
        topic: format!("live-holds-{kind:?}"),
        records: records.len() as i64,
        format: Format::Json,
    };
    stage.kafka.create_topic(&backlog.topic, PARTITIONS, &[]);
    let pipeline = stage.pipeline(&backlog);
    let store = Store::new(kind);
    let worker = pipeline.worker().args(&store.flags).start();
    let (tell, held) = mpsc::channel::<(Instant, Record)>();
    let waits: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| latency::send(&pipeline, &records));
        let pipeline = &pipeline;
        scope.spawn(move || {
            latency::watch(pipeline, |number, event| {
                if number > latency::WARM_UP {
                    tell.send((Instant::now(), Record::new("", event))).unwrap();
                }
            })
        });
        let wait = |(seen, event): (Instant, Record)| {
            let event = Some(event.json()).filter(|event| event["status"] == "needs_review")?;
            let standing = || {
                store
                    .memory
                    .standing(event["id"].as_str().unwrap())
                    .unwrap()
            };
            while standing().iter().all(|one| one.hold.is_none()) {
                sleep(Duration::from_millis(2));
            }
            Some(seen.elapsed().as_secs_f64() * 1000.)
        };
        held.into_iter().filter_map(wait).collect()
    });
    drop(worker);
    stage.discard(pipeline);
    [50, 99].map(|percent| percentile(waits.iter().copied(), percent))
}

/// PostgreSQL sleeps in each commit that stores trails, so that the cores are not the limit.
fn rate_with_slow_commits(stage: &Stage, records: i64, count: usize) -> f64 {
    let store = Store::new(Kind::Postgres);
    store.postgres.as_ref().unwrap().sql(&format!(
        "CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS $$
           BEGIN PERFORM pg_sleep({SLOW_COMMIT_SECONDS}); RETURN NULL; END $$;
         CREATE TRIGGER slowly AFTER INSERT ON waybill.audit EXECUTE FUNCTION slowly()"
    ));
    let backlog = stage.backlog(Format::Json, records, PARTITIONS);
    let pipeline = stage.pipeline(&backlog);
    let workers: Vec<_> = (0..count)
        .map(|_| pipeline.worker().args(&store.flags).start())
        .collect();
    let share = PARTITIONS as usize / count;
    wait_until("the group to settle", || {
        workers
            .iter()
            .all(|worker| worker.partitions(&backlog.topic) == share)
    });
    let recorded = || {
        workers
            .iter()
            .map(|worker| worker.metrics().sum("waybill_recorded_total", &[]))
            .sum::<f64>()
    };
    // Each end is taken just after a commit.
    let next_commit = || {
        let before = recorded();
        wait_for("a commit", || {
            Some((recorded(), Instant::now())).filter(|(now, _)| *now > before)
        })
    };
    sleep(TIMED / 4);
    let (first, started) = next_commit();
    sleep(TIMED);
    let (last, ended) = next_commit();
    assert!(
        unrecorded_offsets(&pipeline, &store.memory) > 0,
        "the backlog ran out; give it more --records"
    );
    drop(workers);
    stage.discard(pipeline);
    (last - first) / (ended - started).as_secs_f64()
}
