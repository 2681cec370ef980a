//! Fills the index from a nomenclature and the lexicon.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::families::Tags;
use super::postings::{Mention, Mentions, affirmed};
use super::sources::{entries, priors};
use super::table::Table;
use super::vocabulary::Vocabulary;
use super::{
    CUES_FROM, HEADINGS_A_WORD, Index, LINKED, MARK_FROM, Mark, NO_SUBHEADING, RIGID, SORTS_FROM,
    Sort, WEAK, halves, is_residual, repairs,
};
use crate::listing::Listing;

const OFTEN: f32 = 0.5;

struct Name {
    words: Vec<u32>,
    subheading: u32,
    flags: u32,
}

#[derive(Default)]
struct Builder {
    vocabulary: Vocabulary,
    /// The six-digit codes in order, and the four-digit ones: a code's place is its number in the index.
    subheadings: Vec<u32>,
    headings: Vec<u32>,
    priors: Vec<f32>,
    names: Vec<Name>,
    /// Words that stand side by side in the names of what parcels often hold.
    pairs: Vec<[u32; 2]>,
    in_headings: Mentions,
    in_subheadings: Mentions,
}

impl Index {
    /// Names whose code is not in this nomenclature are left out.
    pub fn build(listing: &Listing, lexicon: &str) -> Self {
        let mut subheadings: Vec<u32> = listing
            .lines()
            .filter_map(|(code, _)| code.get(..6)?.parse().ok())
            .collect();
        subheadings.dedup();
        let mut headings: Vec<_> = subheadings.iter().map(|code| code / 100).collect();
        headings.dedup();
        let mut builder = Builder {
            vocabulary: Vocabulary::new(),
            subheadings,
            headings,
            priors: priors(),
            ..Builder::default()
        };
        let tags = Tags::read(&mut builder.vocabulary);
        builder.read_lexicon(lexicon);
        listing
            .lines()
            .for_each(|(code, description)| builder.read_line(code, description));

        let mut index = Self::default();
        builder.write_codes(&tags, &mut index);
        builder.add_compounds();
        index.repairs = repairs::table(&builder.vocabulary, &builder.pairs);
        builder.write_words(&mut index);
        index
    }
}

fn place(codes: &[u32], digits: Option<&str>) -> Option<u32> {
    codes
        .binary_search(&digits?.parse().ok()?)
        .ok()
        .map(|place| place as u32)
}

impl Builder {
    fn read_lexicon(&mut self, lexicon: &str) {
        let sorts = Sort::of_headings();
        let mut seen = HashMap::<_, usize>::new();
        for entry in entries(lexicon) {
            let words = self.vocabulary.phrase(entry.name);
            let mark = (Mark::from_key(entry.mark) as u32) << MARK_FROM;
            if entry.code == "none" {
                self.names.push(Name {
                    words,
                    subheading: NO_SUBHEADING,
                    flags: RIGID | mark,
                });
                continue;
            }
            let Some(subheading) = place(&self.subheadings, Some(entry.code)) else {
                continue;
            };
            if words.is_empty() {
                continue;
            }
            match seen.entry((words.clone(), subheading)) {
                Entry::Occupied(earlier) => {
                    self.names[*earlier.get()].flags |= mark;
                    continue;
                }
                Entry::Vacant(first) => first.insert(self.names.len()),
            };
            let heading = self.subheadings[subheading as usize] as usize / 100;
            let prior = self.priors[heading];
            if prior >= OFTEN {
                self.pairs.extend(words.array_windows());
            }
            let is_linked = entry
                .name
                .split(' ')
                .any(|word| matches!(word, "and" | "for" | "with"));
            for (at, &word) in words.iter().enumerate() {
                let in_names = if entry.weak {
                    0.3
                } else if at + 1 == words.len() {
                    1.0
                } else {
                    0.6
                };
                self.mention(word, entry.code, 0.0, in_names);
                self.vocabulary.words[word as usize].usage += in_names * (0.05 + prior * prior);
            }
            self.names.push(Name {
                words,
                subheading,
                flags: (u32::from(entry.weak) * (WEAK | RIGID))
                    | (u32::from(is_linked) * LINKED)
                    | u32::from(sorts[heading]) << SORTS_FROM
                    | mark,
            });
        }
    }

    fn read_line(&mut self, code: &str, description: &str) {
        let mut words = self.vocabulary.phrase(&affirmed(description));
        words.retain(|&word| {
            !self.vocabulary.words[word as usize]
                .singular
                .starts_with(|c: char| c.is_ascii_digit())
        });
        let in_text = 1.0 / (0.9 + words.len() as f32 / 20.0);
        words
            .into_iter()
            .for_each(|word| self.mention(word, code, in_text, 0.0));
    }

    fn mention(&mut self, word: u32, code: &str, in_text: f32, in_names: f32) {
        if let Some(target) = place(&self.subheadings, code.get(..6)) {
            self.in_subheadings.add(
                word,
                Mention {
                    target,
                    in_text,
                    in_names,
                },
            );
        }
        if let Some(target) = place(&self.headings, code.get(..4)) {
            let in_text = if code.len() == 4 {
                in_text
            } else {
                in_text * 0.8
            };
            self.in_headings.add(
                word,
                Mention {
                    target,
                    in_text,
                    in_names,
                },
            );
        }
    }

