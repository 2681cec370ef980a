//! One version of the shared facts, indexed for the probes that its readers declared.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::fast::RandomState;

use crate::table::Table;
use crate::{SharedFact, ValueRef};

/// A way to look up one type of fact: by equality on some fields. With no fields, it finds them all.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Index {
    kind: CompactString,
    fields: Box<[CompactString]>,
}

impl Index {
    pub fn new<F: AsRef<str>>(kind: &str, fields: impl IntoIterator<Item = F>) -> Self {
        Self {
            kind: kind.into(),
            fields: fields.into_iter().map(|f| f.as_ref().into()).collect(),
        }
    }

    pub fn kind(&self) -> &str {
        &self.kind
    }

    fn values<'a>(&'a self, fact: &'a SharedFact) -> impl Iterator<Item = ValueRef<'a>> {
        self.fields.iter().map(|name| fact.fields.get(name))
    }
}

/// An error rather than no match, because an empty blocklist must never look healthy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("shared facts of type {0} are not loaded for this look-up; give a store with --store")]
pub struct NotReplicated(pub String);

/// Cloning is cheap, and a clone is untouched by later changes to the original.
#[derive(Clone, Default)]
pub struct Replica {
    /// The store's version that these facts are from.
    pub version: u64,
    kinds: Vec<Kind>,
    hasher: RandomState,
}

#[derive(Clone)]
struct Kind {
    name: CompactString,
    len: usize,
    by_id: Table,
    indexes: Vec<(Index, Table)>,
}

impl Replica {
    /// An empty replica that will keep the types that `indexes` name, and no others.
    pub fn new(indexes: impl IntoIterator<Item = Index>) -> Self {
        let mut replica = Self::default();
        for index in indexes {
            let at = replica.keep(&index.kind);
            if !replica.has(&index) {
                replica.kinds[at].indexes.push((index, Table::default()));
            }
        }
        replica
    }

    /// The facts whose indexed fields equal `values`, in order of id. No lock and no allocation.
    pub fn probe<'a, 'v>(
        &'a self,
        index: &'v Index,
        values: &'v [ValueRef<'v>],
    ) -> Result<impl Iterator<Item = &'a Arc<SharedFact>> + use<'a, 'v>, NotReplicated> {
        let table = self.table(index);
        let table = table.ok_or_else(|| NotReplicated(index.kind.to_string()))?;
        let candidates = table.get(hash(&self.hasher, values.iter().copied()));
        Ok(candidates.filter(|fact| index.values(fact).eq(values.iter().copied())))
    }

    pub fn get(&self, kind: &str, id: &str) -> Option<&Arc<SharedFact>> {
        let by_id = &self.kinds[self.position(kind)?].by_id;
        by_id.get(self.hasher.hash_one(id)).find(|f| f.id == id)
    }

    pub fn has(&self, index: &Index) -> bool {
        self.table(index).is_some()
    }

    pub fn has_any(&self, kind: &str) -> bool {
        self.position(kind).is_some_and(|at| self.kinds[at].len > 0)
    }

    /// Every fact, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<SharedFact>> {
        self.kinds.iter().flat_map(|kind| kind.by_id.iter())
    }

    pub fn len(&self) -> usize {
        self.kinds.iter().map(|kind| kind.len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a fact, or replaces the one with its id. A type that no index names is ignored.
    pub fn insert(&mut self, fact: Arc<SharedFact>) {
        let Some(at) = self.position(&fact.kind) else {
            return;
        };
        self.remove(&fact.kind, &fact.id);
        let kind = &mut self.kinds[at];
        for (index, table) in &mut kind.indexes {
            table.insert(hash(&self.hasher, index.values(&fact)), Arc::clone(&fact));
        }
        kind.len += 1;
        let hash = self.hasher.hash_one(fact.id.as_str());
        kind.by_id.insert(hash, fact);
    }

    pub fn remove(&mut self, kind: &str, id: &str) -> Option<Arc<SharedFact>> {
        let fact = Arc::clone(self.get(kind, id)?);
        let at = self.position(kind)?;
        let kind = &mut self.kinds[at];
        for (index, table) in &mut kind.indexes {
            table.remove(hash(&self.hasher, index.values(&fact)), id);
        }
        kind.len -= 1;
        kind.by_id.remove(self.hasher.hash_one(id), id);
        Some(fact)
    }

    pub(crate) fn keep(&mut self, name: &str) -> usize {
        self.position(name).unwrap_or_else(|| {
            self.kinds.push(Kind {
                name: name.into(),
                len: 0,
                by_id: Table::default(),
                indexes: Vec::new(),
            });
            self.kinds.len() - 1
        })
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.kinds.iter().position(|kind| kind.name == name)
    }

    fn table(&self, index: &Index) -> Option<&Table> {
        let indexes = &self.kinds[self.position(&index.kind)?].indexes;
        let found = indexes.iter().find(|(own, _)| own.fields == index.fields);
        found.map(|(_, table)| table)
    }
}

fn hash<'a>(state: &RandomState, values: impl Iterator<Item = ValueRef<'a>>) -> u64 {
    let mut hasher = state.build_hasher();
    values.for_each(|value| value.hash(&mut hasher));
    hasher.finish()
}

/// Shows no facts: they are personal data.
impl fmt::Debug for Replica {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} shared facts at version {}", self.len(), self.version)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::Fields;

    #[test]
    fn every_version_agrees_with_a_plain_map() {
        let by_region = Index::new("offer", ["region"]);
        let all = Index::new("offer", [""; 0]);
        let mut replica = Replica::new([by_region.clone(), all.clone()]);
        let mut model = BTreeMap::new();
        let mut versions = Vec::new();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..400 {
            let id = random.u8(..30).to_string();
            let region = random.i64(0..5);
            if random.bool() {
                replica.insert(
                    SharedFact::new("offer", &id, Fields::from_iter([("region", region)])).into(),
                );
                model.insert(id, region);
            } else {
                assert_eq!(
                    replica.remove("offer", &id).is_some(),
                    model.remove(&id).is_some()
                );
            }
            versions.push((replica.clone(), model.clone()));
        }
        for (replica, model) in versions {
            assert_eq!(replica.len(), model.len());
            assert!(
                replica
                    .probe(&all, &[])
                    .unwrap()
                    .map(|fact| &fact.id)
                    .eq(model.keys())
            );
            // With another scale than was stored: 3.0 is 3.
            let three = [ValueRef::Number(rust_decimal::Decimal::new(30, 1))];
            let expected = model
                .iter()
                .filter(|(_, region)| **region == 3)
                .map(|(id, _)| id);
            assert!(
                replica
                    .probe(&by_region, &three)
                    .unwrap()
                    .map(|fact| &fact.id)
                    .eq(expected)
            );
        }
    }

    #[test]
    fn an_index_that_was_not_asked_for_is_an_error() {
        let replica = Replica::new([Index::new("offer", ["region"])]);
        assert!(
            replica
                .probe(&Index::new("offer", ["price"]), &[ValueRef::Null])
                .is_err()
        );
        assert!(
            replica
                .probe(&Index::new("order", ["region"]), &[ValueRef::Null])
                .is_err()
        );
    }
}
