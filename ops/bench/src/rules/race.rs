//! Races the rule engines against CLIPS, in turn and by CPU time.

use serde_json::Value;
use waybill_tests::clips;

use super::Heat;
use super::decision::{DECISIONS, Workload};
use super::join::{self, Block};
use crate::drain::median;

pub fn race(seed: u64, rounds: usize, only: &str) {
    println!("| Workload | Waybill | CLIPS | Rate |\n|---|--:|--:|--:|");
    for (name, block) in [
        ("last", Block::Last),
        ("before the offers", Block::BeforeOffers),
    ] {
        let name = format!("Join, with the block written {name}");
        if !name.contains(only) {
            continue;
        }
        let seconds = compare(rounds, || join::ours(block), &join::theirs(block));
        let show =
            |seconds: f64| format!("{:.2} M firings/s", join::FIRINGS as f64 / seconds / 1e6);
        print_row(&name, seconds, show);
    }
    for (name, rules) in [("100", 100), ("1,000", 1_000)] {
        let name = format!("Decision, {name} rules and a blocklist of 100,000");
        if !name.contains(only) {
            continue;
        }
        let workload = Workload::new(rules, seed);
        let seconds = compare(rounds, || workload.ours(), &workload.theirs());
        let show = |seconds: f64| format!("{:.2} µs", seconds * 1e6 / DECISIONS as f64);
        print_row(&name, seconds, show);
    }
}

/// The median seconds of each. A program's last expression is the work, and the one before its overhead.
fn compare(rounds: usize, ours: impl Fn() -> Heat, program: &Value) -> [f64; 2] {
    let round = |_| {
        let ours = ours();
        let theirs = clips(std::slice::from_ref(program)).remove(0);
        let [.., overhead, work] = &theirs.as_array().unwrap()[..] else {
            panic!("CLIPS gave {theirs}");
        };
        assert_eq!(work["result"], ours.firings, "the engines disagree");
        [
            ours.seconds,
            work["seconds"].as_f64().unwrap() - overhead["seconds"].as_f64().unwrap(),
        ]
    };
    let rounds: Vec<_> = (0..rounds).map(round).collect();
    [0, 1].map(|engine| median(rounds.iter().map(|round| round[engine])))
}

fn print_row(name: &str, [ours, theirs]: [f64; 2], show: impl Fn(f64) -> String) {
    println!(
        "| {name} | {} | {} | {:.1}× |",
        show(ours),
        show(theirs),
        theirs / ours
    );
}
