//! Picks the words of a description that are worth searching for, and weighs them.

use smallvec::SmallVec;

use super::best::Best;
use super::weights::Search;
use crate::index::{Role, Word};
use crate::matches::Match;
use crate::reading::{Clause, Reading, Term};

/// Only the weightiest words are searched for, which bounds the cost of a long title.
const MOST: usize = 5;
/// What an unknown word adds to all that a description says.
const UNKNOWN_WORD: f32 = 0.5;

pub struct Clue<'a> {
    pub word: &'a Word,
    pub weight: f32,
    /// Its part in all that the description says, from 0 to 1.
    pub share: f32,
    /// A material, which only chooses among the subheadings of the article's heading.
    pub describes: bool,
}

pub struct Clues<'a> {
    pub clues: SmallVec<[Clue<'a>; MOST]>,
    /// The term that says what the thing is, if the description is a plain phrase.
    pub head: Option<usize>,
    /// How far it reads like a shop's line, with sizes, colours and makers, from 0 to 1.
    pub retail: f32,
    /// All that it says: the sum of its words' rarities.
    pub substance: f32,
}

impl<'a> Clues<'a> {
    pub fn new(reading: &'a Reading, names: &[Match], describing: u64, weights: &Search) -> Self {
        let terms = &reading.terms[..];
        let firm = || names.iter().filter(|name| name.is_firm());
        let named = firm()
            .filter(|name| name.terms.count_ones() > 1)
            .fold(0, |all, name| all | name.terms);
        // "Rum" in "rum cake".
        let starts = firm()
            .map(|name| name.terms.trailing_zeros() as usize)
            .filter(|&at| {
                at > 0
                    && terms[at - 1].phrase == terms[at].phrase
                    && terms[at].clause == Clause::Main
            });
        let before_name = starts.fold(0, |all, at| all | 1 << (at - 1)) & !named;
        let mut weightiest = Best::<(usize, f32), MOST>::default();
        let mut trimmings = reading.unknown + reading.numbers;
        let mut substance = UNKNOWN_WORD * f32::from(reading.unknown) + f32::EPSILON;
        for (at, term) in terms.iter().enumerate() {
            trimmings += u8::from(term.repaired || term.word.role == Role::Filler);
            let describes = describing >> at & 1 == 1;
            if !is_clue(term, describes) {
                continue;
            }
            let said =
                term.word.rarity * share_if(before_name >> at & 1 == 1, weights.word_before_name);
            let weight =
                said * trust(term, weights) * share_if(named >> at & 1 == 1, weights.word_in_name);
            let said = if describes { 0.0 } else { said };
            substance += said;
            weightiest.offer(weight, || (at, said));
        }
        let scale = (substance + 0.3).powf(-weights.length);
        let clues = weightiest.iter().map(|(weight, &(at, said))| Clue {
            word: &terms[at].word,
            weight: weight * scale,
            share: said / substance,
            describes: describing >> at & 1 == 1,
        });
        let trimmings = f32::from(trimmings);
        Self {
            clues: clues.collect(),
            head: head(terms, describing),
            retail: trimmings / (trimmings + 1.0),
            substance,
        }
    }
}

fn is_clue(term: &Term, describes: bool) -> bool {
    let is_tagged = term.word.tags != 0;
    // "Not knitted" and "with cotton bag" say nothing of the goods' own make.
    let is_own = term.clause != Clause::Extra || !is_tagged;
    let is_telling = term.is_telling() || term.word.role == Role::Vague;
    is_own && is_telling && !term.is_repeat && (is_tagged || !describes)
}

/// The last noun of the first phrase: "machine" in "nut shelling machine, electric".
fn head(terms: &[Term], describing: u64) -> Option<usize> {
    let phrase = terms
        .iter()
        .take_while(|term| term.phrase == terms[0].phrase && term.clause == Clause::Main)
        .count();
    terms[..phrase]
        .iter()
        .enumerate()
        .rfind(|(at, term)| term.is_noun() && describing >> at & 1 == 0)
        .map(|(at, _)| at)
}

pub fn share_if(applies: bool, share: f32) -> f32 {
    if applies { share } else { 1.0 }
}

pub fn trust(term: &Term, weights: &Search) -> f32 {
    share_if(term.clause != Clause::Main, weights.aside) * share_if(term.repaired, weights.repaired)
        / (1.0 + weights.per_place * f32::from(term.place))
}
