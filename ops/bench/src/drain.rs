//! Times a process from outside as it drains a backlog, and audits what it wrote.

use std::thread::sleep;
use std::time::{Duration, Instant};

use waybill_tests::{PATIENCE, Pipeline, Process, unrecorded_offsets};

use crate::process::{cpu_micros, peak_megabytes};
use crate::stage::Backlog;
use crate::stores::Store;

/// The first part of a backlog warms a contender up, and is not timed.
const WARM_UP: f64 = 0.4;
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// Enough events that no compression window holds one twice.
const SAMPLE: usize = 2_000;

#[derive(Debug, Clone, Copy, Default)]
pub struct Drain {
    pub per_second: f64,
    /// The contender's own CPU time for each record, without the broker's.
    pub cpu_micros: f64,
    /// Likewise, that of a store's server.
    pub server_micros: f64,
    pub peak_megabytes: f64,
}

/// Measures between the first commit after the warm-up and the last commit or, with a store, the
/// moment at which that is recorded.
pub fn drain(
    pipeline: &Pipeline<'_>,
    backlog: &Backlog,
    process: &mut Process,
    store: Option<&Store>,
) -> Drain {
    let mut reach = |goal: i64| {
        let mut last = 0;
        let mut moved = Instant::now();
        while last < goal {
            sleep(LOOK_EVERY);
            process.assert_running();
            let committed = pipeline.committed();
            if committed > std::mem::replace(&mut last, committed) {
                moved = Instant::now();
            }
            assert!(
                moved.elapsed() < PATIENCE,
                "the contender stalled at {committed}"
            );
        }
        (last, Instant::now(), cpu_micros(process.id()))
    };
    let (first, started, cpu_before) = reach((backlog.records as f64 * WARM_UP) as i64);
    let server_micros = || store.map_or(0., Store::server_micros);
    let server_before = server_micros();
    let (last, ..) = reach(backlog.records);
    while store.is_some_and(|store| unrecorded_offsets(pipeline, &store.memory) > 0) {
        sleep(LOOK_EVERY);
    }
    let ended = Instant::now();
    let cpu_after = cpu_micros(process.id());
    assert!(
        last > first,
        "the backlog went in one commit; give it more --records"
    );
    let records = (last - first) as f64;
    Drain {
        per_second: records / (ended - started).as_secs_f64(),
        cpu_micros: (cpu_after - cpu_before) / records,
        server_micros: (server_micros() - server_before) / records,
        peak_megabytes: peak_megabytes(process.id()).unwrap(),
    }
}

pub struct Output {
    pub mean_bytes: f64,
    /// Events from all over the run, each after its length as four bytes.
    pub sample: Vec<u8>,
}

/// Checks that each input came out exactly once and in its partition's order. A key ends in the
/// record's number, and the output has the input's partitioning.
pub fn audit(pipeline: &Pipeline<'_>, backlog: &Backlog) -> Output {
    audit_with_skips(pipeline, backlog, 0)
}

/// `skipped` records are known to have given nothing.
pub fn audit_with_skips(pipeline: &Pipeline<'_>, backlog: &Backlog, skipped: usize) -> Output {
    let mut seen = vec![false; backlog.records as usize];
    let mut bytes = 0;
    let mut sample = Vec::new();
    for topic in [&pipeline.output, &pipeline.dead_letter] {
        let mut latest = vec![0; pipeline.kafka.ends(topic).len()];
        pipeline.kafka.scan(topic, |record| {
            let number = number_of(record.key.as_deref().unwrap());
            assert!(
                !std::mem::replace(&mut seen[number - 1], true),
                "record {number} came out twice"
            );
            if *topic == pipeline.output {
                assert!(
                    std::mem::replace(&mut latest[record.partition.unwrap() as usize], number)
                        < number,
                    "record {number} is out of order"
                );
                let value = record.value.as_deref().unwrap();
                bytes += value.len();
                if number.is_multiple_of((seen.len() / SAMPLE).max(1)) {
                    sample.extend((value.len() as u32).to_be_bytes());
                    sample.extend(value);
                }
            }
        });
    }
    assert_eq!(
        seen.iter().filter(|seen| !**seen).count(),
        skipped,
        "a record is missing"
    );
    Output {
        mean_bytes: bytes as f64 / backlog.records as f64,
        sample,
    }
}

pub fn number_of(key: &[u8]) -> usize {
    str::from_utf8(key)
        .unwrap()
        .rsplit('-')
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent / 100).min(values.len() - 1)]
}
