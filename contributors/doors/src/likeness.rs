//! How alike two streets' names are.

use waybill_places::streets::StreetName;

use crate::street::Street;

const LETTER_BITS: u32 = 26;
const LONGEST: usize = 63;

/// A name's length and which letters it has. Names sort by it, and one slip of the hand changes at most two letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Outline(pub(crate) u32);

impl Outline {
    pub(crate) fn of(core: &str) -> Self {
        let bit = |letter: char| 1 << (u32::from(letter) % LETTER_BITS);
        let letters = core
            .chars()
            .fold(0, |letters, letter| letters | bit(letter));
        Self(Self::first_of_length(core.chars().count()).0 | letters)
    }

    fn first_of_length(length: usize) -> Self {
        Self((length.min(LONGEST) as u32) << LETTER_BITS)
    }

    /// The least and the greatest outline of a name within so many slips.
    pub(crate) fn span(self, slips: usize) -> [Self; 2] {
        if slips == 0 {
            return [self; 2];
        }
        let length = (self.0 >> LETTER_BITS) as usize;
        let greatest = Self::first_of_length(length + slips).0 | ((1 << LETTER_BITS) - 1);
        [
            Self::first_of_length(length.saturating_sub(slips)),
            Self(greatest),
        ]
    }

    /// Whether it is longer than `part`, and has all of its letters.
    pub(crate) fn may_hold(self, part: Self) -> bool {
        self.0 >> LETTER_BITS > part.0 >> LETTER_BITS
            && (part.0 & !self.0) << (u32::BITS - LETTER_BITS) == 0
    }

    pub(crate) fn may_be_within(self, slips: usize, other: Self) -> bool {
        let only_in =
            |a: Self, b: Self| ((a.0 & !b.0) << (u32::BITS - LETTER_BITS)).count_ones() as usize;
        only_in(self, other) <= slips && only_in(other, self) <= slips
    }
}

/// How a listed name may differ from the one that was typed.
#[derive(Clone, Copy)]
pub(crate) enum Leeway {
    Slips(usize),
    /// Its beginning or its end was left out: `Rue Hugo` for `Rue Victor Hugo`.
    Shortened,
}

/// How far a listed street's name is from the one that was typed. Less is nearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Distance(u8);

impl Distance {
    const OMITTED: u8 = 1;
    const OTHER_KIND: u8 = 4;
    const SLIP: u8 = 3;
    const OTHER_SIDE: u8 = 8;

    /// Nothing if the two names are not alike in this way.
    pub(crate) fn between(typed: &StreetName, listed: &Street, leeway: Leeway) -> Option<Self> {
        let core = typed.core.as_bytes();
        let made = match leeway {
            _ if listed.core == core => 0,
            Leeway::Slips(0) => return None,
            Leeway::Slips(most) if letters_lacking(core, listed.core) > most => return None,
            Leeway::Slips(most) => {
                let made = strsim::osa_distance(&typed.core, str::from_utf8(listed.core).ok()?);
                (made <= most).then_some(made)?
            }
            Leeway::Shortened => {
                let is_its_part = (listed.core.ends_with(core) || listed.core.starts_with(core))
                    && listed.kind == typed.kind.as_bytes();
                is_its_part.then_some(1)?
            }
        };
        let compare = |typed: &str, listed: &[u8], other| match typed.as_bytes() {
            typed if typed == listed => 0,
            typed if typed.is_empty() || listed.is_empty() => Self::OMITTED,
            _ => other,
        };
        let kind = compare(&typed.kind, listed.kind, Self::OTHER_KIND);
        let side = compare(&typed.side, listed.side, Self::OTHER_SIDE);
        Some(Self(made as u8 * Self::SLIP + kind + side))
    }

    pub(crate) fn is_zero(self) -> bool {
        self.0 == 0
    }

    /// One name says no more than the other leaves out: `Main` and `N Main St`.
    pub(crate) fn is_same_street(self) -> bool {
        self.0 <= 2 * Self::OMITTED
    }

    pub(crate) fn is_one_slip(self) -> bool {
        self.0 == Self::SLIP
    }

    pub(crate) fn is_one_mistake(self) -> bool {
        self.0 <= Self::OTHER_KIND
    }

    /// Mistakes that a house number that fits is enough to overlook.
    pub(crate) fn is_small(self) -> bool {
        self.0 <= Self::SLIP + Self::OTHER_KIND
    }
}

/// How many of the ASCII letters of `typed` are not in `listed`, counting repeats. Each takes a slip, and
/// this is far quicker to tell than the slips themselves.
fn letters_lacking(typed: &[u8], listed: &[u8]) -> usize {
    let mut spare = [0u8; 256];
    for &letter in listed {
        spare[usize::from(letter)] = spare[usize::from(letter)].saturating_add(1);
    }
    let mut lacking = 0;
    for &letter in typed.iter().filter(|letter| letter.is_ascii()) {
        let spare = &mut spare[usize::from(letter)];
        lacking += usize::from(*spare == 0);
        *spare = spare.saturating_sub(1);
    }
    lacking
}

/// How many slips a name may hold and still be told from others. `Route 7` is no slip for `Route 9`.
pub(crate) fn slips_allowed(core: &str) -> usize {
    match core.chars().count() {
        _ if core.bytes().any(|byte| byte.is_ascii_digit()) => 0,
        0..=3 => 0,
        4..=9 => 1,
        _ => 2,
    }
}
