//! A name, ready to be compared.

use waybill_schemas::Text;

use super::words::{Counted, hash, skeleton, sound, words_that_count};

#[derive(Debug, Clone)]
pub struct Name {
    pub words: Vec<Word>,
    /// Hashes of its sound with no spaces: as written, with what follows a comma put first, and with its articles.
    pub wholes: [u64; 3],
    /// In Chinese characters, which have one spelling in Latin letters and make very short words.
    pub is_chinese: bool,
}

#[derive(Debug, Clone)]
pub struct Word {
    pub sound: Text,
    /// A hash of its letters as written.
    pub spelling: u32,
    /// A hash of its consonants.
    pub skeleton: u32,
    /// The skeleton that it would have if the space before the next word were lost.
    pub with_next: Option<u32>,
    /// The same, for the space after its article.
    pub with_article: Option<u32>,
    /// The first and the last two letters of its skeleton. One slip leaves one of them as it was.
    pub ends: [[u8; 2]; 2],
    /// How much it tells, which depends on how rare it is on the lists.
    pub weight: f32,
}

impl Name {
    /// `None` if no word of it counts.
    pub fn new(text: &str) -> Option<Self> {
        let written = words_that_count(text);
        let mut words: Vec<_> = written.iter().map(Word::new).collect();
        for at in 1..words.len() {
            words[at - 1].with_next = Some(skeleton_hash(&words[at - 1].sound, &words[at].sound));
        }
        let from = |first: usize| {
            let in_order = written[first..].iter().chain(&written[..first]);
            whole(in_order.map(|counted| &counted.word))
        };
        let as_written = from(0);
        let surname = text
            .split_once(',')
            .map(|(surname, _)| words_that_count(surname).len());
        let turned = surname.filter(|words| *words < written.len()).map(from);
        let has_articles = written.iter().any(|counted| counted.article.is_some());
        let with_articles = written
            .iter()
            .flat_map(|counted| counted.article.iter().chain([&counted.word]));
        let with_articles = has_articles.then(|| whole(with_articles));
        (!words.is_empty()).then(|| Self {
            words,
            is_chinese: text.contains(|letter| matches!(letter, '\u{3400}'..='\u{9fff}')),
            wholes: [None, turned, with_articles].map(|whole| whole.unwrap_or(as_written)),
        })
    }
}

impl Word {
    fn new(Counted { word, article }: &Counted) -> Self {
        let sound = sound(word);
        let skeleton = skeleton(sound.bytes());
        let last = skeleton.len() - 1;
        let head = [skeleton[0], skeleton[last.min(1)]];
        let tail = [skeleton[last.saturating_sub(1)], skeleton[last]];
        Self {
            spelling: hash(word) as u32,
            skeleton: hash(&skeleton) as u32,
            with_next: None,
            with_article: article
                .as_ref()
                .map(|article| skeleton_hash(article, &sound)),
            ends: [head, tail],
            weight: 0.0,
            sound,
        }
    }

    pub fn has_digits(&self) -> bool {
        self.sound.bytes().any(|letter| letter.is_ascii_digit())
    }

    pub fn is_initial(&self) -> bool {
        self.sound.len() == 1 && !self.has_digits()
    }
}

fn skeleton_hash(first: &str, second: &str) -> u32 {
    hash(skeleton(first.bytes().chain(second.bytes()))) as u32
}

/// Too many short names sound alike, so those go by their letters.
fn whole<'a>(words: impl Iterator<Item = &'a Text>) -> u64 {
    let letters: Text = words.map(Text::as_str).collect();
    let sound = sound(&letters);
    hash(if sound.len() < 6 { letters } else { sound })
}
