//! Reads a description as the index's words, repairing damaged ones and noting which clause each is in.

use smallvec::SmallVec;

use crate::index::{Index, MATERIAL, PORTION, Role, SEX, Word};
use crate::words::{Token, tokens};

/// Words after these are not read. Fewer than 64, so that a set of terms fits one number.
const LONGEST: usize = 40;
/// Carriers' description fields are 20 characters or more, so a shorter text was not cut off.
const SHORTEST_FIELD: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    Main,
    /// "Case *for iPhone*", "toy *tractor*".
    Purpose,
    /// "Camera *with bag*".
    Extra,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub id: u32,
    pub word: Word,
    pub clause: Clause,
    /// Terms with no punctuation or "and" between them share a phrase.
    pub phrase: u8,
    /// Its place among the words, unknown ones included.
    pub place: u8,
    pub repaired: bool,
    pub is_number: bool,
}

impl Term {
    /// Whether it says anything about what the goods are. "Men's" only chooses within a family.
    pub fn is_telling(&self) -> bool {
        !self.is_number
            && self.word.tags & SEX == 0
            && matches!(
                self.word.role,
                Role::Plain | Role::Packaging | Role::Likeness
            )
    }

    /// Whether it could be the thing itself, and not its material, colour or packaging.
    pub fn is_noun(&self) -> bool {
        !self.is_number
            && matches!(self.word.role, Role::Plain | Role::Vague | Role::Likeness)
            && self.word.tags & !PORTION == 0
    }
}

#[derive(Debug, Default)]
pub struct Reading {
    pub terms: SmallVec<[Term; LONGEST]>,
    /// Words of three letters or more that the index does not know.
    pub unknown: u8,
    /// The place of the last of them.
    pub last_unknown: u8,
    pub numbers: u8,
}

impl Reading {
    pub fn read(&mut self, index: &Index, text: &str, repairing: bool) {
        let (mut clause, mut phrase, mut place, mut after_of) = (Clause::Main, 0, 0, false);
        for token in tokens(text).take(LONGEST) {
            let known = index.spellings.get(token.hash);
            let before = self
                .terms
                .last()
                .filter(|term| term.place == place)
                .map(|term| term.id);
            let repaired = repairing
                .then(|| index.repair(&token, known.is_some(), before, is_cut(&token, text)))
                .flatten();
            let found = repaired.or(known).map(|id| (id, index.word(id)));
            self.numbers += u8::from(token.is_number());
            let role = found.as_ref().map_or(Role::Plain, |(_, word)| word.role);
            if token.after_pause {
                clause = Clause::Main;
            } else if self.opens_with_likeness() {
                clause = Clause::Purpose;
            }
            phrase += u8::from(
                token.after_pause || matches!(role, Role::Pause | Role::Purpose | Role::Extra),
            );
            match role {
                Role::Purpose if !self.terms.is_empty() => clause = Clause::Purpose,
                Role::Extra if !self.terms.is_empty() => clause = Clause::Extra,
                Role::Finish => self
                    .terms
                    .last_mut()
                    .into_iter()
                    .for_each(|term| term.word.tags &= !MATERIAL),
                _ => {}
            }
            if role.is_grammar() {
                after_of |= role == Role::Of;
                // "Wine and glasses" are no wine glasses.
                place += u8::from(role == Role::Pause);
                continue;
            }
            // "A box of wine" holds wine, but "boxes of wood" are boxes.
            if std::mem::take(&mut after_of)
                && found
                    .as_ref()
                    .is_none_or(|(_, word)| word.tags & MATERIAL == 0)
            {
                self.drop_packaging(place);
            }
            place += 1;
            match found {
                Some((id, word)) => {
                    self.terms.push(Term {
                        id,
                        word,
                        clause,
                        phrase,
                        place,
                        repaired: repaired.is_some(),
                        is_number: token.is_number(),
                    });
                }
                None if token.is_number() || token.text.len() < 3 => {}
                None => (self.unknown, self.last_unknown) = (self.unknown + 1, place),
            }
        }
    }

    fn opens_with_likeness(&self) -> bool {
        self.terms.split_last().is_some_and(|(last, before)| {
            last.word.role == Role::Likeness && !before.iter().any(Term::is_noun)
        })
    }

    fn drop_packaging(&mut self, place: u8) {
        if self
            .terms
            .last()
            .is_some_and(|term| term.word.role == Role::Packaging && term.place == place)
        {
            self.terms.pop();
        }
    }

    /// Nothing but words that customs refuse, colours and the like.
    pub fn is_vague(&self) -> bool {
        let is_vague = |term: &Term| term.word.role == Role::Vague;
        let names_goods = |term: &Term| {
            term.is_telling() && term.word.role != Role::Packaging && term.word.tags == 0
        };
        self.unknown == 0 && self.terms.iter().any(is_vague) && !self.terms.iter().any(names_goods)
    }
}

/// Whether the text could have been cut off in this word.
fn is_cut(token: &Token, text: &str) -> bool {
    text.len() >= SHORTEST_FIELD
        && text.as_bytes().as_ptr_range().end == token.text.as_bytes().as_ptr_range().end
}
