//! Finds the lexicon's names in a description, and how each stands among the others.

use smallvec::SmallVec;

use crate::index::{Index, MATERIAL, Mark, Name, Sort};
use crate::reading::{Clause, Reading, Term};

/// Bounds the work on a description that is stuffed with names.
const MOST: usize = 48;

pub type Matches = SmallVec<[Match; MOST]>;

#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub subheading: Option<u32>,
    /// A bit for each term that it covers.
    pub terms: u64,
    /// The term that is the name's last word, which in English says what the thing is.
    pub head: u8,
    /// Other words that stand among its own.
    pub gaps: u8,

    /// A brand, a word with other meanings, or a bare material.
    pub weak: bool,
    /// Part of a longer name, as "wine" is of "wine glass".
    pub hidden: bool,
    /// Each of its words names a material.
    pub only_materials: bool,
    pub mark: Mark,
    sorts: u8,
}

impl Reading {
    /// The term that says what a name is of.
    pub fn head(&self, name: &Match) -> &Term {
        &self.terms[usize::from(name.head)]
    }
}

impl Match {
    pub fn is(&self, sort: Sort) -> bool {
        self.sorts >> sort as u8 & 1 == 1
    }

    pub fn is_drink_or_food(&self) -> bool {
        self.is(Sort::Shade) || self.is(Sort::Flavoured)
    }

    pub fn is_one_word(&self) -> bool {
        self.terms.is_power_of_two()
    }

    /// Whether it could be what the description is about.
    pub fn is_firm(&self) -> bool {
        self.subheading.is_some() && !self.weak && !self.hidden && self.gaps == 0
    }

    /// "T-shirt" hides "shirt", and also the "men's shirt" scattered through "men's cotton t-shirt".
    pub fn hides(&self, other: &Self) -> bool {
        let contains = self.terms != other.terms && self.terms & other.terms == other.terms;
        let takes_head =
            other.gaps > 0 && self.terms >> other.head & 1 == 1 && self.terms & !other.terms != 0;
        self.gaps == 0 && (contains || takes_head)
    }
}

pub fn find(index: &Index, terms: &[Term], matches: &mut Matches) {
    let places = Places::of(terms);
    for (at, term) in terms.iter().enumerate() {
        for name in index.names(&term.word) {
            if places.may_have(name.witness)
                && matches.len() < MOST
                && let Some(found) = locate(index, &name, &places, at)
            {
                matches.push(found);
            }
        }
    }
    let matches = &mut matches[..];
    for at in 0..matches.len() {
        let whole = matches[at];
        if whole.gaps == 0 && !whole.is_one_word() {
            for name in matches.iter_mut() {
                name.hidden |= whole.hides(name);
            }
        }
    }
}

/// Says where a word stands, without a look at every term.
struct Places<'a> {
    terms: &'a [Term],
    /// A bit for each word's number, modulo 1,024.
    present: [u64; 16],
    /// For each word's number modulo 32, a bit for each term that has it.
    by_remainder: [u64; 32],
}

impl<'a> Places<'a> {
    fn of(terms: &'a [Term]) -> Self {
        let mut places = Self {
            terms,
            present: [0; 16],
            by_remainder: [0; 32],
        };
        for (at, term) in terms.iter().enumerate() {
            places.present[term.id as usize / 64 % 16] |= 1 << (term.id % 64);
            places.by_remainder[term.id as usize % 32] |= 1 << at;
        }
        places
    }

    fn may_have(&self, word: u32) -> bool {
        self.present[word as usize / 64 % 16] >> (word % 64) & 1 == 1
    }

    /// The term for a word that is nearest to `wanted`, of those that are not `taken`.
    fn nearest(&self, word: u32, wanted: isize, taken: u64) -> Option<usize> {
        let free = bits(self.by_remainder[word as usize % 32] & !taken);
        free.filter(|&at| self.terms[at].id == word)
            .min_by_key(|&at| wanted.abs_diff(at as isize))
    }
}

/// The places of the bits that are set, lowest first.
pub fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then_some(set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

/// Takes each of the name's words where it stands nearest to the term `anchor`.
fn locate(index: &Index, name: &Name, places: &Places, anchor: usize) -> Option<Match> {
    let terms = places.terms;
    let words = index.words_of(name);
    let offset = words.clone().position(|word| word == terms[anchor].id)?;
    let mut covered = 0_u64;
    let mut head = 0;
    let mut in_order = true;
    let mut only_materials = true;
    for (word, wanted) in words.zip(anchor as isize - offset as isize..) {
        let at = places.nearest(word, wanted, covered)?;
        in_order &= covered == 0 || at > head;
        only_materials &= terms[at].word.tags & MATERIAL != 0;
        (covered, head) = (covered | 1 << at, at);
    }
    let first = &terms[covered.trailing_zeros() as usize];
    let last = &terms[covered.ilog2() as usize];
    let between = last.place - first.place + 1 - covered.count_ones() as u8;
    // "Glasses, wine" is how an index writes one name, and "wine, glasses" is how a list writes two.
    let is_listed = in_order && first.phrase != last.phrase && !name.rigid;
    let gaps = if name.linked {
        between.saturating_sub(1)
    } else {
        between.max(u8::from(is_listed))
    };
    // "Phone with case" is no phone case.
    let straddles =
        terms[head].clause == Clause::Extra && first.clause != Clause::Extra && !name.linked;
    let is_bent = name.rigid && (gaps > 0 || !in_order);
    // "Wool socks" and "socks - wool" are no sock wool.
    let is_material = name.sorts >> Sort::Material as u8 & 1 == 1 && !only_materials;
    let is_turned = is_material
        && (first.part != last.part
            || !in_order && first.phrase == last.phrase && terms[head].word.tags & MATERIAL != 0);
    let weak = name.weak || only_materials;
    (!straddles && !is_bent && !is_turned).then_some(Match {
        subheading: name.subheading,
        terms: covered,
        head: head as u8,
        gaps,
        weak,
        hidden: false,
        only_materials,
        mark: name.mark,
        sorts: name.sorts,
    })
}
