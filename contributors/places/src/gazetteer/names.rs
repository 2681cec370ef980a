//! The spellings of a country's towns.

use std::sync::OnceLock;

use crate::packed::{Packed, partition_point};
use crate::slots::Index;
use crate::spelling::{Key, name_key};

/// Sorted by town. A town's own name comes before its others.
#[derive(Default)]
pub(super) struct Names {
    /// Every name, each followed by a line break.
    text: String,
    /// Where each name starts, and its town.
    records: Packed<2>,
    by_key: OnceLock<Namesakes>,
}

/// The names with one key form a chain.
struct Namesakes {
    latest: Index,
    /// How far back each name's namesake is, or zero.
    gaps: Packed<1>,
}

impl Names {
    pub(super) fn new(text: &str, towns: impl Iterator<Item = i64>) -> Self {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes());
        let starts = [0].into_iter().chain(ends.map(|end| end as i32 + 1));
        Self {
            text: text.to_owned(),
            records: starts
                .zip(towns)
                .map(|(start, town)| [start, town as i32])
                .collect(),
            by_key: OnceLock::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    pub(super) fn town(&self, name: usize) -> usize {
        let [_, town] = self.records.get(name);
        town as usize
    }

    pub(super) fn spelling(&self, name: usize) -> &str {
        let [start, _] = self.records.get(name);
        let rest = &self.text[start as usize..];
        &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())]
    }

    pub(super) fn own_name(&self, town: usize) -> Option<&str> {
        let first = partition_point(self.len(), |name| self.town(name) < town);
        (first < self.len()).then(|| self.spelling(first))
    }

    pub(super) fn towns_named(&self, key: Key) -> impl Iterator<Item = usize> + Clone {
        let Namesakes { latest, gaps } = self.by_key.get_or_init(|| self.namesakes());
        let earlier = |&name: &usize| match gaps.get(name) {
            [0] => None,
            [gap] => Some(name - gap as usize),
        };
        let latest = latest.find(key, |name| name_key(self.spelling(name)) == key);
        std::iter::successors(latest, earlier).map(|name| self.town(name))
    }

    fn namesakes(&self) -> Namesakes {
        let mut keys = Vec::with_capacity(self.len());
        keys.extend(self.text.split_terminator('\n').map(name_key));
        let mut latest = Index::with_room(keys.len(), keys.len());
        let gap = |(name, &key)| {
            let earlier = latest.insert(key, name, |other| keys[other] == key);
            [earlier.map_or(0, |earlier| (name - earlier) as i32)]
        };
        let gaps = keys.iter().enumerate().map(gap).collect();
        Namesakes { latest, gaps }
    }
}
