//! The facts in the network, and the alpha memories that hold them by the hash of their join keys.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use smallvec::SmallVec;
use waybill_shared_facts::SharedFact;

use super::tokens::Id;
use crate::expr::{Bindings, Expr, Read, Value};

/// Facts by pattern.
pub(super) type Ids = SmallVec<[Id; 8]>;

/// Names a fact's content, or a match, in every run of every release.
pub(super) type Digest = u128;

pub(super) fn digest_of(bytes: &[u8]) -> Digest {
    Digest::from_str_radix(&waybill_shared_facts::digest(bytes), 16)
        .expect("a digest is hexadecimal")
}

pub(super) fn digest_of_fact(fact: &SharedFact) -> Digest {
    let json = serde_json::to_vec(&(&fact.kind, &fact.id, &fact.fields));
    digest_of(&json.expect("fields hold valid JSON"))
}

pub(super) struct Present {
    pub fact: Arc<SharedFact>,
    pub digest: Digest,
    pub places: SmallVec<[Place; 2]>,
}

/// Where a fact is in an alpha memory.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub alpha: usize,
    pub hash: u32,
    at: u32,
}

pub(super) struct Facts {
    present: Vec<Option<Present>>,
    free: Vec<Id>,
    alphas: Vec<HashMap<u32, SmallVec<[Id; 4]>>>,
    hasher: RandomState,
    pub now: i64,
}

impl Facts {
    pub fn new(alphas: usize, now: i64) -> Self {
        Self {
            present: Vec::new(),
            free: Vec::new(),
            alphas: vec![HashMap::default(); alphas],
            hasher: RandomState::default(),
            now,
        }
    }

    #[inline]
    pub fn get(&self, id: Id) -> &Present {
        self.present[id as usize]
            .as_ref()
            .expect("tokens go before their fact")
    }

    fn places(&mut self, id: Id) -> &mut SmallVec<[Place; 2]> {
        &mut self.present[id as usize]
            .as_mut()
            .expect("a fact leaves its memories first")
            .places
    }

    pub fn add(&mut self, fact: Arc<SharedFact>, digest: Digest) -> Id {
        let id = self.free.pop().unwrap_or_else(|| {
            self.present.push(None);
            (self.present.len() - 1) as Id
        });
        let places = SmallVec::new();
        self.present[id as usize] = Some(Present {
            fact,
            digest,
            places,
        });
        id
    }

    pub fn remove(&mut self, id: Id) {
        self.present[id as usize] = None;
        self.free.push(id);
    }

    pub fn row<'a>(&'a self, ids: &'a [Id]) -> Row<'a> {
        Row {
            facts: self,
            ids,
            now: self.now,
        }
    }

    /// With whether every key has a value, without which no join can hold.
    pub fn hash(&self, keys: &[Expr], ids: &[Id]) -> (u32, bool) {
        let mut hasher = self.hasher.build_hasher();
        let mut is_whole = true;
        let row = self.row(ids);
        for key in keys {
            let value = key.evaluate(&row);
            is_whole &= !value.is_null();
            value.hash(&mut hasher);
        }
        (hasher.finish() as u32, is_whole)
    }

    pub fn in_memory(&self, alpha: usize, hash: u32) -> &[Id] {
        self.alphas[alpha].get(&hash).map_or(&[], |bucket| bucket)
    }

    pub fn enter(&mut self, id: Id, alpha: usize, hash: u32) {
        let bucket = self.alphas[alpha].entry(hash).or_default();
        let at = bucket.len() as u32;
        bucket.push(id);
        self.places(id).push(Place { alpha, hash, at });
    }

    pub fn leave_all(&mut self, id: Id) {
        for Place { alpha, hash, at } in std::mem::take(self.places(id)) {
            let bucket = self.alphas[alpha].entry(hash).or_default();
            bucket.swap_remove(at as usize);
            if let Some(&moved) = bucket.get(at as usize) {
                let places = self.places(moved).iter_mut();
                places
                    .filter(|place| place.alpha == alpha)
                    .for_each(|place| place.at = at);
            } else if bucket.is_empty() {
                self.alphas[alpha].remove(&hash);
            }
        }
    }
}

/// The facts of a match, as its variables.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub facts: &'a Facts,
    pub ids: &'a [Id],
    pub now: i64,
}

impl<'a> Row<'a> {
    pub fn premises(self) -> impl Iterator<Item = &'a Present> {
        let matched = self.ids.iter().filter(|&&id| id != super::tokens::NONE);
        matched.map(move |&id| self.facts.get(id))
    }

    /// Of this match of the rule whose name has the digest `rule`.
    pub fn digest(self, rule: Digest) -> Digest {
        const ODD: Digest = 0x2d35_8dcc_aa6c_78a5_8bb8_4b93_962e_acc9;
        self.premises().fold(rule, |all, premise| {
            (all.wrapping_mul(ODD).rotate_left(61)) ^ premise.digest
        })
    }
}

impl Bindings for Row<'_> {
    #[inline]
    fn read(&self, read: &Read) -> Cow<'_, Value> {
        let fact = &self.facts.get(self.ids[read.variable]).fact;
        Cow::Owned(Value::from_fields(&fact.fields, &read.path))
    }

    fn now(&self) -> i64 {
        self.now
    }
}
