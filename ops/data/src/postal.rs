//! GeoNames' postcodes: the newer copy, with the provinces and codes that only the older copy kept.

use std::path::Path;

use anyhow::{Error, Result};
use foldhash::HashMap;
use serde::Deserialize;
use waybill_places::contents::PostalPlace;

use crate::{Countries, read};

/// Its "postcodes" are the numbers of buildings.
const LEFT_OUT: &str = "AE";
/// Its places are streets.
const NAMELESS: &str = "SG";

#[derive(Deserialize)]
struct Newer {
    country_code: String,
    postal_code: String,
    city: String,
    state: String,
    latitude: f64,
    longitude: f64,
    accuracy: f64,
}

pub fn add(sources: &Path, countries: &mut Countries) -> Result<()> {
    let older = read(&sources.join("postal-2024.tsv"))?;
    let older = older
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>());
    let mut by_postcode = HashMap::default();
    let mut state_codes = HashMap::default();
    for cells in older {
        by_postcode.insert((cells[0], cells[1]), [cells[5], cells[6]]);
        state_codes.insert((cells[0], cells[3]), cells[4]);
    }
    for line in read(&sources.join("postal-2025.jsonl"))?.lines() {
        let row: Newer = serde_json::from_str(line)?;
        let country = row.country_code.as_str();
        let postcode = row.postal_code.as_str();
        let [province, province_code] = by_postcode
            .get(&(country, postcode))
            .copied()
            .unwrap_or_default();
        let state_code = state_codes
            .get(&(country, row.state.as_str()))
            .copied()
            .unwrap_or_default();
        let name = if country == NAMELESS { "" } else { &row.city };
        let lat = row.latitude.to_string();
        let lon = row.longitude.to_string();
        let graded = if row.accuracy > 0.0 { "yes" } else { "" };
        let cells = [
            country,
            postcode,
            name,
            &row.state,
            state_code,
            province,
            province_code,
            "",
            "",
            &lat,
            &lon,
            graded,
        ];
        if let Some(place) = PostalPlace::read(&cells)
            .map_err(Error::msg)?
            .filter(|_| country != LEFT_OUT)
        {
            countries
                .entry(row.country_code)
                .or_default()
                .postal
                .push(place);
        }
    }
    Ok(())
}
