//! Builds boards of chosen contributors, and times them.

use std::time::Instant;

use serde_json::Value;
use waybill_blackboard::{Board, Registration, Setup, Wiring};
use waybill_builtin::facts::{self, Slots};
use waybill_schemas::{Consignment, json::decode};
use waybill_tests::{run, waybill};

const MOST_PASSES: u32 = 100;

/// A board of each contributor for whose name there are `settings`.
pub fn board(setup: &mut Setup, settings: impl Fn(&str) -> Option<Value>) -> Board {
    let all = Registration::all().into_iter();
    let built = all.filter_map(|one| (one.build)(settings(one.name)?, setup).unwrap());
    let wiring = Slots::declare(Wiring::builder()).with_all(built);
    Board::new(wiring.build().unwrap())
}

pub fn generated(count: usize, seed: u64) -> Vec<Consignment> {
    let lines = run(waybill().args(["generate", &count.to_string(), "--seed", &seed.to_string()]));
    let decoded = lines.lines().map(|line| decode(line.as_bytes()).unwrap());
    decoded.map(|decoded| decoded.consignment).collect()
}

/// For each consignment, on average.
pub fn micros_to_settle(board: &mut Board, consignments: &[Consignment]) -> f64 {
    let input = board.wiring().slot::<facts::Consignment>().unwrap();
    let day = board.wiring().slot::<facts::ShipDate>().unwrap();
    let today = "2027-01-04".parse().unwrap();
    let inputs = consignments.to_vec();
    let started = Instant::now();
    for consignment in inputs {
        board.clear();
        board.give(day, consignment.ship_date.unwrap_or(today));
        board.give(input, consignment);
        board.settle(MOST_PASSES).unwrap();
    }
    started.elapsed().as_secs_f64() * 1e6 / consignments.len() as f64
}

/// As [`micros_to_settle`], for boards whose small differences matter. The consignments are timed in
/// shares, and each share's best round counts, so that a busy machine matters less.
pub fn compare<const N: usize>(
    mut boards: [Board; N],
    consignments: &[Consignment],
    rounds: usize,
) -> [f64; N] {
    const SHARE: usize = 500;
    let mut best = vec![[f64::MAX; N]; consignments.len() / SHARE];
    // The first round unpacks the countries.
    for _ in 0..=rounds {
        for (at, board) in boards.iter_mut().enumerate() {
            for (share, best) in consignments.chunks_exact(SHARE).zip(&mut best) {
                best[at] = best[at].min(micros_to_settle(board, share));
            }
        }
    }
    std::array::from_fn(|at| best.iter().map(|share| share[at]).sum::<f64>() / best.len() as f64)
}
