//! Rules as contributors.

use std::sync::Arc;

use serde_json::{Value, json};
use waybill_blackboard::{Board, Fact, Halt, Wiring};
use waybill_builtin::facts;
use waybill_shared_facts::{Needs, Pinned, Replica, Shared, SharedFact, fact_id};

use crate::{built_in, checked};

/// 2027-01-02, at noon.
const NOW: i64 = 1_798_891_200_000;

struct Desk {
    board: Board,
    replica: Pinned,
}

impl Desk {
    fn new(rules: &str, shared: &[(&str, Value)]) -> Self {
        let mut needs = Needs::default();
        let wiring = checked(rules)
            .wire(built_in(), &mut needs)
            .unwrap()
            .build()
            .unwrap();
        let mut replica = Replica::new(needs.indexes);
        for (kind, fields) in shared {
            let fields = serde_json::from_str(&fields.to_string()).unwrap();
            replica.insert(
                SharedFact::new(kind, &fact_id(needs.shapes.get(*kind), &fields), fields).into(),
            );
        }
        Self {
            board: Board::new(wiring),
            replica: Pinned(replica.into()),
        }
    }

    fn give<F: Fact<Key = ()>>(&mut self, value: F::Value) {
        let wiring: Arc<Wiring> = self.board.wiring().clone();
        self.board.give(wiring.slot::<F>().unwrap(), value);
    }

    fn try_settle(&mut self, changes: Value, max_passes: u32) -> Result<Value, Halt> {
        let mut input = json!({"id": "c-1", "from": {"country": "GB"}, "to": {"country": "US"}, "parcels": [{"weight": {"value": 1, "unit": "kg"}}]});
        input
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        self.board.clear();
        self.board.time_turns();
        self.give::<facts::Consignment>(
            waybill_schemas::json::decode(input.to_string().as_bytes())
                .unwrap()
                .consignment,
        );
        self.give::<facts::ShipDate>("2027-01-02".parse().unwrap());
        self.give::<facts::Now>(NOW);
        self.give::<Shared>(self.replica.clone());
        self.board.settle(max_passes)?;
        let facts = self.board.snapshot()["facts"].as_object().unwrap().clone();
        Ok(facts
            .into_iter()
            .map(|(name, fact)| (name, fact["value"].clone()))
            .collect())
    }

    /// The values of the facts that rules claimed, for a consignment with these fields.
    #[track_caller]
    fn settle(&mut self, changes: Value) -> Value {
        self.try_settle(changes, 100).unwrap()
    }
}

#[test]
fn a_blocked_account_is_held_until_released_even_with_no_reason() {
    let risk = "\n  - { name: risk, when: [], propose: { fact: risk, value: { score: 40, level: low, confidence: 9 }, confidence: 9 } }";
    let shared = [
        (
            "blocked_account",
            json!({"account": "acme", "reason": "unpaid"}),
        ),
        ("blocked_account", json!({"account": "terse"})),
        ("release", json!({"account": "acme", "id": "c-2"})),
    ];
    let rules = include_str!("../../../../worker/examples/rules/screening.yaml");
    let mut desk = Desk::new(&format!("{rules}{risk}"), &shared);
    let held = desk.settle(json!({"account": "acme"}));
    assert_eq!(
        held["issue"],
        json!([{"code": "held", "path": null, "message": "unpaid", "status": "needs_review"}])
    );
    assert_eq!(
        held["effect"],
        json!([{"action": "post", "target": "review", "priority": 40, "body": {"id": "c-1", "reason": "unpaid"}}])
    );
    assert_eq!(
        desk.settle(json!({"account": "terse"}))["issue"][0]["message"],
        "raised by the rule review_held_consignments"
    );
    for passing in [
        json!({"account": "acme", "id": "c-2"}),
        json!({"account": "other"}),
        json!({}),
    ] {
        assert!(
            desk.settle(passing)
                .as_object()
                .unwrap()
                .keys()
                .eq(["risk"])
        );
    }
}

#[test]
fn restless_rules_settle_only_given_the_passes() {
    let mut desk = Desk::new(
        include_str!("../../../../worker/examples/rules/restless.yaml"),
        &[],
    );
    let changing = vec!["bid".into(), "counter_bid".into()];
    assert_eq!(
        desk.try_settle(json!({}), 10),
        Err(Halt::Unsettled {
            passes: 10,
            changing
        })
    );
    assert_eq!(
        desk.settle(json!({})),
        json!({"bid": 100, "counter_bid": 101})
    );
}

#[test]
fn among_several_matches_the_lowest_key_wins() {
    let rules = "
shared: { rate: { key: [name], fields: { name: string, country: string, fee: decimal, until: time } } }
facts: { fee: decimal }
rules:
  - name: charge
    when: [{ match: rate, where: rate.country == consignment.to.country && rate.until > now }]
    propose: { fact: fee, value: rate.fee, confidence: 50 }";
    let rate = |name, fee, until| {
        (
            "rate",
            json!({"name": name, "country": "US", "fee": fee, "until": until}),
        )
    };
    let shared = [
        rate("c", 3, "2028-01-01T00:00:00Z"),
        rate("a", 1, "2027-01-02T11:00:00Z"),
        rate("b", 2, "2028-01-01T00:00:00Z"),
    ];
    assert_eq!(
        Desk::new(rules, &shared).settle(json!({})),
        json!({"fee": 2})
    );
}

