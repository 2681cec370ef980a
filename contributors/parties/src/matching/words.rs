//! Cuts a name into the words that count, each spelt so that transliterations of it come out alike.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use smallvec::SmallVec;
use waybill_schemas::{Text, accents};

/// Words past this many are not compared.
const MOST_WORDS: usize = 24;
/// Of an ignored word that may be written as one with the next: `Al-`, `De`.
const LONGEST_ARTICLE: usize = 3;

/// By first word: the rest of each phrase, longest first.
static IGNORED: LazyLock<HashMap<Text, Vec<Vec<Text>>>> = LazyLock::new(|| {
    let lines = include_str!("../../data/ignored.txt").lines();
    let phrases = lines
        .filter(|line| !line.starts_with('#'))
        .flat_map(|line| line.split(','));
    let mut by_first = HashMap::<_, Vec<Vec<Text>>>::default();
    for phrase in phrases.map(words_of) {
        if let Some((first, rest)) = phrase.split_first() {
            by_first.entry(first.clone()).or_default().push(rest.into());
        }
    }
    for rests in by_first.values_mut() {
        rests.sort_by_key(|rest| std::cmp::Reverse(rest.len()));
    }
    by_first
});

type Words = SmallVec<[Text; 6]>;

pub struct Counted {
    pub word: Text,
    pub article: Option<Text>,
}

/// Without legal forms, titles and articles.
pub fn words_that_count(name: &str) -> SmallVec<[Counted; 5]> {
    let all = words_of(name);
    let mut words = SmallVec::new();
    let mut rest = &all[..];
    let mut article = None;
    while let Some((word, after)) = rest.split_first()
        && words.len() < MOST_WORDS
    {
        let mut phrases = IGNORED.get(word).into_iter().flatten();
        let ignored = phrases.find(|phrase| after.starts_with(phrase));
        rest = &after[ignored.map_or(0, Vec::len)..];
        match ignored {
            Some(_) => article = (word.len() <= LONGEST_ARTICLE).then(|| word.clone()),
            None => words.push(Counted {
                word: word.clone(),
                article: article.take(),
            }),
        }
    }
    words
}

/// In lower-case ASCII. An apostrophe parts nothing, and neither do the dots of `S.A.`.
pub fn words_of(name: &str) -> Words {
    let mut words = Words::new();
    let mut word = Text::default();
    // The letters since the word's last dot, or its start.
    let mut run = 0;
    let mut after_dot = false;
    let mut take = |byte: u8| match byte {
        b'\'' | b'`' => {}
        b'.' if run == 1 => {
            run = 0;
            after_dot = true;
        }
        _ if byte.is_ascii_alphanumeric() => {
            if after_dot && run == 1 {
                // `J.Smith` was an initial and a word after all.
                let first = word.split_off(word.len() - 1);
                words.push(std::mem::replace(&mut word, first));
                after_dot = false;
            }
            word.push(byte.to_ascii_lowercase().into());
            run += 1;
        }
        _ => {
            words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
            run = 0;
            after_dot = false;
        }
    };
    for letter in name.chars().chain([' ']) {
        match u8::try_from(letter) {
            Ok(byte) if byte.is_ascii() => take(byte),
            _ => in_ascii(letter).bytes().for_each(&mut take),
        }
    }
    words
}

fn in_ascii(letter: char) -> &'static str {
    accents::plain(letter).unwrap_or_else(|| any_ascii::any_ascii_char(letter))
}

/// One spelling for the letters that transliterations use for one sound: `Yevgeniy` and `Evgenij` are both `evgeni`.
pub fn sound(word: &str) -> Text {
    let mut sound = SmallVec::<[u8; 32]>::new();
    let mut rest = word.as_bytes();
    // `Abdul` is `Abd al`, whose article does not count. In `Abdullah` that `l` is the next word's.
    if let [
        b'a',
        b'b',
        b'd',
        b'a' | b'e' | b'o' | b'u',
        b'l',
        after @ ..,
    ] = rest
        && !matches!(after, b"a" | b"ah")
    {
        sound.extend_from_slice(b"abd");
        rest = after;
    }
    while !rest.is_empty() {
        let (spelt, length): (&[u8], _) = match rest {
            [b's', b'h', b'c', b'h', ..] | [b't', b's', b'c', b'h', ..] => (b"x", 4),
            [b's' | b't', b'c', b'h', ..] => (b"x", 3),
            [b's' | b'c', b'h', ..] => (b"x", 2),
            [b'd', b'z', b'h', ..] => (b"j", 3),
            [b'z', b'h', ..] | [b'd', b'j', ..] => (b"j", 2),
            [b'k', b'h', ..] => (b"h", 2),
            [b'p', b'h', ..] => (b"f", 2),
            [b'g' | b't' | b'd', b'h', ..] => (&rest[..1], 2),
            [b't', b's' | b'z', ..] => (b"s", 2),
            [b'c', b'e' | b'i' | b'y', ..] => (b"s", 1),
            [b'c' | b'q', ..] => (b"k", 1),
            [b'x', ..] => (b"ks", 1),
            [b'w', ..] => (b"v", 1),
            [b'z', ..] => (b"s", 1),
            [b'f', b'f'] => (b"v", 2),
            [b'o', b'u' | b'o', ..] => (b"u", 2),
            [b'e', b'e', ..] => (b"i", 2),
            [b'y' | b'i' | b'j', b'e', ..] => (b"e", 2),
            [b'j', ..] if sound.is_empty() => (b"j", 1),
            [b'y' | b'j', ..] => (b"i", 1),
            [b'a' | b'e' | b'i', b'h'] => (&rest[..1], 2),
            _ => (&rest[..1], 1),
        };
        for &letter in spelt {
            if letter.is_ascii_digit() || sound.last() != Some(&letter) {
                sound.push(letter);
            }
        }
        rest = &rest[length..];
    }
    Text::from_utf8(sound).unwrap_or_default()
}

/// The consonants of a sound, with those that are often confused made one. Digits stay.
pub fn skeleton(sound: impl Iterator<Item = u8>) -> SmallVec<[u8; 24]> {
    let mut skeleton = SmallVec::new();
    for (at, letter) in sound.enumerate() {
        let kept = match letter {
            b'a' | b'e' | b'i' | b'o' | b'u' | b'j' if at == 0 => b'a',
            b'a' | b'e' | b'i' | b'o' | b'u' => continue,
            b'g' => b'k',
            b'x' => b's',
            b'p' => b'b',
            other => other,
        };
        if kept.is_ascii_digit() || skeleton.last() != Some(&kept) {
            skeleton.push(kept);
        }
    }
    skeleton
}

pub fn hash(of: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(of)
}

/// Letters added, dropped, changed or swapped, if there are at most `most`.
pub fn slips(a: &[u8], b: &[u8], most: usize) -> Option<usize> {
    if a.len().abs_diff(b.len()) > most {
        return None;
    }
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let a = &a[same..];
    let b = &b[same..];
    if a.is_empty() || b.is_empty() {
        return Some(a.len() + b.len());
    }
    let most = most.checked_sub(1)?;
    let is_swap = a.len() > 1 && b.len() > 1 && a[0] == b[1] && a[1] == b[0];
    let skips = [(1, 1), (1, 0), (0, 1)]
        .into_iter()
        .chain(is_swap.then_some((2, 2)));
    let rest = skips.filter_map(|(of_a, of_b)| slips(&a[of_a..], &b[of_b..], most));
    rest.min().map(|rest| rest + 1)
}
