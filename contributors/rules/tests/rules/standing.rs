//! What the standing engine does, case by case.

use std::sync::Arc;

use waybill_rules::{Change, Engine, Fields, NewRule, RunError, SharedFact, StandingRules};

use crate::against_naive::Store;
use crate::checked;

const TYPES: &str = "
shared:
  order: { key: id, fields: { id: int, account: string, status: string, at: time } }
  block: { key: account, fields: { account: string, reason: string } }
  link: { fields: { from: int, to: int } }
  path: { fields: { from: int, to: int } }
";

fn rules(text: &str) -> StandingRules {
    checked(&format!("{TYPES}rules:{text}")).standing()
}

fn fields(json: &str) -> Fields {
    serde_json::from_str(json).unwrap()
}

fn fact(kind: &str, id: &str, json: &str) -> Arc<SharedFact> {
    SharedFact::new(kind, id, fields(json)).into()
}

fn listed(engine: &Engine, kind: &str) -> Vec<String> {
    let mut all = Vec::from_iter(
        engine
            .facts(kind)
            .iter()
            .map(|fact| serde_json::to_string(&fact.fields).unwrap()),
    );
    all.sort();
    all
}

fn names(fired: Vec<(String, Vec<Arc<SharedFact>>)>) -> Vec<String> {
    fired.into_iter().map(|(rule, _)| rule).collect()
}

#[test]
fn rules_that_begin_alike_share_nodes() {
    let rule = |name, alias, last| {
        format!(
            "\n  - {{ name: {name}, post: {{ queue: q, body: 1 }}, when: [{{ match: order, as: {alias}, where: \"{alias}.status == 'new'\" }}, {{ match: block, where: block.account == {alias}.account }}, {{ {last}: link }}] }}"
        )
    };
    let both = rules(&(rule("one", "o", "match") + &rule("two", "p", "without")));
    assert_eq!(Engine::new(&both, 0).size(), (3, 4));
}

