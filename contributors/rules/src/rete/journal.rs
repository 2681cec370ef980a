//! What a store must be told so that an engine can be resumed from it.
//!
//! Besides facts there are markers, which hold only digests: one for each match that has fired and
//! still holds, with its time, and one for each stored fact that is derived.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use waybill_schemas::Text;
use waybill_shared_facts::SharedFact;

use super::facts::{Digest, digest_of_fact};
use super::truth::{Key, Truth, key_of};
use crate::Value;

/// What the name of each of the engine's markers starts with.
pub const MARKERS: &str = "rules/1/";
const FIRED: &str = "rules/1/fired/";
const DERIVED: &str = "rules/1/derived/";

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    Assert(Arc<SharedFact>),
    Retract(Arc<SharedFact>),
    /// A derived fact comes, changes or goes, unless the store has something else than `old` by now.
    Derive {
        old: Option<Arc<SharedFact>>,
        new: Option<Arc<SharedFact>>,
    },
    Post {
        queue: Text,
        priority: i64,
        body: Value,
        /// The one that the first of the matched facts to have any came from.
        consignment: Option<Text>,
    },
    Fired {
        rule: Text,
        facts: Vec<Arc<SharedFact>>,
    },
    /// A marker's name, and its value or its removal.
    Marker(String, Option<String>),
    /// An action that could not be carried out, such as to assert a fact with no key.
    Refused {
        rule: Text,
        cause: String,
    },
}

struct Stored {
    fact: Arc<SharedFact>,
    is_derived: bool,
}

#[derive(Default)]
pub(super) struct Journal {
    /// Whether firings and markers are kept. An engine with no store has no use for them.
    pub is_durable: bool,
    pub events: Vec<Change>,
    stored: HashMap<Key, Stored>,
    pub touched: BTreeSet<Key>,
    /// Written even if nothing differs, which restarts a time to live.
    pub asserted: HashSet<Key>,
    markers: BTreeMap<String, Option<String>>,
}

impl Journal {
    /// With the matches that have fired, each with its time.
    pub fn resume(
        markers: &[(String, String)],
        facts: &[Arc<SharedFact>],
    ) -> (Self, HashMap<Digest, i64>) {
        let under = |prefix| {
            markers.iter().filter_map(move |(name, value)| {
                let digest = Digest::from_str_radix(name.strip_prefix(prefix)?, 16).ok()?;
                Some((digest, value.parse().unwrap_or_default()))
            })
        };
        let mut derived: HashMap<Digest, i64> = under(DERIVED).collect();
        let mut journal = Self {
            is_durable: true,
            ..Self::default()
        };
        for fact in facts {
            if !derived.is_empty() && derived.remove(&digest_of_fact(fact)).is_some() {
                journal.touched.insert(key_of(fact));
                journal.stored.insert(
                    key_of(fact),
                    Stored {
                        fact: fact.clone(),
                        is_derived: true,
                    },
                );
            }
        }
        derived
            .keys()
            .for_each(|gone| journal.mark(DERIVED, *gone, None));
        (journal, under(FIRED).collect())
    }

    /// Takes note of what the store holds, and says whether that is news.
    pub fn observe(&mut self, key: &Key, fact: Option<&Arc<SharedFact>>) -> bool {
        let known = self.stored.get(key).map(|stored| &stored.fact.fields);
        let is_news = known != fact.map(|fact| &fact.fields);
        if is_news {
            self.store(
                key,
                fact.map(|fact| Stored {
                    fact: fact.clone(),
                    is_derived: false,
                }),
            );
        }
        is_news
    }

    /// `None` is that the match no longer holds.
    pub fn set_fired(&mut self, of_match: Digest, at: Option<i64>) {
        self.mark(FIRED, of_match, at);
    }

    /// The net changes to facts, then what else happened in its order, then markers.
    pub fn take(&mut self, truth: &Truth) -> Vec<Change> {
        let touched = std::mem::take(&mut self.touched);
        let mut changes: Vec<_> = touched
            .iter()
            .filter_map(|key| self.net_change(key, truth))
            .collect();
        self.asserted.clear();
        changes.append(&mut self.events);
        let markers = std::mem::take(&mut self.markers).into_iter();
        changes.extend(markers.map(|(name, value)| Change::Marker(name, value)));
        changes
    }

    fn net_change(&mut self, key: &Key, truth: &Truth) -> Option<Change> {
        let new = truth.value(key, false).cloned();
        let is_derived = !truth.is_stated(key);
        let old = self.store(key, new.clone().map(|fact| Stored { fact, is_derived }));
        let is_same =
            old.as_ref().map(|old| &old.fact.fields) == new.as_ref().map(|new| &new.fields);
        match (old, new) {
            (_, Some(new)) if !is_derived => {
                self.asserted.contains(key).then_some(Change::Assert(new))
            }
            _ if is_same => None,
            (Some(old), None) if !old.is_derived => Some(Change::Retract(old.fact)),
            (old, new) => Some(Change::Derive {
                old: old.map(|old| old.fact),
                new,
            }),
        }
    }

    fn store(&mut self, key: &Key, new: Option<Stored>) -> Option<Stored> {
        let old = self.stored.remove(key);
        let marked = |stored: &Option<Stored>| {
            let derived = stored.as_ref().filter(|stored| stored.is_derived);
            derived.map(|stored| digest_of_fact(&stored.fact))
        };
        let before = marked(&old);
        let after = marked(&new);
        if before != after {
            before.inspect(|digest| self.mark(DERIVED, *digest, None));
            after.inspect(|digest| self.mark(DERIVED, *digest, Some(0)));
        }
        self.stored.extend(new.map(|new| (key.clone(), new)));
        old
    }

    fn mark(&mut self, prefix: &str, digest: Digest, value: Option<i64>) {
        if self.is_durable {
            self.markers.insert(
                format!("{prefix}{digest:032x}"),
                value.map(|value| value.to_string()),
            );
        }
    }
}
