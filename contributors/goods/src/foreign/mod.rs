//! Notices German, French, Spanish, Italian and Dutch, and puts them into rough English.
//!
//! The English is good enough to tell a bottle of wine from a wine glass, and to give a reviewer a lead.

mod glossary;
mod translate;

use glossary::{Evidence, GLOSSARY, LANGUAGES};

use waybill_schemas::accents::plain;

use crate::words::Token;

/// Shorter words are not tried as compounds.
const SHORTEST_COMPOUND: usize = 7;

const FOREIGN_ENDINGS: [&str; 16] = [
    "ung", "keit", "lich", "isch", "chen", "sbar", "tje", "tjes", "ijk", "euse", "eaux", "cion",
    "miento", "zione", "aggio", "trice",
];

/// The languages that some word of a description may be in.
#[derive(Debug, Default)]
pub struct Languages([bool; LANGUAGES.len()]);

pub struct Translation {
    pub english: String,
    /// More of the description is in the other language than in English.
    pub is_mostly_foreign: bool,
    /// Some word besides grammar was translated.
    pub has_content: bool,
    /// By how much the evidence for the language passes that for English.
    lead: i32,
}

impl Languages {
    /// Notes a word that may not be English, and says whether it is surely foreign.
    /// To try it as a compound costs a look-up for each letter.
    pub fn notice(&mut self, token: &Token, as_compound: bool) -> bool {
        let word = token.after_elision();
        let mut meanings = GLOSSARY.meanings(GLOSSARY.key(word.text, word.hash));
        let compound;
        if meanings.is_empty()
            && as_compound
            && word.text.len() >= SHORTEST_COMPOUND
            && let Some((_, head)) = GLOSSARY.split(word.text, None)
        {
            compound = [head];
            meanings = &compound;
        }
        if meanings.is_empty() && (word.hash != token.hash || looks_foreign(word.text)) {
            self.0 = [true; LANGUAGES.len()];
            return true;
        }
        for meaning in meanings {
            self.0[meaning.language] |= meaning.evidence != Evidence::None;
        }
        meanings
            .iter()
            .any(|meaning| meaning.evidence == Evidence::Full)
    }

    /// The description in English, from the language that explains most of it, if any of it is not English.
    pub fn translate(&self, description: &str) -> Option<Translation> {
        let noticed = (0..LANGUAGES.len()).filter(|&language| self.0[language]);
        let translations =
            noticed.filter_map(|language| translate::translate(description, language));
        translations.min_by_key(|translation| -translation.lead)
    }
}

/// Whether a word that no glossary has is spelt as English words are not.
fn looks_foreign(word: &str) -> bool {
    let ends_with = |ending: &&str| {
        let stem = word
            .len()
            .checked_sub(ending.len())
            .filter(|&stem| stem > 3);
        stem.is_some_and(|stem| word.as_bytes()[stem..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    let has_accent = || {
        word.chars()
            .any(|letter| letter.is_alphabetic() && plain(letter).is_some())
    };
    if word.is_ascii() {
        FOREIGN_ENDINGS.iter().any(ends_with)
    } else {
        has_accent()
    }
}
