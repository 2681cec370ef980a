//! Recognises kinds of goods and their hazards, from one reading of a description and from a code.

mod batteries;
mod codes;
mod dangers;
mod hazard;
mod kind;
mod strength;
mod title;

pub use hazard::{Hazard, Hazards};
pub use kind::Kind;
use strength::Strength;
use title::Title;

use crate::Nomenclature;
use crate::built_in::INDEX;
use crate::index::{Cue, Mark};
use crate::matches::{self, Matches};
use crate::reading::Reading;

/// What an item is, as far as signatures, risk and carriers care.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Goods {
    pub kind: Kind,
    /// What its description shows.
    pub described_hazards: Hazards,
    /// What its code shows.
    pub coded_hazards: Hazards,
}

impl Goods {
    /// Either the code or the words are enough, since a missed bottle costs more than a needless signature.
    pub fn recognise(
        description: Option<&str>,
        code: Option<&str>,
        nomenclature: &Nomenclature,
    ) -> Self {
        let subheading = code.and_then(|typed| codes::subheading_of(typed, nomenclature));
        Self::read(description.unwrap_or_default(), subheading)
    }

    pub fn described(description: &str) -> Self {
        Self::read(description, None)
    }

    fn read(description: &str, subheading: Option<u32>) -> Self {
        let mut reading = Reading::default();
        reading.read(&INDEX, description, false);
        let translation = reading.languages.translate(description);
        if let Some(translation) = &translation {
            reading = Reading::default();
            reading.read(&INDEX, &translation.english, false);
        }
        let english = translation
            .as_ref()
            .map_or(description, |translation| &translation.english);
        let mut found = Matches::new();
        matches::find(&INDEX, &reading, &mut found);

        let mut goods = Self::of_names(&reading, &found, description, english);
        if let Some(subheading) = subheading {
            goods.kind = goods.kind | Kind::of_subheading(subheading);
            // Cuticle oil shares its code with nail varnish.
            let is_harmless = found.iter().any(|name| {
                name.is_firm() && name.mark == Mark::Safe && name.subheading == Some(subheading)
            });
            if !is_harmless {
                goods.coded_hazards = Hazards::of_subheading(subheading);
            }
        }
        let known = goods.described_hazards | goods.coded_hazards;
        goods.described_hazards =
            goods.described_hazards | dangers::of_strength(known, description);
        goods
    }

    fn of_names(reading: &Reading, found: &Matches, description: &str, english: &str) -> Self {
        let named = found
            .iter()
            .fold(Kind::default(), |all, name| all | Kind::of_name(name));
        let may_be_drink = named.alcohol || reading.has(Cue::MeasureOfDrink);
        let may_be_dangerous = may_be_drink
            || found.iter().any(|name| hazard::of_name(name).is_some())
            || [Cue::Rechargeable, Cue::Capacity, Cue::Cordless]
                .into_iter()
                .any(|cue| reading.has(cue));
        let mut goods = Self::default();
        if named == Kind::default() && !may_be_dangerous {
            return goods;
        }
        let strength = match may_be_drink {
            true => Strength::read(description, english),
            false => Strength::Unstated,
        };
        let title = Title::new(reading, found);
        goods.kind = Kind::of_title(&title, strength);
        if may_be_dangerous {
            goods.described_hazards =
                dangers::of_title(&title, found, english, goods.kind.alcohol, strength);
        }
        goods
    }
}
