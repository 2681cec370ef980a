//! The search index: flat tables that the build script fills for the built-in nomenclature.
//!
//! This folder, `words.rs` and `listing.rs` are compiled into the build script too, so they use only `std`.

mod build;
mod families;
mod postings;
mod repairs;
mod roles;
pub mod sources;
mod table;
mod vocabulary;

use std::borrow::Cow;
use std::ops::Range;

pub use roles::{Cue, Mark, Role, Sort};
use table::Table;

/// Each respect in which the tariff splits an article (material, wearer, ...) owns a band of tag bits.
pub const RESPECTS: [(&str, u64); 5] = [
    ("material", MATERIAL),
    ("wearer", 0xf << 44),
    ("make", 0xf << 48),
    ("state", 0xff << 52),
    ("portion", PORTION),
];

pub const MATERIAL: u64 = (1 << 44) - 1;
/// The materials from cashmere to fur.
pub const CLOTH_OR_LEATHER: u64 = (1 << 9) - 1;
/// Those less the synthetic and the artificial.
pub const NATURAL: u64 = CLOTH_OR_LEATHER & !(0b11 << 5);
/// Synthetic textile, or plastic.
pub const MAN_MADE: u64 = 1 << 5 | 1 << 10 | 1 << 32;
pub const WOVEN: u64 = 1 << 49;
/// The wearers but the first, which is a baby.
pub const SEX: u64 = 0xe << 44;
pub const PORTION: u64 = 0xf << 60;

#[derive(Debug, Default)]
pub struct Index {
    /// A spelling's hash to its word.
    pub spellings: Table<2>,
    /// The hash of a word's beginning or skeleton to the likeliest word.
    repairs: Table<2>,
    words: Table<8>,
    /// Each word's lists, side by side so that they share cache lines: the words of its names,
    /// its names, its postings for headings and those for subheadings.
    lists: Table<1>,
    headings: Table<1>,
    subheadings: Table<3>,
    members: Table<3>,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub role: Role,
    /// A bit for each `Cue` that it is.
    pub cues: u32,
    /// Inverse frequency over headings, from 0 to 1.
    pub rarity: f32,
    pub tags: u64,
    /// Where its names start in `Index::lists`, and how long each list is.
    start: u32,
    names: u16,
    headings: u8,
    subheadings: u16,
    /// Pairs of bytes: a chapter, and its share of the word's use.
    chapters: u64,
}

impl Word {
    fn name_cells(&self) -> Range<u32> {
        self.start..self.start + NAME_CELLS as u32 * u32::from(self.names)
    }

    fn heading_cells(&self) -> Range<u32> {
        let start = self.name_cells().end;
        start..start + u32::from(self.headings)
    }

    fn subheading_cells(&self) -> Range<u32> {
        let start = self.heading_cells().end;
        start..start + u32::from(self.subheadings)
    }

    /// Whether it may be under more headings than are listed for it.
    pub fn is_widespread(&self) -> bool {
        usize::from(self.headings) == HEADINGS_A_WORD
    }

    /// The chapters that use it most, with their shares.
    pub fn chapters(&self) -> impl Iterator<Item = (usize, f32)> + use<> {
        let bytes = self.chapters.to_le_bytes();
        [0, 2, 4, 6].into_iter().map(move |at| {
            (
                usize::from(bytes[at]),
                f32::from(bytes[at + 1]) * (1.0 / 255.0),
            )
        })
    }
}

/// An entry of the lexicon.
#[derive(Clone, Debug)]
pub struct Name {
    /// None for a phrase that only hides its words, as the colour "wine red" does.
    pub subheading: Option<u32>,
    /// A brand, or a word with other meanings.
    pub weak: bool,
    /// Its words count only side by side and in order.
    pub rigid: bool,
    /// It has an "and" or a "for" of its own.
    pub linked: bool,
    /// A bit for each `Sort` that its heading is of.
    pub sorts: u8,
    pub mark: Mark,
    words: Range<u32>,
}

/// How strongly a word belongs to a heading or subheading, from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Posting {
    pub target: u32,
    pub in_text: f32,
    pub in_lexicon: f32,
}

#[derive(Clone, Debug)]
pub struct Subheading {
    /// The six digits.
    pub code: u32,
    pub heading: u32,
    /// How much of the lexicon it holds, as a logarithm.
    pub breadth: f32,
    family: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct Heading {
    pub chapter: usize,
    pub subheadings: Range<u32>,
    /// How often parcels hold it, from 0 to 1.
    pub prior: f32,
}

const NO_SUBHEADING: u32 = u32::MAX;
const WEAK: u32 = 1 << 8;
const RIGID: u32 = 1 << 9;
const LINKED: u32 = 1 << 10;
const SORTS_FROM: u32 = 16;
const MARK_FROM: u32 = 24;
const CUES_FROM: u32 = 8;
/// A word under more headings than this keeps only its strongest, which bounds the cost of a search.
const HEADINGS_A_WORD: usize = 40;
const NAME_CELLS: usize = 4;
/// Each table starts at a multiple of this, so that no word's row lies across two cache lines.
const CACHE_LINE: usize = 64;

impl Index {
    pub fn word(&self, word: u32) -> Word {
        let [start, lengths, role, spread, low, high, first, second] = self.words.row(word);
        Word {
            role: Role::ALL[role as usize & 0xff],
            cues: role >> CUES_FROM,
            rarity: (spread >> 16) as f32 * (1.0 / 65_535.0),
            tags: join(low, high),
            chapters: join(first, second),
            start,
            names: lengths as u16,
            headings: spread as u8,
            subheadings: (lengths >> 16) as u16,
        }
    }

