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
        // With no branch, since none could be predicted.
        self.subheading.is_some() & !self.weak & !self.hidden & (self.gaps == 0)
    }

    /// "T-shirt" hides "shirt", and also the "men's shirt" scattered through "men's cotton t-shirt".
    pub fn hides(&self, other: &Self) -> bool {
        let taken = if other.gaps > 0 {
            1 << other.head
        } else {
            other.terms
        };
        let has_more = self.terms & !other.terms != 0;
        (self.gaps == 0) & has_more & (self.terms & taken == taken)
    }
}

pub fn find(index: &Index, reading: &Reading, matches: &mut Matches) {
    for (at, term) in reading.terms.iter().enumerate() {
        for name in index.names(&term.word, |word| reading.places.may_have(word)) {
            if matches.len() < MOST
                && let Some(found) = locate(index, &name, reading, at)
            {
                matches.push(found);
            }
        }
    }
    let is_whole = |name: &&Match| name.gaps == 0 && !name.is_one_word();
    let wholes: SmallVec<[Match; 16]> = matches.iter().filter(is_whole).copied().collect();
    let wholes = &wholes[..];
    for name in matches {
        name.hidden = wholes.iter().any(|whole| whole.hides(name));
    }
}

/// Takes each of the name's words where it stands nearest to the term `anchor`.
fn locate(index: &Index, name: &Name, reading: &Reading, anchor: usize) -> Option<Match> {
    let terms = &reading.terms[..];
    let words = index.words_of(name);
    let offset = words.clone().position(|word| word == terms[anchor].id)?;
    let mut covered = 0_u64;
    let mut head = 0;
    let mut in_order = true;
    let mut only_materials = true;
    for (word, wanted) in words.zip(anchor as isize - offset as isize..) {
        let free = reading.terms_for(word).filter(|at| covered >> at & 1 == 0);
        let at = free.min_by_key(|&at| wanted.abs_diff(at as isize))?;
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
    // A "faux leather jacket" is no leather jacket.
    let is_misread = straddles || is_bent || is_turned || first.is_imitation;
    (!is_misread).then_some(Match {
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
