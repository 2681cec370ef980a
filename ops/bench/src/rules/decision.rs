//! One consignment at a time, against many rules and a blocklist.
//!
//! Each rule has an equality on one of 45 values and one or two more tests, and 0.8% of them match.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::{Value, json};
use waybill_blackboard::{Board, Wiring};
use waybill_builtin::facts::{Consignment, Issue};
use waybill_rules::{RuleFiles, RuleSet};
use waybill_shared_facts::{Fields, Needs, Pinned, Replica, Shared, SharedFact};

use super::{Heat, timed};

pub const DECISIONS: usize = SAMPLES * LAPS;
/// Few enough to stay in the cache, as a consignment that has just been decoded is.
const SAMPLES: usize = 1_000;
const LAPS: usize = 1_000;
const COUNTRIES: u8 = 45;
const BLOCKED: u32 = 100_000;

pub struct Workload {
    /// A country, the weight to be over, and perhaps the age of account to be under.
    rules: Vec<(String, u32, Option<u32>)>,
    /// An account, a country, a weight in grams and the account's age in days.
    samples: Vec<(u32, String, u32, u32)>,
}

impl Workload {
    pub fn new(rules: usize, seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let country = |random: &mut Rng| {
            let n = random.u8(..COUNTRIES);
            String::from_iter([b'A' + n / 26, b'A' + n % 26].map(char::from))
        };
        let mut rule = || {
            (
                country(random),
                random.u32(..30_000),
                random.bool().then(|| random.u32(..900)),
            )
        };
        let rules = (0..rules).map(|_| rule()).collect();
        let sample = |_| {
            (
                random.u32(..100 * BLOCKED),
                country(random),
                random.u32(1..30_000),
                random.u32(..1_000),
            )
        };
        Self {
            rules,
            samples: (0..SAMPLES).map(sample).collect(),
        }
    }

    fn rule_file(&self) -> String {
        let mut text = String::from(
            "shared: { blocked: { key: account, fields: { account: string } } }\nfacts: { tier: int }\nrules:
  - { name: screen, when: [{ match: blocked, where: blocked.account == consignment.account }], flag: { code: held } }\n",
        );
        for (n, (country, weight, age)) in self.rules.iter().enumerate() {
            let age = age.map_or(String::new(), |age| {
                format!(" && c.signals.account_age_days < {age}")
            });
            let test =
                format!("c.to.country == '{country}' && c.parcels[0].weight.value > {weight}{age}");
            let claim = format!("{{ fact: tier, value: {n}, confidence: {} }}", n % 100);
            writeln!(text, r#"  - {{ name: r{n}, when: [{{ match: consignment, as: c, where: "{test}" }}], propose: {claim} }}"#).unwrap();
        }
        text
    }

    fn consignments(&self) -> Vec<waybill_schemas::Consignment> {
        let consignment = |(account, country, weight, age): &(u32, String, u32, u32)| {
            let json = json!({
                "id": "c", "account": format!("a{account}"), "from": {"country": "GB"}, "to": {"country": country},
                "parcels": [{"weight": {"value": weight, "unit": "g"}}], "signals": {"account_age_days": age},
            });
            waybill_schemas::json::decode(json.to_string().as_bytes())
                .unwrap()
                .consignment
        };
        self.samples.iter().map(consignment).collect()
    }

    /// Every match is a claim that goes through the gate and into the trail. Copying the input, which
    /// a worker never does, is timed alone and taken off.
    pub fn ours(&self) -> Heat {
        let board = Wiring::builder()
            .given::<Consignment>()
            .given::<Shared>()
            .known::<Issue>();
        let mut needs = Needs::default();
        let rules =
            RuleSet::check(&RuleFiles::from_text("rules", &self.rule_file()), &board).unwrap();
        let wiring = rules.wire(board, &mut needs).unwrap().build().unwrap();
        let mut replica = Replica::new(needs.indexes);
        for account in (0..BLOCKED).map(|n| format!("a{n}")) {
            replica.insert(
                SharedFact::new(
                    "blocked",
                    &account,
                    Fields::from_iter([("account", &*account)]),
                )
                .into(),
            );
        }
        let input = wiring.slot::<Consignment>().unwrap();
        let shared = wiring.slot::<Shared>().unwrap();
        let mut board = Board::new(wiring);
        let replica = Pinned(replica.into());
        let consignments = self.consignments();
        let decide = |consignment: &waybill_schemas::Consignment| {
            board.clear();
            board.give(shared, replica.clone());
            board.give(input, consignment.clone());
            board.settle(10).unwrap();
            board.trail().len() as u64
        };
        let all = || consignments.iter().cycle().take(DECISIONS);
        let (copying, ()) = timed(|| all().for_each(|one| drop(std::hint::black_box(one.clone()))));
        let (seconds, firings) = timed(|| all().map(decide).sum());
        let seconds = seconds - copying;
        Heat { seconds, firings }
    }

    /// A rule only counts. The first expression times the loop alone, which is not held against CLIPS.
    pub fn theirs(&self) -> Value {
        let count = "=> (bind ?*count* (+ ?*count* 1)))";
        let mut build = vec![
            "(defglobal ?*count* = 0)".into(),
            "(deftemplate parcel (slot country) (slot weight) (slot age) (slot account))".into(),
            "(deftemplate blocked (slot account))".into(),
            format!("(defrule screen (parcel (account ?a)) (blocked (account ?a)) {count}"),
        ];
        build.extend(self.rules.iter().enumerate().map(|(n, (country, weight, age))| {
            let age = age.map_or(String::new(), |age| format!("(age ?d&:(< ?d {age}))"));
            format!("(defrule r{n} (parcel (country {country}) (weight ?w&:(> ?w {weight})) {age}) {count}")
        }));
        let each = |body: &dyn Fn(String) -> String| {
            let facts = self.samples.iter().map(|(account, country, weight, age)| {
                body(format!("(parcel (country {country}) (weight {weight}) (age {age}) (account a{account}))"))
            });
            format!("(loop-for-count {LAPS} {})", facts.collect::<String>())
        };
        let decide = each(&|fact| format!("(bind ?f (assert {fact})) (run) (retract ?f)"));
        build.extend([
            format!("(deffunction block () (loop-for-count (?i 0 {}) (assert (blocked (account (sym-cat a ?i))))))", BLOCKED - 1),
            format!("(deffunction idle () {})", each(&|_| "(bind ?f 0)".into())),
            format!("(deffunction work () {decide} ?*count*)"),
        ]);
        json!({"build": build, "eval": ["(block)", "(idle)", "(work)"]})
    }
}
