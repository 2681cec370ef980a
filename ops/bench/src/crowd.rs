//! What more compiled contributors cost: each built-in one is given rivals that do the same work.

use std::sync::Arc;

use serde_json::json;
use waybill_blackboard::{Board, Declaration, Registration, Setup, Stop, Turn, Untyped, Wiring};
use waybill_builtin::facts::{Consignment, Issue, Now, ShipDate};

use crate::boards::{generated, micros_to_settle};
use crate::drain::median;

const RECORDS: usize = 5_000;

struct Twin(usize, Arc<dyn Untyped>);

impl Untyped for Twin {
    fn declare(&self) -> Declaration {
        let original = self.1.declare();
        let name = format!("{}_{}", original.name, self.0);
        Declaration { name, ..original }
    }

    fn take_turn(&self, turn: &mut Turn<'_>) -> Result<(), Stop> {
        self.1.take_turn(turn)
    }
}

pub fn time(seed: u64, rounds: usize) {
    let consignments = generated(RECORDS, seed);
    let setup = &mut Setup::default();
    let built = Registration::all()
        .into_iter()
        .filter_map(|one| (one.build)(json!({}), setup).unwrap());
    let built: Vec<_> = built.collect();
    println!("| Contributors | A board | A board, for each contributor |\n|--:|--:|--:|");
    for copies in [1, 10, 100] {
        let twins = (0..copies).flat_map(|n| {
            built
                .iter()
                .map(move |one| Arc::new(Twin(n, one.clone())) as _)
        });
        let given = Wiring::builder()
            .given::<Consignment>()
            .given::<ShipDate>()
            .given::<Now>()
            .given::<Issue>();
        let mut board = Board::new(given.with_all(twins).build().unwrap());
        // The first round unpacks the countries.
        let runs = (0..=rounds).map(|_| micros_to_settle(&mut board, &consignments));
        let micros = median(Vec::from_iter(runs).into_iter().skip(1));
        let contributors = copies * built.len();
        println!(
            "| {contributors} | {micros:.1} µs | {:.2} µs |",
            micros / contributors as f64
        );
    }
}
