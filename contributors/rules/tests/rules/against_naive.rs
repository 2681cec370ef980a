//! The network against a matcher that works everything out afresh, through changes, time and restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;
use waybill_rules::{Change, Engine, SharedFact, StandingRules};

use crate::checked;
use crate::model::{Dialect, Fact, Rule, random_rules, rule_file};

type Firing = (String, Vec<Fact>);

/// Keeps what an engine tells it to.
#[derive(Default)]
pub struct Store {
    pub facts: BTreeMap<(String, String), Arc<SharedFact>>,
    pub markers: BTreeMap<String, String>,
}

impl Store {
    pub fn resume(&self, rules: &StandingRules, now: i64) -> Engine {
        let facts = Vec::from_iter(self.facts.values().cloned());
        let markers = Vec::from_iter(self.markers.clone());
        Engine::resume(rules, now, &facts, &markers)
    }

    pub fn set(&mut self, engine: &mut Engine, fact: &Arc<SharedFact>, is_there: bool) {
        let key = (fact.kind.to_string(), fact.id.to_string());
        self.facts.remove(&key);
        self.facts.extend(is_there.then(|| (key, fact.clone())));
        engine.observe(&fact.kind, &fact.id, is_there.then(|| fact.clone()));
    }

    /// Runs the engine, stores its changes and echoes them. Returns the rules fired, with their facts.
    pub fn run(&mut self, engine: &mut Engine) -> Vec<(String, Vec<Arc<SharedFact>>)> {
        engine.run(100_000).unwrap();
        let mut fired = Vec::new();
        for change in engine.take_changes() {
            match change {
                Change::Assert(fact)
                | Change::Derive {
                    new: Some(fact), ..
                } => self.set(engine, &fact, true),
                Change::Retract(fact)
                | Change::Derive {
                    old: Some(fact), ..
                } => self.set(engine, &fact, false),
                Change::Marker(name, Some(value)) => drop(self.markers.insert(name, value)),
                Change::Marker(name, None) => drop(self.markers.remove(&name)),
                Change::Fired { rule, facts } => fired.push((rule.to_string(), facts)),
                Change::Post { .. } => {}
                other => panic!("{other:?}"),
            }
        }
        fired
    }
}

/// The stated facts and all that follows from them: `d` to a fixpoint, then `e`.
fn closure(rules: &[Rule], mut facts: BTreeSet<Fact>, now: i64) -> BTreeSet<Fact> {
    for stratum in ['d', 'e'] {
        let mut before = usize::MAX;
        while std::mem::replace(&mut before, facts.len()) != facts.len() {
            for rule in rules {
                let Some((kind, fields)) = rule.derives.filter(|derives| derives.0 == stratum)
                else {
                    continue;
                };
                let made = |row: Vec<_>| Fact {
                    kind,
                    id: None,
                    time: None,
                    values: fields.map(|field| field.value(&row, now)),
                };
                facts.extend(rule.matches(&facts, now).into_iter().map(made));
            }
        }
    }
    facts
}

fn all_matches(rules: &[Rule], facts: &BTreeSet<Fact>, now: i64) -> BTreeSet<Firing> {
    let of_rule = |rule: &Rule| {
        let rows = rule.matches(facts, now).into_iter();
        Vec::from_iter(rows.map(|row| (rule.name.clone(), row.into_iter().flatten().collect())))
    };
    rules.iter().flat_map(of_rule).collect()
}

fn change_facts(random: &mut Rng, store: &mut Store, engine: &mut Engine, now: i64) {
    for _ in 0..random.usize(..4) {
        let fact = Fact::random(random, Dialect::Full, now);
        let fact = SharedFact::new(
            &fact.kind.to_string(),
            &fact.id.unwrap().to_string(),
            fact.fields(),
        );
        store.set(engine, &fact.into(), random.u8(..3) > 0);
    }
}

/// Returns how many times rules fired.
fn play(seed: u64) -> usize {
    let random = &mut Rng::with_seed(seed);
    let rules = random_rules(random, Dialect::Full);
    let file = rule_file(&rules);
    let mut store = Store::default();
    let mut now = 100;
    let standing = checked(&file).standing();
    let mut engine = store.resume(&standing, now * 1_000);
    let mut held = BTreeSet::new();
    let mut firings = 0;
    let rule = |firing: &Firing| rules.iter().find(|rule| rule.name == firing.0).unwrap();
    for step in 0..25 {
        let context = format!("seed {seed}, step {step}\n{file}");
        now += i64::from(random.bool());
        change_facts(random, &mut store, &mut engine, now);
        if random.u8(..6) == 0 {
            engine = store.resume(&standing, now * 1_000);
        }
        engine.advance_to(now * 1_000);
        let fired = store.run(&mut engine).into_iter();
        let fired: Vec<Firing> = fired
            .map(|(rule, facts)| (rule, facts.iter().map(|fact| Fact::of(fact)).collect()))
            .collect();

        let stored: BTreeSet<_> = store.facts.values().map(|fact| Fact::of(fact)).collect();
        let expected = closure(
            &rules,
            stored
                .iter()
                .filter(|fact| fact.kind < 'd')
                .copied()
                .collect(),
            now,
        );
        assert_eq!(stored, expected, "{context}");

        let holding = all_matches(&rules, &expected, now);
        assert!(
            fired.iter().all(|firing| !held.contains(firing)),
            "a match fired twice: {context}"
        );
        let mut posted: Vec<_> = fired
            .iter()
            .filter(|firing| rule(firing).derives.is_none())
            .collect();
        assert!(
            posted.is_sorted_by_key(|firing| -rule(firing).priority),
            "{context}"
        );
        posted.sort();
        let new = holding
            .difference(&held)
            .filter(|firing| rule(firing).derives.is_none());
        assert_eq!(posted, Vec::from_iter(new), "{context}");

        let derived = stored.iter().filter(|fact| fact.kind >= 'd').count();
        assert_eq!(
            store.markers.len(),
            holding.len() + derived,
            "markers leak: {context}"
        );
        (held, firings) = (holding, firings + fired.len());
    }
    firings
}

#[test]
fn the_network_agrees_with_a_naive_matcher() {
    let firings: usize = (0..400).map(play).sum();
    assert!(firings > 5_000, "{firings}");
}
