//! The time from sending a record to a `read_committed` reader seeing its event, under light load.

use std::time::{Duration, Instant};

use rdkafka::consumer::Consumer;
use rdkafka::message::Message;
use rdkafka::producer::{BaseRecord, DefaultProducerContext, ThreadedProducer};
use rdkafka::{Offset, TopicPartitionList};
use waybill_tests::{PATIENCE, Pipeline, Record, wait_until};

use crate::drain::{audit, median, number_of, percentile};
use crate::race::CONTENDERS;
use crate::rivals;
use crate::stage::{Backlog, Format, PARTITIONS, Stage};

/// 1,000 records a second.
const GAP: Duration = Duration::from_millis(1);
const RECORDS: i64 = 10_000;
pub const WARM_UP: usize = 4_000;

pub fn race(stage: &Stage, rounds: usize) {
    println!(
        "| Latency at 1,000 records/s, on defaults | Median | p99 | Against Streams |\n|---|--:|--:|---|"
    );
    for format in [Format::Json, Format::Avro] {
        let records = records(stage, format);
        let results: Vec<_> = (0..rounds)
            .map(|round| [0, 1].map(|contender| run(stage, format, &records, round, contender)))
            .collect();
        let [ours, theirs] = [0, 1].map(|contender| {
            [0, 1].map(|which| median(results.iter().map(|round| round[contender][which])))
        });
        let against = format!(
            "{:.2}× and {:.2}×",
            ours[0] / theirs[0],
            ours[1] / theirs[1]
        );
        println!(
            "| {}, {} | {:.0} ms | {:.0} ms | {against} |",
            CONTENDERS[0],
            format.as_str(),
            ours[0],
            ours[1]
        );
        println!(
            "| {}, {} | {:.0} ms | {:.0} ms | |",
            CONTENDERS[1],
            format.as_str(),
            theirs[0],
            theirs[1]
        );
    }
}

/// What is sent, in order.
pub fn records(stage: &Stage, format: Format) -> Vec<Record> {
    let mut records = stage
        .kafka
        .read(&stage.backlog(format, RECORDS, PARTITIONS).topic);
    records.sort_by_key(|record| number_of(record.key.as_deref().unwrap()));
    records
}

/// The median and the 99th percentile, in milliseconds.
fn run(
    stage: &Stage,
    format: Format,
    records: &[Record],
    round: usize,
    contender: usize,
) -> [f64; 2] {
    let backlog = Backlog {
        topic: format!("live-{}-{round}-{contender}", format.as_str()),
        records: RECORDS,
        format,
    };
    stage.kafka.create_topic(&backlog.topic, PARTITIONS, &[]);
    let pipeline = stage.pipeline(&backlog);
    let events = stage.scratch.path().join("events").display().to_string();
    let worker = (contender == 0).then(|| stage.worker(&pipeline, &backlog, &[]).start());
    let baseline =
        (contender == 1).then(|| rivals::baseline(&pipeline, &events, format, "default"));
    let mut seen = vec![Instant::now(); RECORDS as usize];
    let sent = std::thread::scope(|scope| {
        scope.spawn(|| watch(&pipeline, |number, _| seen[number - 1] = Instant::now()));
        send(&pipeline, records)
    });
    let output = audit(&pipeline, &backlog);
    if contender == 0 {
        std::fs::write(events, output.sample).unwrap();
    }
    drop((worker, baseline));
    stage.discard(pipeline);
    let waits = || {
        sent.iter()
            .zip(&seen)
            .skip(WARM_UP)
            .map(|(sent, seen)| (*seen - *sent).as_secs_f64() * 1000.)
    };
    [percentile(waits(), 50), percentile(waits(), 99)]
}

pub fn send(pipeline: &Pipeline<'_>, records: &[Record]) -> Vec<Instant> {
    let mut config = pipeline.kafka.client();
    config
        .set("linger.ms", "0")
        .set("partitioner", "murmur2_random")
        .set("enable.idempotence", "true");
    let producer: ThreadedProducer<DefaultProducerContext> = config.create().unwrap();
    let send = |record: &Record| {
        producer
            .send(
                BaseRecord::to(&pipeline.input)
                    .key(record.key.as_deref().unwrap())
                    .payload(record.value.as_deref().unwrap()),
            )
            .unwrap();
        Instant::now()
    };
    let mut sent = vec![send(&records[0])];
    wait_until("the contender to start", || pipeline.committed() > 0);
    let started = Instant::now();
    for (n, record) in (0..).zip(&records[1..]) {
        std::thread::sleep((started + GAP * n).saturating_duration_since(Instant::now()));
        sent.push(send(record));
    }
    pipeline.wait_for_progress(RECORDS);
    sent
}

/// Tells of each event as it arrives, with its record's number.
pub fn watch(pipeline: &Pipeline<'_>, mut arrived: impl FnMut(usize, &[u8])) {
    let reader = pipeline.kafka.reader();
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition_range(&pipeline.output, 0, PARTITIONS - 1);
    partitions.set_all_offsets(Offset::Beginning).unwrap();
    reader.assign(&partitions).unwrap();
    let mut left = RECORDS;
    while left > 0 {
        // The errors are the ends of partitions.
        if let Ok(message) = reader.poll(PATIENCE).expect("the contender stalled") {
            arrived(
                number_of(message.key().unwrap()),
                message.payload().unwrap(),
            );
            left -= 1;
        }
    }
}
