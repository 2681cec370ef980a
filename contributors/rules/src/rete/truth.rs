//! Truth maintenance: why each fact is there, and so whether it still is.
//!
//! A fact is stated, or rests on the matches that derived it. Counting those is not enough, since
//! derived facts can hold each other up in a ring, so a fact of a recursive type must be traced back
//! to stated ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use waybill_schemas::Text;
use waybill_shared_facts::SharedFact;

use super::facts::Digest;
use super::tokens::Id;

/// A type and an id.
pub(super) type Key = (Text, Text);

pub(super) fn key_of(fact: &SharedFact) -> Key {
    (fact.kind.clone(), fact.id.clone())
}

/// Where supports differ on a fact's fields the least wins: by priority, then name, then lowest key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Support {
    pub priority: Reverse<i32>,
    pub rule: Text,
    pub premises: Vec<Key>,
}

#[derive(Default)]
pub(super) struct Reasons {
    pub stated: Option<Arc<SharedFact>>,
    supports: BTreeMap<Arc<Support>, Arc<SharedFact>>,
    /// Its id in the network.
    pub present: Option<Id>,
}

#[derive(Default)]
pub(super) struct Truth {
    pub reasons: HashMap<Key, Reasons>,
    /// By match, what it derived.
    derivations: HashMap<Digest, (Arc<Support>, Vec<Key>)>,
    /// By type, the types that it has been derived from, directly or not.
    ancestors: HashMap<Text, HashSet<Text>>,
}

impl Truth {
    /// Returns the facts that now have one more support.
    pub fn support(
        &mut self,
        of_match: Digest,
        support: Support,
        facts: Vec<Arc<SharedFact>>,
    ) -> Vec<Key> {
        let support = Arc::new(support);
        let keys = Vec::from_iter(facts.iter().map(|fact| key_of(fact)));
        for (key, fact) in keys.iter().zip(facts) {
            support
                .premises
                .iter()
                .for_each(|premise| self.note_descent(&premise.0, &key.0));
            let reasons = self.reasons.entry(key.clone()).or_default();
            reasons.supports.entry(support.clone()).or_insert(fact);
        }
        self.derivations.insert(of_match, (support, keys.clone()));
        keys
    }

    /// Returns the facts that now have one support less.
    pub fn withdraw(&mut self, of_match: Digest) -> Vec<Key> {
        let Some((support, keys)) = self.derivations.remove(&of_match) else {
            return Vec::new();
        };
        for key in &keys {
            self.reasons
                .get_mut(key)
                .map(|reasons| reasons.supports.remove(&support));
        }
        keys
    }

    /// What the fact should now be. Only one that `was_weakened` can have lost its footing.
    pub fn value(&self, key: &Key, was_weakened: bool) -> Option<&Arc<SharedFact>> {
        let reasons = self.reasons.get(key)?;
        let is_recursive = || {
            self.ancestors
                .get(&key.0)
                .is_some_and(|from| from.contains(&key.0))
        };
        let is_founded = |_: &_| !was_weakened || !is_recursive() || self.rests_on_stated(key);
        reasons
            .stated
            .as_ref()
            .or_else(|| reasons.supports.values().next().filter(is_founded))
    }

    pub fn is_stated(&self, key: &Key) -> bool {
        self.reasons
            .get(key)
            .is_some_and(|reasons| reasons.stated.is_some())
    }

    pub fn set_present(&mut self, key: &Key, id: Option<Id>) {
        match self.reasons.get_mut(key) {
            Some(reasons) if id.is_some() || !reasons.supports.is_empty() => reasons.present = id,
            _ => drop(self.reasons.remove(key)),
        }
    }

    fn note_descent(&mut self, premise: &Text, derived: &Text) {
        if self
            .ancestors
            .get(derived)
            .is_some_and(|known| known.contains(premise))
        {
            return;
        }
        let mut inherited = self.ancestors.get(premise).cloned().unwrap_or_default();
        inherited.insert(premise.clone());
        self.ancestors.entry(derived.clone()).or_default();
        for (kind, known) in &mut self.ancestors {
            if kind == derived || known.contains(derived) {
                known.extend(inherited.iter().cloned());
            }
        }
    }

    /// Works backward from `goal`. A support waits on one unproved premise at a time, and is looked
    /// at again when that is proved.
    fn rests_on_stated(&self, goal: &Key) -> bool {
        let supports_of = |key| {
            let reasons = self.reasons.get_key_value(key).into_iter();
            reasons.flat_map(|(key, reasons)| {
                reasons
                    .supports
                    .keys()
                    .map(move |support| (key, &**support))
            })
        };
        let mut proved = HashSet::<&Key>::default();
        let mut sought = HashSet::from_iter([goal]);
        let mut waiting = HashMap::<&Key, Vec<_>>::default();
        let mut open = std::collections::VecDeque::from_iter(supports_of(goal));
        while let Some((fact, support)) = open.pop_front() {
            let mut premises = support.premises.iter();
            match premises.find(|premise| !self.is_stated(premise) && !proved.contains(premise)) {
                None if fact == goal => return true,
                None => {
                    proved.insert(fact);
                    waiting
                        .remove(fact)
                        .into_iter()
                        .flatten()
                        .for_each(|woken| open.push_front(woken));
                }
                Some(premise) => {
                    waiting.entry(premise).or_default().push((fact, support));
                    if sought.insert(premise) {
                        open.extend(supports_of(premise));
                    }
                }
            }
        }
        false
    }
}
