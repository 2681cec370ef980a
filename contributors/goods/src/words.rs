//! Splits a description into words, each known by a hash that ignores case, accents and apostrophes.

use waybill_schemas::accents::plain;

/// Words after these are not read. Fewer than 64, so that a set of terms fits one number.
pub const LONGEST: usize = 40;

/// The bit that makes an ASCII letter lower case.
const LOWER_CASE: u8 = 0x20;

/// One run of letters, or one of digits.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub hash: u64,
    pub gap: Gap,
}

/// What stands between a word and the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Space,
    Comma,
    /// `&` or `+`.
    And,
    /// What shops put before a variant: a dash, a slash, a bracket.
    Break,
}

impl Token<'_> {
    pub fn is_number(&self) -> bool {
        self.text.as_bytes()[0].is_ascii_digit()
    }

    /// The word without a French or Italian article that is joined to it: "alcool" for "d'alcool".
    pub fn after_elision(&self) -> Self {
        if self.text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return *self;
        }
        match self.text.split_once(is_apostrophe) {
            Some((article, word)) if article.ends_with(['l', 'L', 'd', 'D']) && word.len() > 2 => {
                Self {
                    text: word,
                    hash: hash(word),
                    gap: self.gap,
                }
            }
            _ => *self,
        }
    }
}

pub fn tokens(text: &str) -> Tokens<'_> {
    Tokens { rest: text }
}

pub struct Tokens<'a> {
    rest: &'a str,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let start = match self.rest.as_bytes() {
            [b' ', next, ..] if next.is_ascii_alphanumeric() => 1,
            _ => self.rest.find(char::is_alphanumeric)?,
        };
        let (before, rest) = self.rest.split_at(start);
        let is_number = rest.as_bytes()[0].is_ascii_digit();
        // Most words are all ASCII letters, which need no decoding.
        let (mut hash, mut end) = (SEED, 0);
        for byte in rest.bytes().take_while(u8::is_ascii_alphabetic) {
            hash = extend(hash, char::from(byte | LOWER_CASE));
            end += 1;
        }
        for letter in rest[end..].chars() {
            if letter.is_ascii_alphanumeric() && letter.is_ascii_digit() == is_number {
                hash = extend(hash, letter.to_ascii_lowercase());
            } else if !letter.is_ascii()
                && !is_number
                && (letter.is_alphanumeric() || plain(letter) == Some(""))
            {
                hash = fold(letter).fold(hash, extend);
            } else if !is_apostrophe(letter) {
                break;
            }
            end += letter.len_utf8();
        }
        self.rest = &rest[end..];
        Some(Token {
            text: &rest[..end],
            hash,
            gap: gap(before),
        })
    }
}

/// A hyphen joins ("t-shirt") unless it stands apart ("mug - blue").
fn gap(between: &str) -> Gap {
    if matches!(between, "" | " " | "-") {
        return Gap::Space;
    }
    let gaps = between.chars().map(|mark| match mark {
        ',' | ';' => Gap::Comma,
        '&' | '+' => Gap::And,
        '-' | '–' | '—' | ':' | '/' | '|' | '(' | ')' | '[' | ']' | '•' | '·' | '\n' => {
            Gap::Break
        }
        _ => Gap::Space,
    });
    gaps.max().unwrap_or(Gap::Space)
}

fn is_apostrophe(letter: char) -> bool {
    matches!(letter, '\'' | '’' | '`' | '´')
}

/// The letters of a word as they are hashed.
pub fn letters(word: &str) -> impl Iterator<Item = char> {
    word.chars()
        .filter(|&letter| !is_apostrophe(letter))
        .flat_map(fold)
}

fn fold(letter: char) -> impl Iterator<Item = char> {
    let plain = plain(letter);
    let own = plain
        .is_none()
        .then(|| narrow(letter).to_lowercase().next());
    let plain = plain.unwrap_or_default().chars();
    plain
        .map(|letter| letter.to_ascii_lowercase())
        .chain(own.flatten())
}

/// East Asian keyboards type ASCII's characters at full width.
pub fn narrow(letter: char) -> char {
    match letter {
        '！'..='～' => char::from((u32::from(letter) - 0xfee0) as u8),
        _ => letter,
    }
}

// FNV-1a, because the index is hashed by the build script and must read the same on any target.
const SEED: u64 = 0xcbf2_9ce4_8422_2325;

fn extend(hash: u64, letter: char) -> u64 {
    (hash ^ u64::from(letter)).wrapping_mul(0x0100_0000_01b3)
}

pub fn hash(word: &str) -> u64 {
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        let letters = word.bytes().map(|byte| byte.to_ascii_lowercase().into());
        return letters.fold(SEED, extend);
    }
    letters(word).fold(SEED, extend)
}

/// Whether two words of the text, side by side, are one of these pairs.
pub fn has_pair(text: &str, pairs: &[[&str; 2]]) -> bool {
    let mut previous = "";
    tokens(text).any(|token| {
        let before = std::mem::replace(&mut previous, token.text);
        pairs.iter().any(|[first, second]| {
            first.eq_ignore_ascii_case(before) && second.eq_ignore_ascii_case(token.text)
        })
    })
}

/// The hash of what is left when a clerk drops vowels and doubled letters: "nckls" for "necklass".
pub fn skeleton(word: &str) -> u64 {
    let mut previous = None;
    let kept = letters(word).filter(|&letter| {
        let before = previous.replace(letter);
        before.is_none() || (before != Some(letter) && !is_vowel(letter))
    });
    kept.fold(extend(SEED, '#'), extend)
}

fn is_vowel(letter: char) -> bool {
    matches!(letter, 'a' | 'e' | 'i' | 'o' | 'u')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_apostrophes_do_not_count() {
        let hashes = |text| tokens(text).map(|token| token.hash).collect::<Vec<_>>();
        assert_eq!(
            hashes("MEN’S Café Cafe\u{301} Weiß T-Shirt 2pcs"),
            hashes("mens cafe cafe weiss t shirt 2 pcs")
        );
    }

    #[test]
    fn only_a_hyphen_that_stands_apart_is_a_pause() {
        let pauses: Vec<_> = tokens("t-shirt - blue, large")
            .map(|token| token.gap)
            .collect();
        assert_eq!(pauses, [Gap::Space, Gap::Space, Gap::Break, Gap::Comma]);
    }
}