#[test]
fn a_higher_priority_can_take_a_match_away() {
    let mut engine = Engine::new(
        &rules(
            r#"
  - { name: ship, when: [{ match: order, where: "order.status == 'new'" }], post: { queue: ship, priority: order.id, body: order.id } }
  - name: stop
    priority: 1
    when: [{ match: order, where: "order.status == 'new'" }, { match: block, where: block.account == order.account }]
    assert: { fact: order, like: order, fields: { status: "'held'" } }
    retract: block"#,
        ),
        0,
    );
    engine
        .assert(
            "order",
            fields(r#"{"id": 1, "account": "a", "status": "new"}"#),
        )
        .unwrap();
    engine
        .assert(
            "order",
            fields(r#"{"id": 2, "account": "a", "status": "new"}"#),
        )
        .unwrap();
    engine
        .assert("block", fields(r#"{"account": "a"}"#))
        .unwrap();
    assert_eq!(engine.run(9).unwrap(), 2);
    let posts = engine
        .take_changes()
        .into_iter()
        .filter(|change| matches!(change, Change::Post { .. }));
    assert_eq!(posts.count(), 1);
    assert_eq!(
        listed(&engine, "order")
            .iter()
            .filter(|order| order.contains(r#""account":"a""#) && order.contains("held"))
            .count(),
        1
    );
    assert!(engine.facts("block").is_empty());
}

#[test]
fn facts_in_a_ring_do_not_hold_each_other_up() {
    let mut engine = Engine::new(
        &rules(
            "
  - { name: step, when: [{ match: link }], derive: { fact: path, fields: link } }
  - name: onward
    when: [{ match: path, as: a }, { match: path, as: b, where: b.from == a.to }]
    derive: { fact: path, fields: { from: a.from, to: b.to } }",
        ),
        0,
    );
    let links = [(1, 2), (2, 3), (3, 2)].map(|(from, to)| {
        engine
            .assert("link", Fields::from_iter([("from", from), ("to", to)]))
            .unwrap()
    });
    engine.run(99).unwrap();
    assert_eq!(engine.facts("path").len(), 6);
    engine.retract(&links[0]);
    engine.run(99).unwrap();
    assert_eq!(engine.facts("path").len(), 4);
}

const BLOCKING: &str = r#"
  - name: block_unpaid
    when: [{ match: order, where: "order.status == 'unpaid'" }]
    derive: { fact: block, fields: { account: order.account, reason: "'unpaid'" } }
  - { name: tell, priority: 9, when: [{ match: block }], post: { queue: q, body: block } }
  - { name: all_clear, priority: 9, when: [{ match: order }, { without: block }], post: { queue: q, body: order } }"#;

#[test]
fn a_derived_fact_does_not_flicker_when_its_premise_is_updated() {
    let rules = rules(BLOCKING);
    let mut store = Store::default();
    let mut engine = store.resume(&rules, 0);
    store.set(
        &mut engine,
        &fact(
            "order",
            "1",
            r#"{"id": 1, "account": "a", "status": "unpaid"}"#,
        ),
        true,
    );
    assert_eq!(names(store.run(&mut engine)), ["block_unpaid", "tell"]);
    store.set(
        &mut engine,
        &fact(
            "order",
            "1",
            r#"{"id": 1, "account": "a", "status": "unpaid", "at": "2027-01-02T00:00:00Z"}"#,
        ),
        true,
    );
    assert_eq!(names(store.run(&mut engine)), ["block_unpaid"]);
}

#[test]
fn what_someone_stated_outlasts_a_derivation_and_the_reverse() {
    let rules = rules(BLOCKING);
    let mut store = Store::default();
    let order = fact(
        "order",
        "1",
        r#"{"id": 1, "account": "a", "status": "unpaid"}"#,
    );
    let stated = fact("block", "a", r#"{"account": "a", "reason": "fraud"}"#);
    let steps = [
        (&order, true, Some("unpaid")),
        (&stated, true, Some("fraud")),
        (&stated, false, Some("unpaid")),
        (&stated, false, Some("unpaid")),
        (&stated, true, Some("fraud")),
        (&order, false, Some("fraud")),
        (&stated, false, None),
    ];
    for restarts in [false, true] {
        let mut engine = store.resume(&rules, 0);
        for (fact, is_there, reason) in steps {
            store.set(&mut engine, fact, is_there);
            if restarts {
                engine = store.resume(&rules, 0);
            }
            store.run(&mut engine);
            let block = store.facts.get(&("block".into(), "a".into()));
            assert_eq!(
                block.and_then(|block| block.fields.get("reason").as_text()),
                reason
            );
        }
        assert!(store.markers.is_empty());
    }
}

#[test]
fn a_fact_derived_with_the_time_is_the_same_after_a_restart() {
    let rules = rules("
  - { name: note, when: [{ match: link }], derive: { fact: order, fields: { id: link.from, at: now } } }
  - { name: tell, when: [{ match: order }], post: { queue: q, body: order } }");
    let mut store = Store::default();
    let mut engine = store.resume(&rules, 1_000);
    store.set(&mut engine, &fact("link", "l", r#"{"from": 1}"#), true);
    assert_eq!(store.run(&mut engine).len(), 2);
    let mut engine = store.resume(&rules, 9_000);
    assert_eq!(store.run(&mut engine).len(), 0);
    assert_eq!(
        listed(&engine, "order"),
        [r#"{"at":"1970-01-01T00:00:01Z","id":1}"#]
    );
}

#[test]
fn a_test_of_the_time_changes_at_its_moment() {
    let mut engine = Engine::new(&rules("
  - { name: late, when: [{ match: order, where: now - order.at > 5m }], post: { queue: q, body: 1 } }
  - { name: odd, when: [{ match: order, where: int((now - order.at) / 1h) == 1 }], post: { queue: q, body: 1 } }"), 0);
    engine
        .assert(
            "order",
            fields(r#"{"id": 1, "at": "1970-01-01T00:00:00Z"}"#),
        )
        .unwrap();
    let fired = [299_999, 300_000, 300_001, 3_000_000, 3_601_000, 3_700_000].map(|now| {
        engine.advance_to(now);
        engine.run(9).unwrap()
    });
    assert_eq!(fired, [0, 0, 1, 0, 1, 0]);
}

#[test]
fn a_loop_stops_at_the_cap() {
    let loops = [
        "\n  - { name: spin, when: [{ match: link }], assert: { fact: link, fields: { from: link.from + 1 } } }",
        "\n  - { name: spin, when: [{ match: link }, { without: path }], derive: { fact: path, fields: link } }",
    ];
    for text in loops {
        let mut engine = Engine::new(&rules(text), 0);
        engine.assert("link", fields(r#"{"from": 1}"#)).unwrap();
        assert!(
            matches!(engine.run(500), Err(RunError::Runaway { firings: 500, rule }) if rule == "spin")
        );
    }
}

#[test]
fn an_action_that_cannot_be_carried_out_is_reported_and_the_rest_go_on() {
    let mut engine = Engine::new(
        &rules(
            "\n  - { name: r, when: [{ match: order }], assert: { fact: block, fields: { account: order.account } } }",
        ),
        0,
    );
    engine.assert("order", fields(r#"{"id": 1}"#)).unwrap();
    engine
        .assert("order", fields(r#"{"id": 2, "account": "a"}"#))
        .unwrap();
    engine.run(9).unwrap();
    assert_eq!(listed(&engine, "block"), [r#"{"account":"a"}"#]);
    let is_refusal = |change: &Change| matches!(change, Change::Refused { cause, .. } if cause.contains("part of its key"));
    assert!(engine.take_changes().iter().any(is_refusal));
}

#[test]
fn rules_in_rust_are_checked_and_can_fail() {
    let mut standing = rules(" []");
    let error = standing
        .add(NewRule::named("typo").when("order", "o", "o.acount == 'a'"))
        .unwrap_err();
    assert!(
        error.to_string().contains("did you mean `account`?"),
        "{error}"
    );
    let failing = NewRule::named("fail")
        .when("order", "o", "")
        .then(|found, _| Err(found.get("o", "id").to_string().into()));
    standing.add(failing).unwrap();
    let mut engine = Engine::new(&standing, 0);
    engine.assert("order", fields(r#"{"id": 7}"#)).unwrap();
    assert_eq!(
        engine.run(9).unwrap_err().to_string(),
        "the rule fail failed: 7"
    );
}
