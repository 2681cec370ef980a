//! Reduces the ways to spell a name to one key.

use waybill_schemas::accents::plain;

/// The hash of a name without its case, accents, spaces and punctuation.
pub(crate) type Key = u64;

const EMPTY: Key = 0xcbf2_9ce4_8422_2325;

const ARTICLES: [&str; 14] = [
    "el", "la", "las", "los", "les", "els", "l'", "a", "o", "as", "os", "es", "sa", "ses",
];

/// Words that are as often shortened as not in the names of towns.
const SHORTENED: [(Key, &str); 6] = [
    (ascii_key("saint"), "st"),
    (ascii_key("sankt"), "st"),
    (ascii_key("sint"), "st"),
    (ascii_key("sainte"), "ste"),
    (ascii_key("mount"), "mt"),
    (ascii_key("fort"), "ft"),
];

/// By ASCII byte: the letter in lower case, the digit, or else a space.
const FOLDED: [u8; 128] = {
    let mut folded = [b' '; 128];
    let mut byte = 0_u8;
    while byte < 128 {
        if byte.is_ascii_alphanumeric() {
            folded[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    folded
};

const fn mix(key: Key, letter: u32) -> Key {
    (key ^ letter as Key).wrapping_mul(0x0100_0000_01b3)
}

const fn ascii_key(word: &str) -> Key {
    let mut key = EMPTY;
    let mut at = 0;
    while at < word.len() {
        key = mix(key, word.as_bytes()[at] as u32);
        at += 1;
    }
    key
}

/// A checksum of stored bytes that is the same on every machine and in every release.
pub(crate) fn checksum(bytes: &[u8]) -> u64 {
    bytes.iter().fold(EMPTY, |key, &byte| mix(key, byte.into()))
}

/// Hands on each character in plain lower case, and a space for anything but a letter or digit.
#[inline(always)]
pub(crate) fn fold(text: &str, mut each: impl FnMut(char)) {
    let ascii = |byte: u8| char::from(FOLDED[usize::from(byte % 128)]);
    if text.is_ascii() {
        for &byte in text.as_bytes() {
            each(ascii(byte));
        }
        return;
    }
    for letter in text.chars() {
        if letter.is_ascii() {
            each(ascii(letter as u8));
        } else if let Some(plain) = plain(letter) {
            plain.bytes().for_each(|byte| each(ascii(byte)));
        } else if letter.is_alphanumeric() {
            letter.to_lowercase().for_each(&mut each);
        } else {
            each(' ');
        }
    }
}

/// The key of a word as it is spelt: `P.O.` is `po`.
pub(crate) fn word_key(word: &str) -> Key {
    let mut key = EMPTY;
    fold(word, |letter| {
        if letter != ' ' {
            key = mix(key, letter.into());
        }
    });
    key
}

/// The key of a place's name: `Muenchen` is `München`, `St. Louis` is `Saint Louis`, `Palmas (Las)` is `Las Palmas`.
pub(crate) fn name_key(name: &str) -> Key {
    let mut hasher = NameHasher {
        key: EMPTY,
        before_word: EMPTY,
        word: EMPTY,
        last: ' ',
    };
    let mut add = |part| {
        fold(part, |letter| hasher.push(letter));
        hasher.push(' ');
    };
    match split_article(name) {
        Some((article, rest)) => [article, rest].into_iter().for_each(add),
        None => add(name),
    }
    hasher.key
}

/// Registers put the article last, as in `Coruña (A)` and `Ejido, El`.
pub(crate) fn split_article(name: &str) -> Option<(&str, &str)> {
    let tail = name.len().saturating_sub(5);
    let at = tail
        + name.as_bytes()[tail..]
            .iter()
            .rposition(|byte| matches!(byte, b'(' | b','))?;
    let article = name[at + 1..].trim_matches([' ', ')']);
    let known = ARTICLES
        .iter()
        .any(|known| known.eq_ignore_ascii_case(article));
    known.then(|| (article, name[..at].trim_end()))
}

struct NameHasher {
    key: Key,
    before_word: Key,
    word: Key,
    last: char,
}

impl NameHasher {
    #[inline(always)]
    fn push(&mut self, letter: char) {
        if letter == ' ' {
            if let Some((_, short)) = SHORTENED.iter().find(|(long, _)| *long == self.word) {
                self.key = short
                    .chars()
                    .fold(self.before_word, |key, letter| mix(key, letter.into()));
            }
            (self.before_word, self.word) = (self.key, EMPTY);
        } else {
            self.word = mix(self.word, letter.into());
            if !(letter == 'e' && matches!(self.last, 'a' | 'o' | 'u')) {
                self.key = mix(self.key, letter.into());
            }
        }
        self.last = letter;
    }
}
