//! Checks that personal data goes when it should, by reading every byte that the store gives back.

use std::time::Duration;

use super::eventually;
use crate::encoding::decompress;
use crate::memory::Head;
use crate::store::{Range, Space};
use crate::{Memory, Outcome, Output, Subject, Update};

/// Records a consignment that leaves something in every part of the store.
pub fn record(memory: &Memory, id: &str, name: &str) {
    let event = serde_json::json!({
        "id": id, "status": "needs_review", "issues": [],
        "consignment": {"id": id, "to": {"name": name}},
        "effects": [
            {"action": "assert", "target": "seen", "body": {"name": name}},
            {"action": "post", "target": "alerts", "body": {"name": name}},
            {"action": "count", "target": "names", "body": {"key": "k", "value": name, "at": 0, "window_ms": 3_600_000}},
        ],
    });
    let event = event.to_string();
    let outcomes = [Output::Outcome(Outcome::parse(event.as_bytes()).unwrap())];
    assert!(
        memory
            .transaction(|tx| tx.record(&[], &outcomes))
            .unwrap()
            .refused
            .is_empty()
    );
}

fn spaces_that_mention(memory: &Memory, text: &str) -> Vec<Space> {
    let mentions = |&space: &Space| {
        memory.walk(space, Range::all()).unwrap().any(|row| {
            let (key, value) = row.unwrap();
            let value = match space {
                Space::Audit => decompress(&value).unwrap(),
                Space::Changes => decompress(Head::split(&value).unwrap().1).unwrap(),
                _ => value,
            };
            String::from_utf8_lossy(&[key, value].concat()).contains(text)
        })
    };
    Space::ALL.into_iter().filter(mentions).collect()
}

pub fn erases_a_consignment_everywhere(memory: &Memory) {
    record(memory, "c-erased", "Forgotten");
    record(memory, "c-kept", "Remembered");
    let mut feed = memory.feed(["seen"]);
    feed.next(Duration::ZERO).unwrap();
    let everywhere = [
        Space::Facts,
        Space::Changes,
        Space::Counts,
        Space::Messages,
        Space::Audit,
    ];
    assert_eq!(spaces_that_mention(memory, "Forgotten"), everywhere);

    let erased = memory.erase(&["c-erased"]).unwrap();
    assert_eq!((erased.facts, erased.messages, erased.counts), (1, 2, 1));
    assert_eq!(spaces_that_mention(memory, "Forgotten"), []);
    assert_eq!(spaces_that_mention(memory, "c-erased"), []);
    assert_eq!(
        memory
            .history(Subject::Consignment("c-kept"))
            .unwrap()
            .len(),
        4
    );
    assert_eq!(memory.pending("alerts").unwrap().count(), 1);
    assert!(
        matches!(feed.next(Duration::ZERO), Ok(Some(Update::Snapshot(facts))) if facts.len() == 1)
    );
}

pub fn applies_the_retention_period(memory: &Memory) {
    memory.set_retention(Duration::from_millis(20)).unwrap();
    record(memory, "c-1", "Passing");
    // A fact stays until it is removed, and a message until it is acknowledged.
    eventually("only what is still in use remains", || {
        memory.tidy().unwrap();
        (spaces_that_mention(memory, "Passing") == [Space::Facts, Space::Messages]).then_some(())
    });
    for index in [Space::AuditIndex, Space::Expiry] {
        assert_eq!(memory.walk(index, Range::all()).unwrap().count(), 0);
    }
}
