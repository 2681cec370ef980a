//! What the pack builder under `ops/data` hands over to have the built-in pack written.

use std::collections::BTreeMap;

use crate::countries::Country;

use crate::countries::conventions;
pub use crate::gazetteer::compile::{PeopledTown, Sources};
pub use crate::gazetteer::geonames::PostalPlace;
pub use crate::gazetteer::regions::Region;
use crate::gazetteer::{
    Spot,
    compile::{Positions, compile},
};
pub use crate::point::Point;
use crate::postcode::Code;
use crate::{british_units, pack};

/// The names of countries, by code.
pub type CountryNames = BTreeMap<String, Vec<String>>;

/// One full postcode in Great Britain.
pub struct BritishUnit {
    /// With or without its space.
    pub postcode: String,
    /// Where it is.
    pub point: Point,
    /// Whether it is rural.
    pub rural: bool,
}

/// Everything in the built-in pack.
pub struct Contents {
    /// The date of the postal data.
    pub date: String,
    /// Names in English, and ISO's longer codes.
    pub usual_names: CountryNames,
    /// Names in other languages.
    pub foreign_names: CountryNames,
    /// Each country's postcodes, towns and regions, by code.
    pub countries: BTreeMap<String, Sources>,
    /// Great Britain's full postcodes.
    pub british_units: Vec<BritishUnit>,
}

impl Contents {
    /// The pack's bytes, which depend on nothing but the contents.
    pub fn into_pack(self) -> std::io::Result<Vec<u8>> {
        let names = |section: &str, names: &CountryNames| {
            let table: String = names
                .iter()
                .map(|(code, names)| format!("{code}\t{}\n", names.join("|")))
                .collect();
            (section.to_owned(), table.into_bytes())
        };
        let mut sections = vec![
            names(pack::USUAL_NAMES, &self.usual_names),
            names(pack::FOREIGN_NAMES, &self.foreign_names),
        ];
        for (code, sources) in self.countries {
            if let Some(country) = Country::new(&code).and_then(conventions) {
                sections.push((
                    code,
                    compile(country, sources, Positions::Centred).to_bytes(),
                ));
            }
        }
        let unit = |unit: &BritishUnit| {
            (
                Code::new(&unit.postcode),
                Spot {
                    point: unit.point,
                    rural: Some(unit.rural),
                },
            )
        };
        sections.extend(british_units::sections(self.british_units.iter().map(unit)));
        pack::write(&self.date, &sections, 17)
    }
}