#[test]
fn each_item_is_contested_on_its_own() {
    let rules = r#"
facts: { coded: int }
rules:
  - name: guess
    when: [{ match: consignment.items, as: item, where: "item.sku.startsWith('T-')" }]
    propose: { fact: commodity_code, key: key(item), confidence: 50,
               value: { hs_code: "'610910'", source: catalogue, confidence: 50, needs_review: true } }
  - name: trust
    when: [{ match: commodity_code, as: code, where: "consignment.items[key(code)].unit_value < 12.5" }]
    propose: { fact: commodity_code, like: code, value: { needs_review: false }, confidence: 60 }
  - name: count
    when: []
    propose: { fact: coded, value: "size(commodity_code.filter(c, has(c.hs_code)))", confidence: 1 }"#;
    let items = json!([{"sku": "T-1", "unit_value": "12.50"}, {"sku": "X"}, {"sku": "T-2", "unit_value": "12.499999999999999999"}]);
    let facts = Desk::new(rules, &[]).settle(json!({"items": items}));
    let review = |key: &str| facts[key]["needs_review"].as_bool();
    assert_eq!(
        [
            "commodity_code[0]",
            "commodity_code[1]",
            "commodity_code[2]"
        ]
        .map(review),
        [Some(true), None, Some(false)]
    );
    assert_eq!(
        (&facts["commodity_code[2]"]["hs_code"], &facts["coded"]),
        (&json!("610910"), &json!(2))
    );
}

#[test]
fn an_end_is_the_destination_unless_the_rule_says_otherwise() {
    let rules = r#"
facts: { plain: bool, sender: bool, either: string }
rules:
  - name: locate
    when: []
    propose:
      - { fact: location, confidence: 9, value: { lat: 1, lon: 2, precision: city, remote: false } }
      - { fact: location, key: from, confidence: 9, value: { lat: 57.1234, lon: 2, precision: city, remote: true } }
  - { name: plain, when: [{ match: location, where: location.remote }], propose: { fact: plain, value: true, confidence: 1 } }
  - name: sender
    when: [{ match: location, key: from, as: origin, where: origin.lat == 57.1234 && location.lat == 1 }]
    propose: { fact: sender, value: true, confidence: 1 }
  - name: either
    when: [{ match: location, key: any, where: location.remote }]
    propose: { fact: either, value: key(location), confidence: 1 }"#;
    let facts = Desk::new(rules, &[]).settle(json!({}));
    assert_eq!(
        [&facts["plain"], &facts["sender"], &facts["either"]],
        [&Value::Null, &json!(true), &json!("from")]
    );
}

#[test]
fn a_signal_goes_with_its_premise() {
    let rules = r#"
facts: { tier: string }
rules:
  - { name: a_default, priority: 9, when: [{ without: fraud_signal, where: "fraud_signal.code == 'never'" }],
      propose: { fact: tier, value: "'new'", confidence: 10 } }
  - { name: b_doubt, priority: 5, when: [{ match: tier, where: "tier == 'new'" }], signal: { code: newcomer, evidence: tier } }
  - { name: c_known, when: [{ where: "consignment.metadata.vip == 'yes' && size(fraud_signal) < 9" }],
      propose: { fact: tier, value: "'vip'", confidence: 90 } }"#;
    let mut desk = Desk::new(rules, &[]);
    assert_eq!(
        desk.settle(json!({})),
        json!({"tier": "new", "fraud_signal": [{"code": "newcomer", "evidence": "new"}]})
    );
    assert_eq!(
        desk.settle(json!({"metadata": {"vip": "yes"}})),
        json!({"tier": "vip"})
    );
    assert!(
        desk.board
            .trail()
            .any(|entry| (entry.contributor, entry.outcome.as_str()) == ("b_doubt", "withdrawn"))
    );
}

#[test]
fn asserts_and_retracts_are_effects() {
    let rules = "
shared:
  seen: { key: [account], fields: { account: string, at: time } }
  voucher: { key: [id], fields: { id: string, worth: int } }
rules:
  - name: spend
    when: [{ match: voucher, where: voucher.id == consignment.id }]
    retract: voucher
    assert: { fact: seen, fields: { account: consignment.account, at: ship_date + 1h } }";
    let mut desk = Desk::new(rules, &[("voucher", json!({"id": "c-1", "worth": 5}))]);
    let retract =
        json!({"action": "retract", "target": "voucher", "priority": null, "body": {"id": "c-1"}});
    let assert = json!({"action": "assert", "target": "seen", "priority": null, "body": {"account": "a", "at": "2027-01-02T01:00:00Z"}});
    assert_eq!(
        desk.settle(json!({"account": "a"}))["effect"],
        json!([retract, assert])
    );
    assert_eq!(
        desk.settle(json!({}))["effect"],
        json!([retract]),
        "a fact with no key is left out"
    );
}

