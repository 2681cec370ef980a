//! A store with millions of consignments: its size, and the commands that look one up.

use std::ops::Range;
use std::sync::mpsc;
use std::time::Instant;

use serde_json::Value;
use waybill_memory::{Block, Memory, Millis, Outcome, Output, REVIEW, Transaction};
use waybill_shared_facts::digest;
use waybill_tests::{Scratch, run, waybill};

use crate::stores::{Kind, Store};

/// This many events are enriched, and then recorded again and again under new ids and addresses.
const SAMPLE: usize = 40_000;
/// As a worker records a backlog, which is how the size is measured.
const A_COMMIT: usize = 4_000;
/// For the rest, so that the store fills sooner.
const A_LARGE_COMMIT: usize = 40_000;
const A_PAGE: usize = 50;

pub fn time(seed: u64, consignments: usize, only: &str) {
    let events = events(seed);
    let complete: Vec<_> = events
        .iter()
        .filter(|event| event.is_complete)
        .cloned()
        .collect();
    println!(
        "| Store | A complete consignment | A page of holds | `explain --id` | `memory erase` |\n|---|--:|--:|--:|--:|"
    );
    for kind in [Kind::Sqlite, Kind::Postgres]
        .into_iter()
        .filter(|kind| format!("{kind:?}").contains(only))
    {
        let store = Store::new(kind);
        let few = (consignments / 2).min(200_000);
        fill(&store.memory, &complete, 0..few, A_COMMIT);
        let bytes = store.bytes() / few as f64;
        let filling = millis(|| fill(&store.memory, &events, few..consignments, A_LARGE_COMMIT));
        eprintln!("{kind:?}: filled in {:.0} s", filling / 1000.);
        let id = format!("large-{}", consignments / 2);
        let command =
            |words: &[&str]| millis(|| drop(run(waybill().args(words).args(&store.flags))));
        let page = millis(|| {
            assert_eq!(
                store.memory.pending(REVIEW).unwrap().take(A_PAGE).count(),
                A_PAGE
            )
        });
        let explain = command(&["explain", "--id", &id]);
        let erase = command(&["memory", "erase", &id]);
        let holds = store.memory.depth(REVIEW).unwrap().messages;
        println!(
            "| {kind:?}, {consignments} with {holds} held | {bytes:.0} bytes | {page:.0} ms | {explain:.0} ms | {erase:.0} ms |"
        );
    }
}

fn millis(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.
}

/// An event, cut at each text that makes it one consignment's.
#[derive(Clone)]
struct Pattern {
    pieces: Vec<(String, Option<Blank>)>,
    is_complete: bool,
}

#[derive(Clone, Copy)]
enum Blank {
    Id,
    Address,
    Time,
    Source,
}

impl Pattern {
    fn of(json: &str) -> Self {
        let event: Value = serde_json::from_str(json).unwrap();
        let sighting = &event["effects"][0]["body"];
        let time = sighting["at"].as_i64().map(|at| at.to_string());
        let blanks = [
            (event["id"].as_str(), Blank::Id),
            (sighting["key"].as_str(), Blank::Address),
            (time.as_deref(), Blank::Time),
            (Some(r#""source":null"#), Blank::Source),
        ];
        let mut places = Vec::new();
        for (text, blank) in blanks {
            let found = text.into_iter().flat_map(|text| json.rmatch_indices(text));
            // An issue or a quote may have a `source` too, and the event's own is the last.
            let most = if matches!(blank, Blank::Source) {
                1
            } else {
                usize::MAX
            };
            places.extend(
                found
                    .take(most)
                    .map(|(at, text)| (at..at + text.len(), blank)),
            );
        }
        places.sort_by_key(|(place, _)| place.start);
        let mut pieces = Vec::new();
        let mut done = 0;
        for (place, blank) in places {
            pieces.push((json[done..place.start].into(), Some(blank)));
            done = place.end;
        }
        pieces.push((json[done..].into(), None));
        Self {
            pieces,
            is_complete: event["status"] == "complete",
        }
    }
}

fn events(seed: u64) -> Vec<Pattern> {
    let folder = Scratch::default();
    let generated =
        run(waybill().args(["generate", &SAMPLE.to_string(), "--seed", &seed.to_string()]));
    let store = Store::new(Kind::Sqlite);
    let enriched = run(waybill()
        .args(["enrich", &folder.write("in.jsonl", generated)])
        .args(&store.flags));
    enriched.lines().map(Pattern::of).collect()
}

fn fill(memory: &Memory, patterns: &[Pattern], numbers: Range<usize>, a_commit: usize) {
    let text_of = |number: usize, now: Millis| {
        let pattern = &patterns[number % patterns.len()];
        let id = format!("large-{number}");
        let mut json = String::new();
        for (text, blank) in &pattern.pieces {
            json += text;
            match blank {
                Some(Blank::Id) => json += &id,
                Some(Blank::Address) => json += &digest(id.as_bytes()),
                Some(Blank::Time) => json += &now.0.to_string(),
                Some(Blank::Source) => {
                    json += &format!(
                        r#""source":{{"topic":"consignments","partition":0,"offset":{number}}}"#
                    );
                }
                None => {}
            }
        }
        json
    };
    let blocks_from = |first: usize| {
        let now = Millis(jiff::Timestamp::now().as_millisecond());
        let mut blocks = Vec::new();
        let mut open = Block::default();
        for number in first..numbers.end.min(first + a_commit) {
            let mut outcome = Outcome::parse(text_of(number, now).as_bytes()).unwrap();
            outcome.envelope.group = "waybill".into();
            outcome.envelope.key = Some(format!("large-{number}").as_bytes().into());
            outcome.envelope.version.time = now;
            outcome.envelope.version.incarnation = Some("0a1b2c".into());
            outcome.delivery.at = now;
            open.push(Output::Outcome(outcome));
            if open.is_full() {
                blocks.push(open.take_packed());
            }
        }
        blocks.push(open.take_packed());
        blocks
    };
    let (send, batches) = mpsc::sync_channel(1);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for blocks in batches {
                let blocks: Vec<Block> = blocks;
                let record = |tx: &mut Transaction| tx.record_blocks(&[], &blocks);
                memory.transaction(record).unwrap();
            }
        });
        for first in numbers.clone().step_by(a_commit) {
            send.send(blocks_from(first)).unwrap();
        }
        drop(send);
    });
}
