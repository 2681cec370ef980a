//! What the checks of destinations and of dangerous goods, which are on by default, add to a board.

use serde_json::json;
use waybill_blackboard::Setup;

use crate::boards::{board, compare, generated};

const RECORDS: usize = 20_000;
const CHECKS: [&str; 2] = ["check_destination", "flag_dangerous_goods"];

pub fn time(seed: u64, rounds: usize) {
    let boards = [&CHECKS[..], &[]].map(|left_out| {
        let settings = |name: &str| (!left_out.contains(&name)).then(|| json!({}));
        board(&mut Setup::default(), settings)
    });
    let [without, with] = compare(boards, &generated(RECORDS, seed), 3 * rounds);
    println!(
        "| A board | Of which checking the destination and flagging dangerous goods |\n|--:|--:|"
    );
    println!("| {with:.2} µs | {:.2} µs |", with - without);
}
