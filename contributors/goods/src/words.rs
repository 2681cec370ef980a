//! Splits a description into words, each known by a hash that ignores case, accents and apostrophes.

/// One run of letters, or one of digits.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub hash: u64,
    /// Punctuation that ends a phrase stands between this and the word before.
    pub after_pause: bool,
}

impl Token<'_> {
    pub fn is_number(&self) -> bool {
        self.text.as_bytes()[0].is_ascii_digit()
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
        let start = self.rest.find(char::is_alphanumeric)?;
        let (gap, rest) = self.rest.split_at(start);
        let is_number = rest.as_bytes()[0].is_ascii_digit();
        let (mut hash, mut end) = (SEED, rest.len());
        for (at, letter) in rest.char_indices() {
            if letter.is_alphanumeric() && letter.is_ascii_digit() == is_number {
                hash = extend(hash, fold(letter));
            } else if !is_apostrophe(letter) {
                end = at;
                break;
            }
        }
        self.rest = &rest[end..];
        Some(Token {
            text: &rest[..end],
            hash,
            after_pause: is_pause(gap),
        })
    }
}

/// A hyphen joins ("t-shirt") unless it stands apart ("mug - blue").
fn is_pause(gap: &str) -> bool {
    !matches!(gap, "" | " " | "-") && gap.bytes().any(|byte| b",;:/|()[]+&-\n".contains(&byte))
}

fn is_apostrophe(letter: char) -> bool {
    matches!(letter, '\'' | '’' | '`' | '´')
}

/// The letters of a word as they are hashed.
pub fn letters(word: &str) -> impl Iterator<Item = char> {
    word.chars()
        .filter(|&letter| !is_apostrophe(letter))
        .map(fold)
}

fn fold(letter: char) -> char {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    match narrow(letter.to_lowercase().next().unwrap_or(letter)) {
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ñ' => 'n',
        'ò'..='ö' | 'ø' => 'o',
        'ù'..='ü' => 'u',
        other => other,
    }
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
    letters(word).fold(SEED, extend)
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
            hashes("MEN’S Café T-Shirt 2pcs"),
            hashes("mens cafe t shirt 2 pcs")
        );
    }

    #[test]
    fn only_a_hyphen_that_stands_apart_is_a_pause() {
        let pauses: Vec<_> = tokens("t-shirt - blue, large")
            .map(|token| token.after_pause)
            .collect();
        assert_eq!(pauses, [false, false, true, true]);
    }
}
