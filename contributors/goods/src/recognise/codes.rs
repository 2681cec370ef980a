//! Sets of the built-in subheadings, as the data files list them by the start of their codes.

use std::ops::Range;

use crate::Nomenclature;
use crate::built_in::INDEX;
use crate::declared::GLOBAL;
use crate::index::sources::lists;
use crate::matches::Match;

pub struct CodeSet(Vec<bool>);

impl CodeSet {
    /// The codes on the lines of a data file that have this key.
    pub fn listed(file: &str, key: &str) -> Self {
        let mut members = Self::blank();
        let lines = lists(file).filter(|(listed, _)| *listed == key);
        for start in lines.flat_map(|(_, codes)| codes) {
            members[Self::under(start)].fill(true);
        }
        Self(members)
    }

    /// A value for each subheading.
    pub fn blank<T: Clone + Default>() -> Vec<T> {
        vec![T::default(); INDEX.subheading_count() as usize]
    }

    /// The subheadings whose codes start with these digits.
    pub fn under(start: &str) -> Range<usize> {
        let width = 10_u32.pow((GLOBAL - start.len()) as u32);
        let first = start.parse::<u32>().expect("the data files list codes") * width;
        INDEX.subheadings_from(first) as usize..INDEX.subheadings_from(first + width) as usize
    }

    pub fn contains(&self, subheading: u32) -> bool {
        self.0[subheading as usize]
    }

    pub fn holds(&self, name: &Match) -> bool {
        name.subheading
            .is_some_and(|subheading| self.contains(subheading))
    }
}

/// The built-in subheading of a code as it was typed. One from another edition takes its neighbour in the heading.
pub fn subheading_of(typed: &str, nomenclature: &Nomenclature) -> Option<u32> {
    let digits = nomenclature.digits(typed)?;
    // A heading alone is no code to declare, but "2208" still says spirits.
    let code = match digits.len() {
        4 => digits.parse::<u32>().ok()? * 100,
        _ => digits.get(..GLOBAL)?.parse().ok()?,
    };
    let next = INDEX.subheadings_from(code);
    let is_in_heading =
        |at: &u32| *at < INDEX.subheading_count() && INDEX.subheading(*at).code / 100 == code / 100;
    [next, next.saturating_sub(1)]
        .into_iter()
        .find(is_in_heading)
}
