//! Reads a description as the index's words, repairing damaged ones and noting which clause each is in.

use smallvec::SmallVec;

use crate::foreign::Languages;
use crate::index::{
    CLOTH_OR_LEATHER, Cue, Index, MAN_MADE, MATERIAL, NATURAL, PORTION, Role, SEX, Word,
};
use crate::places::Places;
use crate::words::{Gap, LONGEST, Token, tokens};

/// Carriers' description fields are 20 characters or more, so a shorter text was not cut off.
const SHORTEST_FIELD: usize = 20;
/// Whoever wrote more than this had no need to shorten words, so its unknown ones are makers and models.
/// Nor does its language show only in a compound.
const LONGEST_FIELD: usize = 80;
/// Another language does not share this many telling words with English by chance.
const ENGLISH_WORDS: usize = 8;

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
    /// Terms with no "and" or "with" between them share a group.
    pub group: u8,
    /// Terms with no dash, slash or bracket between them share a part.
    pub part: u8,
    /// After "without" or "not".
    pub denied: bool,
    /// After "in", in its phrase: "matches in a *jar*".
    pub after_in: bool,
    /// Its place among the words, unknown ones included.
    pub place: u8,
    pub repaired: bool,
    pub is_number: bool,
    /// An earlier term is the same word.
    pub is_repeat: bool,
    /// "Faux *leather*".
    pub is_imitation: bool,
}

impl Term {
    pub fn has(&self, cue: Cue) -> bool {
        self.word.cues >> cue as u32 & 1 == 1
    }

    pub fn is_cloth_or_leather(&self) -> bool {
        self.word.tags & CLOTH_OR_LEATHER != 0
    }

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
    /// A bit for the place of each of them.
    pub unknown_places: u128,
    pub numbers: u8,
    pub places: Places,
    pub languages: Languages,
}

/// Where in a description the next word stands.
struct Position {
    clause: Clause,
    phrase: u8,
    group: u8,
    part: u8,
    place: u8,
    denied: bool,
    after_of: bool,
    after_in: bool,
}

impl Position {
    fn cross(&mut self, gap: Gap) {
        if gap != Gap::Space {
            self.clause = Clause::Main;
            self.denied = false;
            self.after_in = false;
            self.phrase += 1;
        }
        self.group += u8::from(gap == Gap::And);
        self.part += u8::from(gap == Gap::Break);
        // "Wine & glasses" are no wine glasses.
        self.place += u8::from(gap == Gap::And);
    }

    fn pass_grammar(&mut self, word: &Word, is_first: bool) {
        match word.role {
            Role::Purpose if !is_first => self.clause = Clause::Purpose,
            Role::Extra if !is_first => self.clause = Clause::Extra,
            _ => {}
        }
        if word.role == Role::Extra {
            self.denied = word.cues >> Cue::Denial as u32 & 1 == 1;
        }
        self.phrase += u8::from(matches!(
            word.role,
            Role::Pause | Role::Purpose | Role::Extra
        ));
        self.group += u8::from(matches!(word.role, Role::Pause | Role::Extra));
        self.place += u8::from(word.role == Role::Pause);
        self.after_in |= word.cues >> Cue::Inside as u32 & 1 == 1;
        self.after_of |= word.role == Role::Of;
    }
}

