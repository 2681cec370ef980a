//! The suggester's weights, which `ops/fit` sets. Scores are in natural logarithms of odds.

use std::fmt;
use std::str::FromStr;

use super::confidence::Signs;
use super::features::Features;
use crate::index::sources::lists;

/// A struct of numbers that can also be walked through by name.
macro_rules! numbers {
    ($(#[$about:meta])* $name:ident { $($(#[$note:meta])* $field:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name { $($(#[$note])* pub $field: f32,)* }

        impl $name {
            pub const NAMES: &[&str] = &[$(stringify!($field)),*];

            pub fn values(&self) -> [f32; Self::NAMES.len()] {
                [$(self.$field),*]
            }

            pub fn values_mut(&mut self) -> [&mut f32; Self::NAMES.len()] {
                [$(&mut self.$field),*]
            }

            pub fn dot(&self, other: &Self) -> f32 {
                $crate::suggest::weights::sum(&[$(self.$field * other.$field),*])
            }
        }

        impl From<[f32; $name::NAMES.len()]> for $name {
            fn from([$($field),*]: [f32; $name::NAMES.len()]) -> Self {
                Self { $($field),* }
            }
        }
    };
}
pub(super) use numbers;

/// Adds in four lanes, since in one each addition would wait for the last.
pub(super) fn sum<const N: usize>(terms: &[f32; N]) -> f32 {
    let (fours, rest) = terms.as_chunks::<4>();
    let mut lanes = [0.0; 4];
    for four in fours {
        lanes = std::array::from_fn(|lane| lanes[lane] + four[lane]);
    }
    lanes.iter().chain(rest).sum()
}

numbers! {
    /// The weights by which candidates are found.
    Search {
        /// The vote of a name.
        name,
        /// What each of its second and third words adds.
        name_per_word,
        /// The share of its vote that a brand or an ambiguous word keeps.
        weak,
        /// The same for part of a longer name.
        hidden,
        /// The same for a name with other words among its own.
        scattered,
        /// The same before another name.
        before_name,
        /// The same before another noun.
        before_noun,
        /// The same after another name for its code.
        further_name,
        /// The share that goes to the other subheadings in its heading.
        sibling,
        /// The share that a name or a word keeps after "for" or "with".
        aside,
        /// The same if it was repaired.
        repaired,
        /// How fast it fades with each word before it.
        per_place,
        /// The share that a word keeps within a name.
        word_in_name,
        /// The same before a name.
        word_before_name,
        /// The power of a description's length by which its words' weights are divided.
        length,
        /// What a word earns for a heading whose wording has it.
        heading_text,
        /// The same for a heading whose names have it.
        heading_lexicon,
        /// The same for a subheading whose wording has it.
        subheading_text,
        /// The same for a subheading whose names have it.
        subheading_lexicon,
        /// The same for the chapters that use it most.
        chapter,
        /// More for those of the word that says what the thing is.
        head_chapter,
        /// What a heading earns for explaining every word.
        explained,
        /// The same for a subheading.
        subheading_explained,
        /// For being what parcels hold.
        prior,
        /// More for that in a shop's line.
        retail_prior,
        /// For the number of a subheading's names.
        breadth,
        /// What a member of a family loses for a material, wearer or make that is not stated.
        unstated_tag,
        /// The same for one that is contradicted.
        contradicted_tag,
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights {
    pub search: Search,
    /// Those by which the candidates are then ranked.
    pub rank: Features,
    /// Those of a logistic model of whether the leader is right.
    pub sure: Signs,
    /// The chance that is reported as a confidence of 90.
    pub nine_in_ten_from: f32,
}

impl Weights {
    pub fn built_in() -> Self {
        let weights = include_str!("../../data/weights.txt").parse();
        weights.expect("weights.txt is as `ops/fit` wrote it")
    }

    /// Each weight, with its key in the file.
    fn entries(&mut self) -> impl Iterator<Item = (String, &mut f32)> {
        let keys = |group: &'static str, names: &'static [&str]| {
            names.iter().map(move |name| format!("{group} {name}"))
        };
        let search = keys("search", Search::NAMES).zip(self.search.values_mut());
        let rank = keys("rank", Features::NAMES).zip(self.rank.values_mut());
        let sure = keys("sure", Signs::NAMES).zip(self.sure.values_mut());
        let threshold = ("nine_in_ten_from".to_owned(), &mut self.nine_in_ten_from);
        search.chain(rank).chain(sure).chain([threshold])
    }
}

/// A weight that the text lacks is zero, so that a new feature starts with no effect.
impl FromStr for Weights {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut weights = Self::default();
        let mut entries: Vec<_> = weights.entries().collect();
        for (key, mut values) in lists(text) {
            let entry = entries.iter_mut().find(|(known, _)| known == key);
            let (_, weight) = entry.ok_or_else(|| format!("{key:?} is no weight"))?;
            let value = values.next().and_then(|value| value.parse().ok());
            **weight = value.ok_or_else(|| format!("{key:?} needs a number"))?;
        }
        Ok(weights)
    }
}

impl fmt::Display for Weights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# The suggester's weights, as `ops/fit` wrote them. `src/suggest` says what each is."
        )?;
        let mut weights = self.clone();
        let mut entries = weights.entries();
        entries.try_for_each(|(key, weight)| writeln!(f, "{key}: {weight:.3}"))
    }
}