#[test]
fn the_best_row_of_a_decision_table_wins() {
    let mut desk = Desk::new(
        r#"
facts: { lane: string }
rules:
  - { name: other, when: [], propose: { fact: lane, value: "'road'", confidence: 1 } }
  - { name: heavy, when: [{ match: consignment, where: "consignment.parcels[0].weight.value >= 30.5" }], propose: { fact: lane, value: "'sea'", confidence: 9 } }
  - { name: ours, when: [{ where: "consignment.account == 'a' && consignment.parcels[0].weight.value > 1" }], propose: { fact: lane, value: "'air'", confidence: 5 } }
  - { name: never, when: [{ without: consignment }], propose: { fact: lane, value: "'none'", confidence: 99 } }"#,
        &[],
    );
    for (account, weight, lane) in [
        ("a", 1.0, "road"),
        ("a", 30.4, "air"),
        ("a", 31.0, "sea"),
        ("b", 2.0, "road"),
        ("b", 30.5, "sea"),
    ] {
        let parcels = json!([{"weight": {"value": weight, "unit": "kg"}}]);
        assert_eq!(
            desk.settle(json!({"account": account, "parcels": parcels}))["lane"],
            lane
        );
    }
}

#[test]
fn a_rule_that_cannot_look_facts_up_is_known() {
    let rules = checked("
shared: { b: { fields: { id: string } } }
rules:
  - { name: probes, when: [{ match: b, where: b.id == consignment.id.lower() }], flag: { code: c } }
  - { name: scans, when: [{ match: b, where: b.id.lower() == consignment.id }], flag: { code: c } }");
    assert!(rules.scanning_rules().eq(["scans"]));
}

#[test]
fn a_value_that_does_not_fit_fails_loudly() {
    let rules = "rules: [{ name: r, when: [], propose: { fact: risk, confidence: 9,
        value: { score: int(consignment.signals.account_age_days), level: low, confidence: 1 } } }]";
    let halt = Desk::new(rules, &[])
        .try_settle(json!({}), 10)
        .unwrap_err()
        .to_string();
    assert!(
        halt.starts_with("r failed: its value does not fit `risk`"),
        "{halt}"
    );
}

/// Each rule has one turn only if the index wakes it.
#[test]
fn only_the_rules_that_match_are_asked() {
    let rule = |n| {
        format!(
            "  - {{ name: r{n}, when: [{{ match: consignment, where: \"consignment.account == 'a{}' && consignment.parcels[0].weight.value > {}\" }}], flag: {{ code: c{n} }} }}\n",
            n / 2,
            n % 2
        )
    };
    let mut desk = Desk::new(
        &format!("rules:\n{}", (0..1_000).map(rule).collect::<String>()),
        &[],
    );
    assert_eq!(
        desk.settle(json!({"account": "a7"}))["issue"][0]["code"],
        "c14"
    );
    assert_eq!(desk.board.turn_times().len(), 1);
}

/// A test that reads `now` is kept from the index, so the same rules can be run with and without it.
#[test]
fn the_index_never_changes_the_outcome() {
    let mut claims = 0;
    let mut unsettled = 0;
    for seed in 0..300 {
        let [mut indexed, mut plain] = ["{}", "(now == now ? {} : false)"]
            .map(|wrapper| Desk::new(&random_rules(seed, wrapper), &[]));
        for account in ["0", "1", "2"] {
            let outcomes = [&mut indexed, &mut plain].map(|desk| {
                (
                    desk.try_settle(json!({"account": account}), 12),
                    desk.board.snapshot(),
                )
            });
            assert_eq!(outcomes[0], outcomes[1], "{}", random_rules(seed, "{}"));
            claims += indexed.board.trail().len();
            unsettled += usize::from(outcomes[0].0.is_err());
        }
    }
    assert!(claims > 3_000 && unsettled > 0, "{claims} {unsettled}");
}

fn random_rules(seed: u64, wrapper: &str) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = String::from("facts: { f0: int, f1: int, f2: int }\nrules:\n");
    for rule in 0..8 {
        let [fact, other, target, n, m] = [(); 5].map(|()| random.u8(..3));
        let tests = [
            format!("f{fact} == {n}"),
            format!("f{fact} in [{n}, {m}] && consignment.account != '{m}'"),
            format!("f{fact} > {n} && f{other} == {m}"),
            format!("consignment.account == '{n}' && !has(f{other})"),
            format!("has(f{fact}) == false"),
            format!("(f{fact} ?? {n}) == {m}"),
        ];
        let test = wrapper.replace("{}", &tests[random.usize(..tests.len())]);
        let priority = random.u8(..3);
        let confidence = random.u8(1..4);
        text += &format!(
            "  - {{ name: r{rule}, priority: {priority}, when: [{{ where: \"{test}\" }}], propose: {{ fact: f{target}, value: ((f{other} ?? 0) + {m}) % 3, confidence: {confidence} }} }}\n"
        );
    }
    text
}
