//! Finds the listed names that a name resembles.
//!
//! A name is filed under pairs of its words, and only the few names that share a pair are compared.

mod keys;
mod likeness;
mod name;
mod postings;
mod sketch;
mod words;

use std::hint::black_box;

use foldhash::HashMap;
use waybill_schemas::{PartyKind, Text};

pub(crate) use words::{sound, words_of};

use crate::{Entry, List};
use keys::keys;
use likeness::likeness;
use name::Name;
use postings::Postings;
use sketch::Sketch;
use words::hash;

/// From this likeness, two names match.
const ENOUGH: f32 = 0.8;
/// For a person's name against a company's.
const ENOUGH_ACROSS_KINDS: f32 = 0.85;
/// Words are as rare as they would be among this many entries, so that a longer list does not lower scores.
const USUAL_ENTRIES: f32 = 14_000.0;
/// The weight of a word that no entry has.
const RAREST: f32 = 9.0;
/// A word shorter than this weighs less.
const FULL_LENGTH: f32 = 5.0;

pub struct Index {
    lists: Vec<List>,
    names: Vec<Listed>,
    /// One for each name.
    sketches: Vec<Sketch>,
    postings: Postings,
    /// By the hash of a word's sound: how much less it weighs for being common.
    commonness: HashMap<u64, f32>,
}

struct Listed {
    name: Name,
    list: u32,
    entry: u32,
    /// Its place among the entry's names.
    alias: u32,
    kind: Option<PartyKind>,
}

/// An entry that a name resembles.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Found<'a> {
    pub list: &'a Text,
    pub entry: &'a Entry,
    /// The likest of the entry's names.
    pub name: &'a Text,
    /// From 80 to 100.
    pub score: u8,
}

impl Index {
    pub fn new(lists: Vec<List>) -> Self {
        let mut names = listed_names(&lists);
        let commonness = commonness(&names);
        for listed in &mut names {
            weigh(&mut listed.name, &commonness);
        }
        let keys = |(at, listed): (usize, &Listed)| {
            keys(&listed.name)
                .into_iter()
                .map(move |key| (key, at as u32))
        };
        Self {
            postings: Postings::new(names.iter().enumerate().flat_map(keys).collect()),
            sketches: names
                .iter()
                .map(|listed| Sketch::of(&listed.name))
                .collect(),
            lists,
            names,
            commonness,
        }
    }

    /// The likest first. `kind` is what the field that held the name is meant for.
    pub fn find(&self, text: &str, kind: PartyKind) -> Vec<Found<'_>> {
        let Some(name) = self.weighed(text) else {
            return Vec::new();
        };
        let mut candidates = self.postings.find(&keys(&name));
        let theirs = |at: &u32| &self.sketches[*at as usize];
        // Touching them all first lets the waits for memory overlap.
        black_box(candidates.iter().filter(|at| theirs(at).is_blank()).count());
        let sketch = Sketch::of(&name);
        candidates.retain(|at| sketch.may_reach(theirs(at), ENOUGH));
        candidates.sort_unstable();
        candidates.dedup();
        self.among(
            candidates.iter().map(|&at| &self.names[at as usize]),
            name,
            kind,
        )
    }

    /// What [`Self::find`] gives, by comparing the name with every listed one. It is slow, and there to test that.
    pub fn scan(&self, text: &str, kind: PartyKind) -> Vec<Found<'_>> {
        self.weighed(text)
            .map_or_else(Vec::new, |name| self.among(self.names.iter(), name, kind))
    }

    fn weighed(&self, text: &str) -> Option<Name> {
        let mut name = Name::new(text)?;
        weigh(&mut name, &self.commonness);
        Some(name)
    }

    /// The candidates are in the order of their entries.
    fn among<'a>(
        &'a self,
        candidates: impl Iterator<Item = &'a Listed>,
        name: Name,
        kind: PartyKind,
    ) -> Vec<Found<'a>> {
        let mut found = Vec::<Found>::new();
        for listed in candidates {
            let likeness = likeness(&name, &listed.name);
            let is_other_kind = listed.kind.is_some_and(|own| own != kind);
            if likeness
                < if is_other_kind {
                    ENOUGH_ACROSS_KINDS
                } else {
                    ENOUGH
                }
            {
                continue;
            }
            let list = &self.lists[listed.list as usize];
            let entry = &list.entries[listed.entry as usize];
            let next = Found {
                list: &list.name,
                entry,
                name: entry
                    .names()
                    .nth(listed.alias as usize)
                    .unwrap_or(&entry.name),
                score: (likeness * 100.0).round() as u8,
            };
            match found
                .last_mut()
                .filter(|last| std::ptr::eq(last.entry, entry))
            {
                Some(last) if last.score < next.score => *last = next,
                Some(_) => {}
                None => found.push(next),
            }
        }
        found.sort_by_key(|one| std::cmp::Reverse(one.score));
        found
    }
}

fn listed_names(lists: &[List]) -> Vec<Listed> {
    let mut names = Vec::new();
    for (list, List { entries, .. }) in (0..).zip(lists) {
        for (at, entry) in (0..).zip(entries) {
            names.extend((0..).zip(entry.names()).filter_map(|(alias, text)| {
                Some(Listed {
                    name: Name::new(text)?,
                    list,
                    entry: at,
                    alias,
                    kind: entry.kind,
                })
            }));
        }
    }
    names
}

fn commonness(names: &[Listed]) -> HashMap<u64, f32> {
    let mut holders = HashMap::<u64, f32>::default();
    let mut entries = 0.0;
    let mut sounds = Vec::new();
    for names in names.chunk_by(|a, b| (a.list, a.entry) == (b.list, b.entry)) {
        let words = names.iter().flat_map(|listed| &listed.name.words);
        sounds.extend(words.map(|word| hash(&word.sound)));
        sounds.sort_unstable();
        sounds.dedup();
        for sound in sounds.drain(..) {
            *holders.entry(sound).or_default() += 1.0;
        }
        entries += 1.0;
    }
    let scale = f32::min(1.0, USUAL_ENTRIES / entries);
    holders
        .values_mut()
        .for_each(|count| *count = (*count * scale).ln_1p());
    holders
}

fn weigh(name: &mut Name, commonness: &HashMap<u64, f32>) {
    for word in &mut name.words {
        let rarity = RAREST - commonness.get(&hash(&word.sound)).unwrap_or(&0.0);
        let fullness = f32::min(1.0, word.sound.len() as f32 / FULL_LENGTH);
        word.weight = if word.is_initial() {
            1.0
        } else {
            rarity.max(1.0) * fullness
        };
    }
}
