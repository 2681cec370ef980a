//! Reads the user's files into their contracts.

mod card;
mod charges;
mod label;
mod zones;

use self::charges::Kind;
use crate::service::{CardError, Cards, Service};
use crate::source::Source;

#[derive(Default)]
pub struct Files {
    pub cards: Vec<Source>,
    pub zones: Vec<Source>,
    pub surcharges: Vec<Source>,
    pub discounts: Vec<Source>,
}

impl Cards {
    pub fn read(files: &Files) -> Result<Self, CardError> {
        let mut cards = Self::default();
        for source in &files.cards {
            card::read(source, &mut cards)?;
        }
        for source in &files.zones {
            zones::read(source, &mut cards)?;
        }
        charges::read(&files.surcharges, Kind::Surcharge, &mut cards)?;
        charges::read(&files.discounts, Kind::Discount, &mut cards)?;
        cards.services.values_mut().try_for_each(Service::settle)?;
        Ok(cards)
    }
}