    /// The names whose rarest word this is, and whose second-rarest may be there too, which rules out most.
    pub fn names(&self, word: &Word, may_have: impl Fn(u32) -> bool) -> impl Iterator<Item = Name> {
        self.lists
            .wide_rows::<NAME_CELLS>(word.name_cells())
            .filter(move |&[witness, ..]| may_have(witness))
            .map(|[_, subheading, start, shape]| Name {
                subheading: (subheading != NO_SUBHEADING).then_some(subheading),
                weak: shape & WEAK != 0,
                rigid: shape & RIGID != 0,
                linked: shape & LINKED != 0,
                sorts: (shape >> SORTS_FROM) as u8,
                mark: Mark::ALL[(shape >> MARK_FROM) as usize],
                words: start..start + (shape & 0xff),
            })
    }

    pub fn words_of(&self, name: &Name) -> impl Iterator<Item = u32> + Clone {
        self.lists.rows(name.words.clone()).map(|[word]| word)
    }

    pub fn headings_with(&self, word: &Word) -> impl Iterator<Item = Posting> {
        self.lists.rows(word.heading_cells()).map(posting)
    }

    pub fn subheadings_with(
        &self,
        word: &Word,
        among: &Range<u32>,
    ) -> impl Iterator<Item = Posting> {
        let from = self.lists.seek(word.subheading_cells(), among.start << 16);
        self.lists
            .rows(from)
            .map(posting)
            .take_while(|posting| posting.target < among.end)
    }

    pub fn subheading_count(&self) -> u32 {
        self.subheadings.count()
    }

    pub fn heading_count(&self) -> usize {
        self.headings.count() as usize - 1
    }

    pub fn heading(&self, heading: u32) -> Heading {
        let [packed] = self.headings.row(heading);
        let [next] = self.headings.row(heading + 1);
        Heading {
            subheadings: packed >> 16..next >> 16,
            prior: f32::from(packed as u8) * 0.01,
            chapter: packed as usize >> 8 & 0xff,
        }
    }

    pub fn subheading(&self, subheading: u32) -> Subheading {
        let [code, place, family] = self.subheadings.row(subheading);
        Subheading {
            code,
            heading: place >> 16,
            breadth: f32::from(place as u16) * 0.001,
            family: family >> 16..family & 0xffff,
        }
    }

    /// The first subheading whose code is this or more, or else their count.
    pub fn subheadings_from(&self, code: u32) -> u32 {
        self.subheadings
            .seek(0..self.subheadings.count(), code)
            .start
    }

    pub fn find_subheading(&self, code: u32) -> Option<u32> {
        let found = self.subheadings_from(code);
        (found < self.subheadings_from(code + 1)).then_some(found)
    }

    /// The subheadings, with their tags, that hold the same article in other materials or for other wearers.
    pub fn family(&self, subheading: &Subheading) -> impl Iterator<Item = (u32, u64)> + Clone {
        self.members
            .rows(subheading.family.clone())
            .map(|[member, low, high]| (member, join(low, high)))
    }

    /// Each table's length, then its bytes, both padded to whole cache lines.
    pub fn into_bytes(mut self) -> Vec<u8> {
        let mut stored = Vec::new();
        for table in self.tables() {
            let length = (table.len() as u32).to_le_bytes();
            for bytes in [&length[..], table] {
                stored.extend_from_slice(bytes);
                stored.resize(stored.len().next_multiple_of(CACHE_LINE), 0);
            }
        }
        stored
    }

    /// Reads what `into_bytes` made. `keep` borrows or copies a table.
    pub fn from_bytes<'a>(mut stored: &'a [u8], keep: fn(&'a [u8]) -> Cow<'static, [u8]>) -> Self {
        let mut index = Self::default();
        for table in index.tables() {
            let length = stored.first_chunk().expect("every table is stored");
            let end = CACHE_LINE + u32::from_le_bytes(*length) as usize;
            *table = keep(&stored[CACHE_LINE..end]);
            stored = &stored[end.next_multiple_of(CACHE_LINE)..];
        }
        index
    }

    fn tables(&mut self) -> [&mut Cow<'static, [u8]>; 7] {
        [
            &mut self.spellings.0,
            &mut self.repairs.0,
            &mut self.words.0,
            &mut self.lists.0,
            &mut self.headings.0,
            &mut self.subheadings.0,
            &mut self.members.0,
        ]
    }
}

/// A code ending in 9 or 90 takes whatever its neighbours do not name.
pub fn is_residual(code: u32) -> bool {
    code % 10 == 9 || code % 100 == 90
}

fn posting([packed]: [u32; 1]) -> Posting {
    let share = |byte: u32| f32::from(byte as u8) * (1.0 / 255.0);
    Posting {
        target: packed >> 16,
        in_text: share(packed >> 8),
        in_lexicon: share(packed),
    }
}

fn halves(whole: u64) -> [u32; 2] {
    [whole as u32, (whole >> 32) as u32]
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
