//! Reads a table of zones.

use waybill_places::zones::Postcodes;
use waybill_schemas::sheet::{Row, Sheet, SheetError};
use waybill_schemas::spelling::quoted;

use crate::service::{CardError, Cards};
use crate::source::{File, Source, ZONE, word};
use crate::zones::Region;

const COUNTRY: &[&str] = &[
    "country",
    "country code",
    "destination country",
    "to country",
    "destination",
];
const POSTCODE: &[&str] = &[
    "postcode",
    "postcodes",
    "postal code",
    "postal codes",
    "zip",
    "zip code",
    "zip codes",
    "plz",
    "prefix",
    "destination postcode",
    "destination zip",
    "postcode from",
    "zip from",
    "low",
];
const LAST: &[&str] = &["postcode to", "zip to", "high"];
const ORIGIN_COUNTRY: &[&str] = &["origin_country", "from country", "origin"];
const ORIGIN_POSTCODE: &[&str] = &[
    "origin_postcode",
    "origin postcodes",
    "origin zip",
    "from postcode",
];
const WORLD: [&str; 4] = ["*", "world", "rest_of_world", "rest_of_the_world"];

/// The columns for one end of the journey.
struct End {
    country: Option<usize>,
    postcode: Option<usize>,
    last: Option<usize>,
    zeros_kept: bool,
}

pub(crate) fn read(source: &Source, cards: &mut Cards) -> Result<(), CardError> {
    let file = File::open(source, &[ZONE, COUNTRY])?;
    file.check_headings(&[COUNTRY, POSTCODE, LAST, ORIGIN_COUNTRY, ORIGIN_POSTCODE])?;
    let zone = file.sheet.column(ZONE);
    let from = End::new(&file.sheet, ORIGIN_COUNTRY, ORIGIN_POSTCODE, &[]);
    let to = End::new(&file.sheet, COUNTRY, POSTCODE, LAST);
    for row in file.rows() {
        let row = row?;
        let line = file.line(&row);
        let name = row.get(zone).ok_or_else(|| row.error("it names no zone"))?;
        row.get(to.country)
            .ok_or_else(|| row.error("it names no country; write * for all"))?;
        if file.account(&row).is_some() {
            return Err(row
                .error("zones hold for every account; give this one a service of its own")
                .into());
        }
        let period = file.period(&row)?;
        let origins = from.regions(&row)?;
        let destinations = to.regions(&row)?;
        for service in cards.named(&file.service(&row)?, &line) {
            let zones = &mut service.zones;
            let id = zones.charted(name, &line);
            for origin in &origins {
                let rows = zones.rows.entry(*origin).or_default();
                for destination in &destinations {
                    rows.entry(*destination)
                        .or_default()
                        .add(period, id, line.clone());
                }
            }
        }
    }
    Ok(())
}

impl End {
    fn new(sheet: &Sheet, country: &[&str], postcode: &[&str], last: &[&str]) -> Self {
        let postcode = sheet.column(postcode);
        let has_a_zero = |row: Row| {
            row.get(postcode)
                .is_some_and(|cell| cell.starts_with('0') && cell.parse::<u64>().is_ok())
        };
        Self {
            country: sheet.column(country),
            postcode,
            last: sheet.column(last),
            zeros_kept: postcode.is_some() && sheet.rows().flatten().any(has_a_zero),
        }
    }

    fn regions(&self, row: &Row) -> Result<Vec<Region>, SheetError> {
        let postcodes = row.get(self.postcode).unwrap_or("*");
        let Some(names) = row
            .get(self.country)
            .filter(|name| !WORLD.contains(&&*word(name)))
        else {
            return match postcodes {
                "*" => Ok(vec![(None, Postcodes::ALL)]),
                _ => Err(row.error("its postcodes need a country")),
            };
        };
        // A name may hold a comma itself.
        let is_one = waybill_places::country(names).is_some()
            && !names.split(',').all(|name| name.trim().len() == 2);
        let mut regions = Vec::new();
        for name in names.split(|c| matches!(c, ',' | ';') && !is_one) {
            let country = waybill_places::country(name);
            let country = country.ok_or_else(|| {
                row.error(format_args!("{} is not a country", quoted(name.trim())))
            })?;
            for entry in postcodes
                .split([',', ';'])
                .map(str::trim)
                .filter(|entry| !entry.is_empty())
            {
                let read = Postcodes::read(country, entry, row.get(self.last), self.zeros_kept);
                regions.push((Some(country), read.map_err(|cause| row.error(cause))?));
            }
        }
        Ok(regions)
    }
}
