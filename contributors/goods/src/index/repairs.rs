//! Guesses the word that was cut off, written without its vowels or mistyped.

use std::collections::HashSet;

use super::table::Table;
use super::vocabulary::{Vocabulary, plural};
use super::{Index, Role};
use crate::words::{Token, hash, letters, skeleton};

/// A word cut shorter than this could be anything, unless the word before it narrows the choice.
const SHORTEST: usize = 3;
/// With this many consonants in common, a word is taken as mistyped whatever its vowels.
const TELLING_CONSONANTS: usize = 5;
/// An entry holds a word, and above it a bit for each vowel that the word has.
const WORD_BITS: u32 = 24;

impl Index {
    /// What the token should be read as, if not as it stands. `before` is the word just before it.
    pub fn repair(
        &self,
        token: &Token,
        is_known: bool,
        before: Option<u32>,
        is_cut: bool,
    ) -> Option<u32> {
        if token.is_number() || is_known && !is_cut {
            return None;
        }
        let length = token.text.len();
        let in_context = before
            .filter(|_| length > 1)
            .and_then(|before| self.repairs.get(after(before, token.hash)));
        if in_context.is_some() || is_known || length < SHORTEST {
            return in_context;
        }
        let completed = (is_cut || length > SHORTEST)
            .then(|| self.repairs.get(token.hash))
            .flatten();
        completed.or_else(|| {
            let entry = self.repairs.get(skeleton(token.text))?;
            let (typed, count) = vowels(token.text);
            let only_dropped =
                typed & !(entry >> WORD_BITS) == 0 && (count == 0 || length - count >= 4);
            (only_dropped || length - count >= TELLING_CONSONANTS)
                .then_some(entry % (1 << WORD_BITS))
        })
    }
}

/// Where several words would fit, the one that parcels' descriptions use most is kept.
pub fn table(vocabulary: &Vocabulary, pairs: &[[u32; 2]]) -> Table<2> {
    let usage = |word: u32| {
        let entry = &vocabulary.words[word as usize];
        entry.usage
            + if entry.tags != 0 || entry.role != Role::Plain {
                2.0
            } else {
                0.0
            }
    };
    let mut used: Vec<_> = vocabulary
        .spellings
        .iter()
        .filter(|(spelling, _)| spelling.len() > SHORTEST && spelling.is_ascii())
        .collect();
    used.sort_by(|a, b| usage(b.1).total_cmp(&usage(a.1)));
    let mut repairs = Vec::new();
    for (spelling, word) in used {
        let entry = word | vowels(spelling).0 << WORD_BITS;
        repairs.push((skeleton(spelling), entry));
        if usage(*word) > 0.0 {
            repairs.extend(plural(spelling).map(|plural| (skeleton(&plural), entry)));
            repairs.extend((SHORTEST..spelling.len()).map(|end| (hash(&spelling[..end]), *word)));
        }
    }
    let mut pairs = pairs.to_vec();
    pairs.sort_by(|a, b| usage(b[1]).total_cmp(&usage(a[1])));
    let whole: HashSet<_> = pairs
        .iter()
        .map(|&[before, word]| after(before, hash(&vocabulary.words[word as usize].singular)))
        .collect();
    for [before, word] in pairs {
        let spelling = &vocabulary.words[word as usize].singular;
        let beginnings =
            (2..spelling.len()).filter_map(|end| Some(after(before, hash(spelling.get(..end)?))));
        // "Dog bed" is whole, and no beginning of "dog bedding".
        repairs.extend(
            beginnings
                .filter(|beginning| !whole.contains(beginning))
                .map(|beginning| (beginning, word)),
        );
    }
    Table::hashed(&repairs)
}

fn after(before: u32, beginning: u64) -> u64 {
    beginning ^ (u64::from(before) + 1).wrapping_mul(0x2545_f491_4f6c_dd1d)
}

/// Which vowels a word has after its first letter, and how many.
fn vowels(word: &str) -> (u32, usize) {
    let places = letters(word)
        .skip(1)
        .filter_map(|letter| "aeiou".find(letter));
    places.fold((0, 0), |(bits, count), place| {
        (bits | 1 << place, count + 1)
    })
}