impl Reading {
    pub fn read(&mut self, index: &Index, text: &str, repairing: bool) {
        let mut at = Position {
            clause: Clause::Main,
            phrase: 0,
            group: 0,
            part: 0,
            place: 0,
            denied: false,
            after_of: false,
            after_in: false,
        };
        let is_short = text.len() <= LONGEST_FIELD;
        let repairing = repairing && is_short;
        let mut spelt = SmallVec::new();
        look_up(index, text, &mut spelt);
        for Spelt { token, known } in &spelt {
            let may_be_foreign = known.is_none() && !token.is_number() || !token.text.is_ascii();
            let is_foreign = may_be_foreign && self.languages.notice(token, is_short);
            let before = self.terms.last().filter(|term| term.place == at.place);
            let before = before.map(|term| term.id);
            let repaired = (repairing && !is_foreign)
                .then(|| index.repair(token, known.is_some(), before, is_cut(token, text)))
                .flatten();
            let found = repaired
                .map(|id| (id, index.word(id)))
                .or_else(|| known.clone());
            self.numbers += u8::from(token.is_number());
            if self.opens_with_likeness() {
                at.clause = Clause::Purpose;
            }
            at.cross(token.gap);
            if let Some((_, word)) = &found {
                if word.role.is_grammar() {
                    if word.role != Role::Of {
                        self.languages.notice(token, false);
                    }
                    at.pass_grammar(word, self.terms.is_empty());
                    continue;
                }
                if word.role == Role::Finish
                    && let Some(last) = self.terms.last_mut()
                {
                    last.word.tags &= !MATERIAL;
                }
            }
            // "A box of wine" holds wine, but "boxes of wood" are boxes.
            let is_material = found
                .as_ref()
                .is_some_and(|(_, word)| word.tags & MATERIAL != 0);
            if std::mem::take(&mut at.after_of) && !is_material {
                self.drop_packaging(at.place);
            }
            at.place += 1;
            match found {
                Some((id, word)) => self.push(Term {
                    id,
                    is_repeat: false,
                    is_imitation: false,
                    word,
                    clause: at.clause,
                    phrase: at.phrase,
                    group: at.group,
                    part: at.part,
                    denied: at.denied,
                    after_in: at.after_in,
                    place: at.place,
                    repaired: repaired.is_some(),
                    is_number: token.is_number(),
                }),
                None if token.is_number() || token.text.len() < 3 => {}
                None => {
                    self.unknown += 1;
                    self.unknown_places |= 1 << at.place;
                }
            }
        }
    }

    /// Adds a term, with what the terms before it say of it.
    fn push(&mut self, mut term: Term) {
        let follows_imitation =
            |before: &Term| before.has(Cue::Imitation) && before.phrase == term.phrase;
        if term.word.tags & NATURAL != 0 && self.terms.last().is_some_and(follows_imitation) {
            term.is_imitation = true;
            term.word.tags = term.word.tags & !MATERIAL | MAN_MADE;
        }
        term.is_repeat = self.terms_for(term.id).next().is_some();
        self.places.add(term.id, self.terms.len());
        self.terms.push(term);
    }

    /// The terms that are this word.
    pub fn terms_for(&self, word: u32) -> impl Iterator<Item = usize> {
        let is_word = move |&at: &usize| self.terms.get(at).is_some_and(|term| term.id == word);
        self.places.likely(word).filter(is_word)
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.terms.iter().any(|term| term.has(cue))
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

    /// So much of it is English that a few foreign keywords, as marketplaces add them, change nothing.
    pub fn is_plainly_english(&self) -> bool {
        let is_english = |term: &&Term| term.is_telling() && !term.repaired;
        let english = self.terms.iter().filter(is_english).count();
        english >= ENGLISH_WORDS.max(2 * usize::from(self.unknown))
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

/// A word as it is written, and what the index has for that spelling.
struct Spelt<'a> {
    token: Token<'a>,
    known: Option<(u32, Word)>,
}

/// Each look-up is a likely cache miss. In a loop of their own, the processor waits for several at once.
fn look_up<'a>(index: &Index, text: &'a str, spelt: &mut SmallVec<[Spelt<'a>; LONGEST]>) {
    for token in tokens(text).take(LONGEST) {
        spelt.push(Spelt { token, known: None });
    }
    for Spelt { token, known } in spelt {
        *known = index
            .spellings
            .get(token.hash)
            .map(|id| (id, index.word(id)));
    }
}

/// Whether the text could have been cut off in this word.
fn is_cut(token: &Token, text: &str) -> bool {
    text.len() >= SHORTEST_FIELD
        && text.as_bytes().as_ptr_range().end == token.text.as_bytes().as_ptr_range().end
}
