//! Says how alike two names are.
//!
//! Words are paired in any order, and one may pair with two that lost their space. The score is the
//! weight of the pairs, against that and the weight of the words left over.

use super::name::{Name, Word};
use super::words::slips;

/// How much a word counts against a match if only the customer's name has it, and if only the listed one does.
pub const EXTRA: f32 = 0.2;
pub const LACKING: f32 = 0.3;
/// The likeness of two spellings of one sound.
const SAME_SOUND: f32 = 0.97;
/// What a slip costs if it leaves the consonants as they were, as a share of what another does.
const VOWEL_SLIP: f32 = 0.7;
const SHORTEST_WITH_A_SLIP: usize = 4;

#[derive(Default)]
struct Pairs {
    /// A bit for each word of either name that has a partner.
    ours: u32,
    theirs: u32,
    count: usize,
    /// Pairs of one word with one word.
    plain: usize,
    /// Pairs that have one skeleton.
    firm: usize,
    weight: f32,
    agreed: f32,
}

/// From 0 to 1. Ours is the customer's name, and theirs the listed one.
pub fn likeness(ours: &Name, theirs: &Name) -> f32 {
    let is_same_whole = ours
        .wholes
        .iter()
        .any(|whole| theirs.wholes.contains(whole));
    match (&ours.words[..], &theirs.words[..]) {
        ([our], [their]) if our.sound == their.sound || !is_same_whole => {
            return of_single_words(our, their);
        }
        _ if is_same_whole => return 1.0,
        _ => {}
    }
    let pairs = Pairs::of(&ours.words, &theirs.words);
    if pairs.count < 2 || pairs.plain == 0 || pairs.firm == 0 {
        return 0.0;
    }
    let is_all_ours = pairs.ours.count_ones() as usize == ours.words.len();
    if ours.is_chinese && !(is_all_ours && pairs.agreed >= pairs.weight) {
        return 0.0;
    }
    let our_rest = || left_over(&ours.words, pairs.ours);
    let their_rest = || left_over(&theirs.words, pairs.theirs);
    if our_rest().any(Word::has_digits) && their_rest().any(Word::has_digits) {
        return 0.0;
    }
    let extra = weight_of(our_rest(), their_rest);
    let lacking = weight_of(their_rest(), our_rest);
    pairs.agreed / (pairs.weight + EXTRA * extra + LACKING * lacking)
}

/// An initial of a word that is left over on the other side counts for nothing, and neither does that word.
fn weight_of<'a, Others: Iterator<Item = &'a Word>>(
    words: impl Iterator<Item = &'a Word>,
    others: impl Fn() -> Others,
) -> f32 {
    let is_abbreviated = |word: &Word| {
        others().any(|other| {
            (word.is_initial() || other.is_initial()) && word.sound[..1] == other.sound[..1]
        })
    };
    words
        .filter(|word| !is_abbreviated(word))
        .map(|word| word.weight)
        .sum()
}

fn left_over(words: &[Word], paired: u32) -> impl Iterator<Item = &Word> {
    let words = words.iter().enumerate();
    words
        .filter(move |(at, _)| paired >> at & 1 == 0)
        .map(|(_, word)| word)
}

/// One word is little to go by, so a short one must be spelt the same.
fn of_single_words(ours: &Word, theirs: &Word) -> f32 {
    match ours.sound.len().min(theirs.sound.len()) {
        _ if ours.spelling == theirs.spelling && ours.sound == theirs.sound => 1.0,
        0..6 => 0.0,
        6..8 if ours.sound != theirs.sound => 0.0,
        _ if ours.skeleton == theirs.skeleton => of_words(ours, theirs),
        _ => 0.0,
    }
}

fn of_words(ours: &Word, theirs: &Word) -> f32 {
    if ours.ends[0] != theirs.ends[0] && ours.ends[1] != theirs.ends[1] {
        return 0.0;
    }
    if ours.spelling == theirs.spelling && ours.sound == theirs.sound {
        return 1.0;
    }
    of_sounds(&ours.sound, &theirs.sound, ours.skeleton == theirs.skeleton)
}

/// By the length of the longer word. Two words are firm if they have one skeleton.
pub fn most_slips(is_firm: bool, length: usize) -> usize {
    match (is_firm, length) {
        (true, 0..SHORTEST_WITH_A_SLIP) | (false, 0..6) => 0,
        (true, SHORTEST_WITH_A_SLIP) | (false, 6..10) => 1,
        (true, 5..9) | (false, _) => 2,
        (true, _) => 3,
    }
}

