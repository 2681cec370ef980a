//! The names of countries, from i18n-iso-countries, and of their regions, from Google's address metadata.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use waybill_places::contents::{CountryNames, Region};

use crate::{Countries, read_json};

/// Where an address gives the region by Google's key, which is its postal abbreviation.
const ABBREVIATED: [&str; 5] = ["US", "CA", "AU", "BR", "IT"];

#[derive(Deserialize)]
struct Language {
    countries: BTreeMap<String, OneOrMore>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

/// The usual names, and those in other languages than English.
pub fn of_countries(sources: &Path) -> Result<(CountryNames, CountryNames)> {
    let codes: Vec<[String; 4]> = read_json(&sources.join("codes.json"))?;
    let mut usual: CountryNames = codes
        .into_iter()
        .map(|[code, alpha3, numeric, _]| (code, vec![alpha3, numeric]))
        .collect();
    let mut foreign = CountryNames::new();
    for file in std::fs::read_dir(sources.join("langs"))? {
        let path = file?.path();
        let names = if path.ends_with("en.json") {
            &mut usual
        } else {
            &mut foreign
        };
        for (code, given) in read_json::<Language>(&path)?.countries {
            names.entry(code).or_default().extend(match given {
                OneOrMore::One(name) => vec![name],
                OneOrMore::More(names) => names,
            });
        }
    }
    for names in foreign.values_mut() {
        names.sort();
        names.dedup();
    }
    Ok((usual, foreign))
}

pub fn add_regions(sources: &Path, countries: &mut Countries) -> Result<()> {
    let entries: BTreeMap<String, BTreeMap<String, String>> =
        read_json(&sources.join("regions.json"))?;
    let mut regions = BTreeMap::<(&str, &str), Region>::new();
    for (path, entry) in &entries {
        let [country, key] = path.split('/').collect::<Vec<_>>()[..] else {
            continue;
        };
        // `QC--fr` is Quebec again, in French, and sorts after it.
        let key = key.split("--").next().unwrap_or(key);
        let field = |name| entry.get(name).map(String::as_str);
        let written = if ABBREVIATED.contains(&country) {
            key
        } else {
            field("lname").or(field("name")).unwrap_or(key)
        };
        let region = regions.entry((country, key)).or_insert_with(|| Region {
            written: written.to_owned(),
            ..Region::default()
        });
        let code = field("isoid").filter(|code| code.chars().all(char::is_alphabetic));
        let bare = key.strip_prefix("Co. ");
        let names = [field("name"), field("lname"), Some(key), code, bare]
            .into_iter()
            .flatten();
        region.names.extend(names.map(str::to_owned));
        region.names.dedup();
    }
    for ((country, _), region) in regions {
        countries
            .entry(country.to_owned())
            .or_default()
            .regions
            .push(region);
    }
    Ok(())
}
