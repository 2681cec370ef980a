//! Recording in blocks: finding one trail among many, and counts that are published afterwards.

use serde_json::{Value, json};
use waybill_memory::{Block, Memory, Outcome, Output, Subject};

use crate::on_sqlite;
use crate::reviewing::{event, with};

fn record_in_blocks(memory: &Memory, events: impl IntoIterator<Item = Value>) -> bool {
    let parse = |event: Value| Outcome::parse(event.to_string().as_bytes()).unwrap();
    let outputs: Vec<_> = events.into_iter().map(parse).map(Output::Outcome).collect();
    let blocks = Block::all(&outputs);
    let recorded = memory.transaction(|tx| tx.record_blocks(&[], &blocks));
    recorded.unwrap().has_changed_counts()
}

#[test]
fn each_trail_is_found_and_erased_among_several_pages() {
    let (memory, _folder) = on_sqlite();
    let large = |number: usize| {
        let mut event = event(&format!("c-{}", number % 50), 0, None);
        event["facts"] = json!({"number": number, "padding": "x".repeat(80_000)});
        event
    };
    record_in_blocks(&memory, (0..60).map(large));
    let numbers = |id| {
        let trails = memory.trails(id).unwrap().into_iter();
        let events = trails.map(|(_, trail)| trail.outcome.parse::<Value>().unwrap());
        Vec::from_iter(events.map(|event| event["facts"]["number"].clone()))
    };
    assert_eq!(numbers("c-3"), [3, 53]);
    assert_eq!(memory.erase(&["c-3", "c-30"]).unwrap().audit_entries, 3);
    assert!(numbers("c-3").is_empty() && numbers("c-30").is_empty());
    assert_eq!(numbers("c-4"), [4, 54]);
    assert_eq!(numbers("c-31"), [31]);
    assert_eq!(memory.history(Subject::Trails).unwrap().len(), 57);
}

#[test]
fn a_recording_that_only_counts_changes_no_fact_and_tidying_publishes_what_a_crash_left() {
    let (memory, _folder) = on_sqlite();
    let sighting = |account: &str| {
        let body = json!({"key": "home", "value": account, "at": jiff::Timestamp::now().as_millisecond(), "window_ms": 3_600_000});
        let effects = json!([{"action": "count", "target": "accounts", "body": body}]);
        with(event(account, 0, None), effects)
    };
    let published = || {
        let mut facts = memory.facts(Some("count.accounts")).unwrap();
        facts.next().map(|fact| fact.unwrap().fields.iter().count())
    };
    assert!(!record_in_blocks(&memory, [sighting("a")]));
    assert!(record_in_blocks(&memory, [sighting("b")]));
    assert_eq!((memory.info().unwrap().version, published()), (0, None));
    memory.publish_counts().unwrap();
    assert_eq!(published(), Some(2));
    record_in_blocks(&memory, [sighting("c")]);
    memory.tidy_a_little().unwrap();
    assert_eq!(published(), Some(3));
}