/// Digits allow no slip.
fn of_sounds(ours: &str, theirs: &str, is_firm: bool) -> f32 {
    if ours == theirs {
        return SAME_SOUND;
    }
    let length = ours.len().max(theirs.len());
    let most = most_slips(is_firm, length);
    if most == 0 || length == SHORTEST_WITH_A_SLIP && ours[..1] != theirs[..1] {
        return 0.0;
    }
    let digits = |sound| str::bytes(sound).filter(u8::is_ascii_digit);
    match slips(ours.as_bytes(), theirs.as_bytes(), most) {
        Some(slips) if digits(ours).eq(digits(theirs)) => {
            1.0 - slips as f32 / length as f32 * if is_firm { VOWEL_SLIP } else { 1.0 }
        }
        _ => 0.0,
    }
}

impl Pairs {
    fn of(ours: &[Word], theirs: &[Word]) -> Self {
        let mut pairs = Self::default();
        pairs.add_words(ours, theirs, |our, their| our.sound == their.sound);
        pairs.add_joined(ours, theirs);
        pairs.add_with_articles(ours, theirs);
        pairs.swap_sides();
        pairs.add_joined(theirs, ours);
        pairs.add_with_articles(theirs, ours);
        pairs.swap_sides();
        pairs.add_words(ours, theirs, |_, _| true);
        pairs
    }

    /// Gives each of our free words the likest of their free words that `may_pair` with it.
    fn add_words(
        &mut self,
        ours: &[Word],
        theirs: &[Word],
        may_pair: impl Fn(&Word, &Word) -> bool,
    ) {
        for (at, our) in ours.iter().enumerate() {
            if self.ours >> at & 1 == 1 || our.is_initial() {
                continue;
            }
            let is_free =
                |&other: &usize| self.theirs >> other & 1 == 0 && !theirs[other].is_initial();
            let free = (0..theirs.len())
                .filter(is_free)
                .filter(|&other| may_pair(our, &theirs[other]));
            let likest = free
                .map(|other| (of_words(our, &theirs[other]), other))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((likeness, other)) = likest.filter(|(likeness, _)| *likeness > 0.0) {
                self.add(
                    1 << at,
                    1 << other,
                    our.weight.min(theirs[other].weight),
                    likeness,
                );
                self.plain += 1;
                self.firm += usize::from(our.skeleton == theirs[other].skeleton);
            }
        }
    }

    /// Pairs two of our words that stand together with one of theirs.
    fn add_joined(&mut self, ours: &[Word], theirs: &[Word]) {
        for (at, two) in ours.windows(2).enumerate() {
            for (other, their) in theirs.iter().enumerate() {
                let are_free = self.ours >> at & 0b11 == 0 && self.theirs >> other & 1 == 0;
                if are_free && two[0].with_next == Some(their.skeleton) {
                    let likeness =
                        of_sounds(&(two[0].sound.clone() + &two[1].sound), &their.sound, true);
                    if likeness > 0.0 {
                        self.add(
                            0b11 << at,
                            1 << other,
                            their.weight.min(two[0].weight + two[1].weight),
                            likeness,
                        );
                        self.firm += 1;
                    }
                }
            }
        }
    }

    /// Pairs one of our words and its article with one of theirs.
    fn add_with_articles(&mut self, ours: &[Word], theirs: &[Word]) {
        for (at, our) in ours.iter().enumerate() {
            for (other, their) in theirs.iter().enumerate() {
                let are_free = self.ours >> at & 1 == 0 && self.theirs >> other & 1 == 0;
                if are_free
                    && our.with_article == Some(their.skeleton)
                    && their.sound.ends_with(our.sound.as_str())
                {
                    self.add(1 << at, 1 << other, our.weight, SAME_SOUND);
                    self.firm += 1;
                }
            }
        }
    }

    fn add(&mut self, ours: u32, theirs: u32, weight: f32, likeness: f32) {
        self.ours |= ours;
        self.theirs |= theirs;
        self.count += 1;
        self.weight += weight;
        self.agreed += weight * likeness;
    }

    fn swap_sides(&mut self) {
        std::mem::swap(&mut self.ours, &mut self.theirs);
    }
}
