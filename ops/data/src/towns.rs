//! GeoNames' towns of 500 people or more, with those of their other names that an address might use.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use waybill_places::contents::{PeopledTown, Point};

use crate::{Countries, read_json};

/// Where addresses are commonly written in another script than Latin.
const OTHER_SCRIPTS: &str = "AE AM BG BH BY CN CY EG GE GR HK IL IQ IR JO JP KG KR KW KZ LB MK MN MO OM QA RS RU SA TH TW UA";
/// Where GeoNames' codes for states are the post's.
const POSTAL_STATE_CODES: [&str; 3] = ["US", "GB", "CH"];
/// Smaller places seldom have a second name that anybody writes on a parcel.
const ALIASES_FROM: u32 = 3000;

#[derive(Deserialize)]
struct Listed {
    name: String,
    latitude: f64,
    longitude: f64,
    countrycode: String,
    population: u32,
    admin1code: String,
    alternatenames: Vec<String>,
}

pub fn add(sources: &Path, countries: &mut Countries) -> Result<()> {
    let listed: BTreeMap<String, Listed> = read_json(&sources.join("towns.json"))?;
    for town in listed.into_values() {
        let aliases = town
            .alternatenames
            .iter()
            .filter(|alias| is_written(alias, &town));
        let coded = POSTAL_STATE_CODES.contains(&town.countrycode.as_str());
        let peopled = PeopledTown {
            names: [&town.name].into_iter().chain(aliases).cloned().collect(),
            point: Point::from_degrees(town.latitude, town.longitude)
                .context("a town is off the globe")?,
            population: town.population.max(1),
            region: if coded {
                town.admin1code
            } else {
                String::new()
            },
        };
        countries
            .entry(town.countrycode)
            .or_default()
            .towns
            .push(peopled);
    }
    Ok(())
}

/// Leaves out airport codes, and machine romanisations, which are in lower case.
fn is_written(alias: &str, town: &Listed) -> bool {
    let latin = alias
        .chars()
        .all(|letter| letter < '\u{250}' || ('\u{1e00}'..'\u{2100}').contains(&letter));
    let plausible = match latin {
        true => alias.starts_with(char::is_uppercase) && alias.contains(char::is_lowercase),
        false => OTHER_SCRIPTS.contains(&town.countrycode),
    };
    plausible && town.population >= ALIASES_FROM && alias.chars().count() <= 40
}
