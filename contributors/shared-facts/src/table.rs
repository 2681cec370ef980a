//! A multimap from hashes to facts, in shards that versions share until one is written to.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;

use crate::SharedFact;

/// The square root of a million: a new version copies one list of shards and one shard, equally small.
const SHARDS: usize = 1024;

#[derive(Clone)]
pub(crate) struct Table(Arc<[Arc<Shard>; SHARDS]>);

/// The half of a hash that does not choose its shard.
type Tag = u32;

/// Nearly every hash has one fact. Two lists hold those in a quarter of a hash map's room.
#[derive(Clone, Default)]
struct Shard {
    /// In order, and each beside its fact.
    tags: Vec<Tag>,
    facts: Vec<Arc<SharedFact>>,
    /// By id, where a tag has had several.
    groups: HashMap<Tag, Arc<BTreeMap<CompactString, Arc<SharedFact>>>>,
}

fn tag_of(hash: u64) -> Tag {
    (hash >> 32) as Tag
}

impl Default for Table {
    fn default() -> Self {
        let empty = Arc::<Shard>::default();
        Self(Arc::new(std::array::from_fn(|_| Arc::clone(&empty))))
    }
}

impl Table {
    /// In order of id. A fact with another hash may be among them.
    pub(crate) fn get(&self, hash: u64) -> impl Iterator<Item = &Arc<SharedFact>> {
        let shard = &self.0[hash as usize % SHARDS];
        let tag = tag_of(hash);
        let one = shard.place_of(tag).map(|at| &shard.facts[at]);
        let group = shard.groups.get(&tag).into_iter();
        one.into_iter()
            .chain(group.flat_map(|group| group.values()))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<SharedFact>> {
        self.0.iter().flat_map(|shard| {
            let grouped = shard.groups.values().flat_map(|group| group.values());
            shard.facts.iter().chain(grouped)
        })
    }

    /// No fact with this id may be in the table.
    pub(crate) fn insert(&mut self, hash: u64, fact: Arc<SharedFact>) {
        let shard = self.shard(hash);
        let tag = tag_of(hash);
        if let Some(group) = shard.groups.get_mut(&tag) {
            Arc::make_mut(group).insert(fact.id.clone(), fact);
            return;
        }
        match shard.place_of(tag) {
            Ok(at) => {
                let both = [shard.take(at), fact].map(|fact| (fact.id.clone(), fact));
                shard.groups.insert(tag, Arc::new(both.into()));
            }
            Err(at) => {
                shard.tags.insert(at, tag);
                shard.facts.insert(at, fact);
            }
        }
    }

    pub(crate) fn remove(&mut self, hash: u64, id: &str) {
        let shard = self.shard(hash);
        let tag = tag_of(hash);
        if let Some(group) = shard.groups.get_mut(&tag) {
            Arc::make_mut(group).remove(id);
            if group.is_empty() {
                shard.groups.remove(&tag);
            }
        } else if let Ok(at) = shard.place_of(tag)
            && shard.facts[at].id == id
        {
            shard.take(at);
        }
    }

    fn shard(&mut self, hash: u64) -> &mut Shard {
        Arc::make_mut(&mut Arc::make_mut(&mut self.0)[hash as usize % SHARDS])
    }
}

impl Shard {
    /// Where a tag is, or else would go. Tags are spread evenly, so its value nearly says where.
    fn place_of(&self, tag: Tag) -> Result<usize, usize> {
        let guess = ((u64::from(tag) * self.tags.len() as u64) >> Tag::BITS) as usize;
        let (before, after) = self.tags.split_at(guess);
        let too_late = before.iter().rev().take_while(|&&own| own >= tag).count();
        let too_early = after.iter().take_while(|&&own| own < tag).count();
        let at = guess - too_late + too_early;
        match self.tags.get(at) == Some(&tag) {
            true => Ok(at),
            false => Err(at),
        }
    }

    fn take(&mut self, at: usize) -> Arc<SharedFact> {
        self.tags.remove(at);
        self.facts.remove(at)
    }
}
