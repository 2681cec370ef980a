//! The race: Waybill, Kafka Streams and the floor drain the same backlog, by turns.

use waybill_tests::Process;

use crate::drain::{Drain, audit, drain, median};
use crate::rivals;
use crate::stage::{Backlog, Format, PARTITIONS, Stage};

pub const CONTENDERS: [&str; 3] = ["Waybill", "Kafka Streams", "Floor"];

/// A name, a format and Waybill's flags.
const HEATS: [(&str, Format, &[&str]); 4] = [
    ("JSON, same work", Format::Json, &["--disable", "all"]),
    ("JSON, every contributor", Format::Json, &[]),
    ("Avro, same work", Format::Avro, &["--disable", "all"]),
    ("Avro, every contributor", Format::Avro, &[]),
];

pub struct Heat {
    pub name: &'static str,
    /// By contender, each round's result and the mean size of what it wrote.
    rounds: [Vec<(Drain, f64)>; 3],
}

impl Heat {
    pub fn rate(&self, contender: usize) -> f64 {
        median(
            self.rounds[contender]
                .iter()
                .map(|(drain, _)| drain.per_second),
        )
    }
}

/// Runs the heats whose names hold `only`.
pub fn race(stage: &Stage, records: i64, rounds: usize, only: &str) -> Vec<Heat> {
    let chosen = HEATS
        .into_iter()
        .filter(|(name, ..)| name.to_lowercase().contains(&only.to_lowercase()));
    let run_heat = |(name, format, flags)| {
        let backlog = stage.backlog(format, records, PARTITIONS);
        let mut heat = Heat {
            name,
            rounds: Default::default(),
        };
        for _ in 0..rounds {
            for (contender, results) in heat.rounds.iter_mut().enumerate() {
                let result = run(stage, &backlog, flags, contender);
                eprintln!(
                    "{name}, {}: {:.0} records/s, {:.1} µs of CPU each",
                    CONTENDERS[contender], result.0.per_second, result.0.cpu_micros
                );
                results.push(result);
            }
        }
        heat
    };
    chosen.map(run_heat).collect()
}

/// Waybill goes first, and leaves the events that the others send.
fn run(stage: &Stage, backlog: &Backlog, flags: &[&str], contender: usize) -> (Drain, f64) {
    let pipeline = stage.pipeline(backlog);
    let events = stage.scratch.path().join("events").display().to_string();
    let time = |process: &mut Process| drain(&pipeline, backlog, process, None);
    let result = match contender {
        0 => time(&mut stage.worker(&pipeline, backlog, flags).start()),
        1 => time(&mut rivals::baseline(
            &pipeline,
            &events,
            backlog.format,
            "tuned",
        )),
        _ => time(&mut rivals::floor(&pipeline, &events)),
    };
    let output = audit(&pipeline, backlog);
    assert!(
        pipeline.dead_letters().is_empty(),
        "a generated consignment became a dead letter"
    );
    if contender == 0 {
        std::fs::write(events, output.sample).unwrap();
    }
    stage.discard(pipeline);
    (result, output.mean_bytes)
}

pub fn print(heats: &[Heat]) {
    println!(
        "| Work | Contender | Records/s (range) | CPU a record | Bytes out | Peak memory | Against Streams |"
    );
    println!("|---|---|--:|--:|--:|--:|---|");
    for heat in heats {
        for (contender, rounds) in heat.rounds.iter().enumerate() {
            let rates = || rounds.iter().map(|(drain, _)| drain.per_second / 1000.);
            let ratio = heat.rate(contender) / heat.rate(1);
            println!(
                "| {} | {} | {:.0}k ({:.0}-{:.0}) | {:.1} µs | {:.0} | {:.0} MB | {ratio:.2}× |",
                if contender == 0 { heat.name } else { "" },
                CONTENDERS[contender],
                median(rates()),
                rates().fold(f64::MAX, f64::min),
                rates().fold(0., f64::max),
                median(rounds.iter().map(|(drain, _)| drain.cpu_micros)),
                rounds[0].1,
                rounds
                    .iter()
                    .map(|(drain, _)| drain.peak_megabytes)
                    .fold(0., f64::max),
            );
        }
    }
}
