//! What is refused at start-up, and the order that is derived.

use waybill_blackboard::{Wiring, fact};

use crate::scripted::{Scripted, board, constant, scripted};

fn copy(name: &str, reads: &[&str], writes: &str) -> Scripted {
    scripted(name, reads, writes, |seen| seen[0])
}

fn error(contributors: &[Scripted]) -> String {
    board(contributors)
        .err()
        .expect("the wiring is wrong")
        .to_string()
}

#[test]
fn a_required_fact_needs_another_writer() {
    assert!(
        error(&[copy("geocode", &["address"], "place")])
            .starts_with("geocode needs the fact `address`, which nobody writes")
    );
    assert!(error(&[copy("improve", &["x"], "x")]).starts_with("improve needs the fact `x`"));
    assert!(board(&[copy("geocode", &["address?"], "place")]).is_ok());
}

#[test]
fn contributors_cannot_only_wait_for_each_other() {
    let waiting = [
        copy("hen", &["egg"], "chick"),
        copy("nest", &["chick"], "egg"),
        copy("cook", &["egg"], "meal"),
    ];
    assert!(error(&waiting).contains("can only wait for each other: hen, nest;"));
}

#[test]
fn a_name_belongs_to_one_fact_and_one_contributor() {
    fact!(Weight("weight"): u32);
    let clash = Wiring::builder()
        .given::<Weight>()
        .with(constant("weigh", "weight", (1, 1)))
        .build()
        .err()
        .unwrap()
        .to_string();
    assert!(
        clash.starts_with("two facts are named `weight`")
            && clash.contains("Weight of the board")
            && clash.contains("of weigh"),
        "{clash}"
    );
    assert_eq!(
        error(&[constant("twin", "x", (1, 1)), constant("twin", "y", (1, 1))]),
        "two contributors are named `twin`; rename one"
    );
}

#[test]
fn writers_run_before_readers_and_a_cycle_by_priority_then_name() {
    let mut urgent = copy("m", &["p"], "q");
    urgent.priority = 1;
    let contributors = [
        copy("a", &["r"], "end"),
        copy("b", &["q"], "r"),
        copy("c", &["start", "r?"], "p"),
        urgent,
        constant("z", "start", (1, 1)),
    ];
    let board = board(&contributors).unwrap();
    assert_eq!(
        board
            .wiring()
            .contributors()
            .map(|one| &*one.name)
            .collect::<Vec<_>>(),
        ["z", "m", "b", "c", "a"]
    );
}
