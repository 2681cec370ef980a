//! Checks of facts and transactions.

use std::time::Duration;

use super::{add, eventually, fields, listed, new};
use crate::{Action, Error, FieldType, Memory, NewFact, Shape, Subject};

fn actions(memory: &Memory, subject: Subject) -> Vec<Action> {
    let history = memory.history(subject).unwrap();
    history
        .iter()
        .map(|entry| entry.event.change().unwrap().action)
        .collect()
}

pub fn adds_updates_and_removes(memory: &Memory) {
    let json = r#"{"price":150.10,"symbol":"AAPL","tags":[0.12345678901234567890123,"a b"]}"#;
    let id = add(memory, "stock", json).id;
    add(memory, "stock", json);
    add(memory, "stock_split", "{}");
    assert_eq!(listed(memory, "stock"), [json]);

    let patch = fields(r#"{"price": 155, "tags": null}"#);
    memory
        .transaction(|tx| tx.update("stock", &id, &patch))
        .unwrap();
    assert_ne!(add(memory, "stock", json).id, id);
    assert_eq!(
        listed(memory, "stock"),
        [json, r#"{"price":155,"symbol":"AAPL","tags":null}"#]
    );

    assert!(
        memory
            .transaction(|tx| tx.remove("stock", &id))
            .unwrap()
            .is_some()
    );
    assert_eq!(listed(memory, "stock"), [json]);
    let gone = memory.transaction(|tx| tx.update("stock", &id, &patch));
    assert!(matches!(gone, Err(Error::NoSuchFact { .. })));
    let history = actions(
        memory,
        Subject::Fact {
            kind: "stock",
            id: &id,
        },
    );
    assert_eq!(history, [Action::Added, Action::Updated, Action::Removed]);
    assert_eq!(actions(memory, Subject::Changes).len(), 5);
}

pub fn keys_and_checks_a_declared_type(memory: &Memory) {
    add(memory, "limit", r#"{"account": 7, "most": "12"}"#);
    add(memory, "limit", r#"{"acount": "typo"}"#);
    let shape = Shape {
        name: "limit".into(),
        key: vec!["account".into()],
        fields: [
            ("account".into(), FieldType::String),
            ("most".into(), FieldType::Int),
        ]
        .into(),
        ttl: None,
    };
    assert_eq!(memory.declare(&shape).unwrap(), 1);
    assert_eq!(
        listed(memory, "limit"),
        [r#"{"account":"7","most":12}"#, r#"{"acount":"typo"}"#]
    );

    assert_eq!(
        add(memory, "limit", r#"{"account": "7", "most": 20}"#).id,
        "7"
    );
    assert_eq!(listed(memory, "limit")[0], r#"{"account":"7","most":20}"#);
    let refusal = |json| {
        memory
            .transaction(|tx| tx.add(new("limit", json)))
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(r#"{"acount": "a"}"#).ends_with(r#"did you mean "account"?"#));
    assert!(refusal(r#"{"account": "a", "most": 1.5}"#).ends_with("a whole number"));
    assert!(refusal(r#"{"most": 1}"#).ends_with("part of its key"));
    let rekeyed = memory.transaction(|tx| tx.update("limit", "7", &fields(r#"{"account": "8"}"#)));
    assert!(rekeyed.unwrap_err().is_refusal());
}

pub fn keeps_the_history_of_each_fact_in_a_batch(memory: &Memory) {
    let nth = |n| {
        new(
            "n",
            &format!(r#"{{"n": {n}, "consignment": "c-{}"}}"#, n % 2),
        )
    };
    let id = add(memory, "n", r#"{"n": 7, "consignment": "c-1"}"#).id;
    memory
        .transaction(|tx| {
            tx.remove("n", &id)
                .and_then(|_| tx.add_all((0..600).map(nth)))
        })
        .unwrap();
    let history = || actions(memory, Subject::Fact { kind: "n", id: &id });
    assert_eq!(history(), [Action::Added, Action::Removed, Action::Added]);
    assert_eq!(memory.erase(&["c-0"]).unwrap().facts, 300);
    assert_eq!(history(), [Action::Added, Action::Removed, Action::Added]);
}

pub fn searches_by_word(memory: &Memory) {
    add(
        memory,
        "note",
        r#"{"text": "Repeated CHARGEBACKS in Köln", "order": 77}"#,
    );
    add(memory, "note", r#"{"text": "東京都の倉庫"}"#);
    add(memory, "other", r#"{"tags": ["chargeback"]}"#);
    let found = |kind, query| memory.search(kind, query).unwrap().count();
    assert_eq!(found(None, "chargeback"), 2);
    assert_eq!(found(Some("note"), "KÖLN \"charge* 77"), 1);
    assert_eq!(found(None, "倉庫"), 1);
    assert_eq!(
        found(None, "backs") + found(None, "text") + found(None, "köln OR x"),
        0
    );
}

pub fn expires_on_time(memory: &Memory) {
    let lasting = |json, ttl| NewFact {
        ttl: Some(ttl),
        ..new("offer", json)
    };
    let brief = Duration::from_millis(30);
    let long = Duration::from_secs(3600);
    let offers = [
        lasting(r#"{"n":1}"#, brief),
        lasting(r#"{"n":2}"#, brief),
        lasting(r#"{"n":2}"#, long),
    ];
    memory.transaction(|tx| tx.add_all(offers.clone())).unwrap();
    eventually("the brief offer is no longer listed", || {
        (listed(memory, "offer") == [r#"{"n":2}"#]).then_some(())
    });
    eventually("it is swept away", || {
        memory.tidy().unwrap();
        (actions(memory, Subject::Changes).last() == Some(&Action::Expired)).then_some(())
    });
    assert_eq!(memory.stored_facts(None).unwrap().count(), 1);
}

pub fn nests_transactions(memory: &Memory) {
    let fail = || Err::<(), _>(Error::Invalid("on purpose".into()));
    let mut tx = memory.begin().unwrap();
    let first = tx.add(new("n", r#"{"n":1}"#)).unwrap();
    let undone = tx.nested(|tx| {
        tx.remove("n", &first.id)?;
        tx.nested(|tx| tx.add(new("n", r#"{"n":2}"#)))?;
        fail()
    });
    assert!(undone.is_err());
    tx.nested(|tx| tx.add(new("n", r#"{"n":3}"#))).unwrap();
    assert!(listed(memory, "n").is_empty());
    assert_eq!(tx.commit().unwrap(), Some(1));

    let abandoned = memory.transaction(|tx| {
        tx.nested(|tx| tx.add(new("n", r#"{"n":4}"#)))
            .and_then(|_| fail())
    });
    assert!(abandoned.is_err());
    assert_eq!(listed(memory, "n"), [r#"{"n":1}"#, r#"{"n":3}"#]);
    assert_eq!(actions(memory, Subject::Changes), [Action::Added; 2]);

    let mut outdated = memory.begin().unwrap();
    outdated.expect_version(1).unwrap();
    outdated.add(new("n", r#"{"n":5}"#)).unwrap();
    add(memory, "unrelated", "{}");
    assert!(matches!(outdated.commit(), Err(Error::Conflict)));
}

pub fn lets_one_holder_have_a_lock(memory: &Memory) {
    let hold = |holder, seconds| {
        memory.transaction(|tx| tx.hold("engine", holder, Duration::from_secs(seconds)))
    };
    hold("first", 3600).unwrap();
    assert!(matches!(hold("second", 3600), Err(Error::Held { holder, .. }) if holder == "first"));

    let mut stalled = memory.begin().unwrap();
    stalled
        .hold("engine", "first", Duration::from_secs(3600))
        .unwrap();
    hold("first", 0).unwrap();
    hold("second", 3600).unwrap();
    assert!(matches!(stalled.commit(), Err(Error::Conflict)));
}