    /// People write "hairdryer" and "ear rings" as readily as "hair dryer" and "earrings".
    fn add_compounds(&mut self) {
        let known: HashSet<_> = self.names.iter().map(|name| name.words.clone()).collect();
        for at in 0..self.names.len() {
            let Name {
                ref words,
                subheading,
                flags,
            } = self.names[at];
            let spelling = |word: u32| self.vocabulary.words[word as usize].singular.as_str();
            let respelled = match words[..] {
                [word] if flags & WEAK == 0 => self.split(spelling(word)),
                [first, second] => {
                    let joined = [spelling(first), spelling(second)].concat();
                    let is_new = joined.len() <= 14
                        && joined.chars().all(char::is_alphabetic)
                        && self.vocabulary.find(&joined).is_none();
                    is_new.then(|| vec![self.vocabulary.number(&joined)])
                }
                _ => None,
            };
            let respelled = respelled.filter(|words| !known.contains(words));
            self.names.extend(respelled.map(|words| Name {
                words,
                subheading,
                flags: flags | RIGID,
            }));
        }
    }

    fn split(&self, word: &str) -> Option<Vec<u32>> {
        (3..word.len().saturating_sub(2)).find_map(|cut| {
            let (first, second) = word.split_at_checked(cut)?;
            Some(vec![
                self.vocabulary.find(first)?,
                self.vocabulary.find(second)?,
            ])
        })
    }

    fn write_codes(&self, tags: &Tags, index: &mut Index) {
        let mut families = vec![None; self.subheadings.len()];
        for family in tags.families() {
            let members: Vec<_> = family
                .iter()
                .filter_map(|(code, tags)| {
                    Some((self.subheadings.binary_search(code).ok()?, *tags))
                })
                .collect();
            let start = index.members.count();
            for &(member, tags) in &members {
                let [low, high] = halves(tags);
                index.members.push([member as u32, low, high]);
                families[member].get_or_insert((start, start + members.len() as u32));
            }
        }
        let mut names = vec![0.0_f32; self.subheadings.len()];
        self.names
            .iter()
            .filter(|name| name.subheading != NO_SUBHEADING)
            .for_each(|name| names[name.subheading as usize] += 1.0);
        for (at, &code) in self.subheadings.iter().enumerate() {
            if at == 0 || self.subheadings[at - 1] / 100 != code / 100 {
                let prior = (self.priors[code as usize / 100] * 100.0).round() as u32;
                let chapter = code / 10_000;
                index
                    .headings
                    .push([(at as u32) << 16 | chapter << 8 | prior]);
            }
            let heading = index.headings.count() - 1;
            let breadth = (names[at] + f32::from(is_residual(code))).ln_1p();
            let (family, family_end) = families[at].unwrap_or_default();
            index.subheadings.push([
                code,
                heading << 16 | (breadth * 1000.0) as u32,
                family << 16 | family_end,
            ]);
        }
        index.headings.push([(self.subheadings.len() as u32) << 16]);
    }

    /// Each name is filed under the word that the fewest names use, so that a search looks at few.
    fn names_by_rarest_word(&mut self) -> Vec<Vec<(u32, Name)>> {
        let mut uses = vec![0_u32; self.vocabulary.words.len()];
        self.names
            .iter()
            .flat_map(|name| &name.words)
            .for_each(|&word| uses[word as usize] += 1);
        let mut filed: Vec<Vec<_>> = uses.iter().map(|_| Vec::new()).collect();
        for name in self.names.drain(..) {
            let mut words = name.words.clone();
            words.sort_by_key(|&word| uses[word as usize]);
            filed[words[0] as usize].push((*words.get(1).unwrap_or(&words[0]), name));
        }
        filed
    }

    fn write_words(mut self, index: &mut Index) {
        self.in_headings.share_among_relatives(&self.vocabulary);
        self.in_subheadings.share_among_relatives(&self.vocabulary);
        let all = self.headings.len() as f32 + 1.0;
        for (at, filed) in self.names_by_rarest_word().into_iter().enumerate() {
            let start = write_names(&filed, &mut index.lists);
            let chapter_of = |heading| (self.headings[heading as usize] / 100) as u8;
            let [first, second] = halves(self.in_headings.chapters(at, chapter_of));
            let (headings, spread) = self.in_headings.take(at, HEADINGS_A_WORD);
            let (subheadings, _) = self.in_subheadings.take(at, usize::MAX);
            let rarity = (all / spread.max(1.0)).ln() / all.ln();
            let word = &self.vocabulary.words[at];
            let [low, high] = halves(word.tags);
            index.words.push([
                start,
                (subheadings.len() << 16 | filed.len()) as u32,
                word.role as u32 | word.cues << CUES_FROM,
                ((rarity * 65_535.0) as u32) << 16 | headings.len() as u32,
                low,
                high,
                first,
                second,
            ]);
            index.lists.extend(headings);
            index.lists.extend(subheadings);
        }
        index.spellings = self.vocabulary.spellings();
    }
}

/// Writes the names' words and then the names, and says where the names start.
fn write_names(filed: &[(u32, Name)], lists: &mut Table<1>) -> u32 {
    let mut rows = Vec::new();
    for (witness, name) in filed {
        let shape = name.words.len() as u32 | name.flags;
        rows.push([*witness, name.subheading, lists.count(), shape]);
        lists.extend(name.words.iter().copied());
    }
    let start = lists.count();
    lists.extend(rows.into_flattened());
    start
}
