//! Works out how strongly each word belongs to each heading or subheading.

use super::vocabulary::Vocabulary;

/// What is known of one word's use under one heading or subheading.
#[derive(Clone, Copy)]
pub struct Mention {
    pub target: u32,
    /// The best of the word's weights in the nomenclature's own text.
    pub in_text: f32,
    /// How many names use it.
    pub in_names: f32,
}

impl Mention {
    fn packed(&self) -> u32 {
        let byte = |share: f32| (share.min(1.0) * 255.0) as u32;
        self.target << 16 | byte(self.in_text) << 8 | byte(self.in_names / (self.in_names + 1.5))
    }
}

/// Every word's mentions.
#[derive(Default)]
pub struct Mentions(Vec<Vec<Mention>>);

impl Mentions {
    pub fn add(&mut self, word: u32, mention: Mention) {
        if self.0.len() <= word as usize {
            self.0.resize(word as usize + 1, Vec::new());
        }
        self.0[word as usize].push(mention);
    }

    /// Lets "printing", "printed" and "printer" stand in for each other, at a discount.
    pub fn share_among_relatives(&mut self, vocabulary: &Vocabulary) {
        self.0.resize(vocabulary.words.len(), Vec::new());
        let mut roots: Vec<_> = vocabulary
            .words
            .iter()
            .map(|word| root(&word.singular))
            .zip(0..)
            .collect();
        roots.sort_unstable();
        for relatives in roots
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|relatives| relatives.len() > 1)
        {
            let all = relatives
                .iter()
                .flat_map(|&(_, word): &(_, usize)| &self.0[word]);
            let shared: Vec<_> = all
                .map(|m| Mention {
                    in_text: m.in_text * 0.6,
                    in_names: m.in_names * 0.2,
                    ..*m
                })
                .collect();
            relatives
                .iter()
                .for_each(|&(_, word)| self.0[word].extend(&shared));
        }
    }

    /// The four chapters that use a word most, as pairs of bytes: the chapter and its share.
    pub fn chapters(&self, word: usize, chapter_of: impl Fn(u32) -> u8) -> u64 {
        let mut uses: Vec<(u8, f32)> = Vec::new();
        for mention in &self.0[word] {
            let chapter = chapter_of(mention.target);
            let weight = mention.in_text * 0.5 + mention.in_names;
            match uses.iter_mut().find(|(known, _)| *known == chapter) {
                Some((_, total)) => *total += weight,
                None => uses.push((chapter, weight)),
            }
        }
        uses.sort_by(|a, b| b.1.total_cmp(&a.1));
        // A word met once or twice says little about its chapter.
        let all = uses.iter().map(|(_, weight)| weight).sum::<f32>() + 1.0;
        let pairs = uses
            .iter()
            .take(4)
            .map(|&(chapter, weight)| u64::from(chapter) | ((weight / all * 255.0) as u64) << 8);
        pairs.fold(0, |packed, pair| packed << 16 | pair)
    }

    /// A word's `limit` strongest postings, in order of target, and how widely it is spread.
    pub fn take(&mut self, word: usize, limit: usize) -> (Vec<u32>, f32) {
        let mut mentions = std::mem::take(&mut self.0[word]);
        mentions.sort_by_key(|mention| mention.target);
        mentions.dedup_by(|later, kept| {
            let same = later.target == kept.target;
            if same {
                kept.in_text = kept.in_text.max(later.in_text);
                kept.in_names += later.in_names;
            }
            same
        });
        let spread = mentions
            .iter()
            .map(|mention| (mention.in_text + mention.in_names).min(1.0))
            .sum();
        let mut packed: Vec<_> = mentions.iter().map(Mention::packed).collect();
        packed
            .sort_by_key(|posting| std::cmp::Reverse((posting >> 8 & 0xff) + 2 * (posting & 0xff)));
        packed.truncate(limit);
        packed.sort_unstable();
        (packed, spread)
    }
}

fn root(word: &str) -> &str {
    let endings = [
        "ation", "ating", "ated", "ator", "ical", "ing", "ate", "ery", "ed", "er", "or", "ic",
        "al", "en", "e",
    ];
    endings
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|root| root.len() > 3))
        .unwrap_or(word)
}

/// A tariff line's wording without what it excludes, since "other than frozen" must not match "frozen".
pub fn affirmed(description: &str) -> String {
    let mut text = description.to_lowercase();
    for denial in [
        "whether or not ",
        "other than ",
        "excluding ",
        "except ",
        "without ",
        "not ",
    ] {
        while let Some(start) = text
            .match_indices(denial)
            .map(|(at, _)| at)
            .find(|&at| !text[..at].ends_with(char::is_alphabetic))
        {
            let stops: &[char] = if text[..start].ends_with('(') {
                &[')']
            } else {
                &[',', ';', ')']
            };
            let end = text[start..]
                .find(stops)
                .map_or(text.len(), |length| start + length);
            text.replace_range(start..end, "");
        }
    }
    text
}
