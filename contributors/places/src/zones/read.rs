//! Reads a surcharge list from CSV, under the column names that carriers and spreadsheets use.

use std::collections::BTreeMap;
use std::path::Path;

use waybill_schemas::sheet::{Row, Sheet, SheetError};
use waybill_schemas::spelling::quoted;
use waybill_schemas::{Date, Text};

use super::pattern::{self, Span};
use super::{SurchargeLists, Terms};
use crate::countries::{self, Conventions};

/// A code, a prefix or a range, or the first code of a range.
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
    "range",
    "postcode from",
    "from postcode",
    "postal code from",
    "zip from",
    "from zip",
    "begin postal code",
    "low",
    "first",
];
const LAST: &[&str] = &[
    "postcode to",
    "to postcode",
    "postal code to",
    "zip to",
    "to zip",
    "end postal code",
    "high",
    "last",
];
const CARRIER: &[&str] = &["carrier", "courier"];
const ZONE: &[&str] = &["zone", "surcharge", "tier", "destination surcharge"];
const COUNTRY: &[&str] = &["country code", "iata code", "country", "iso"];
const FROM: &[&str] = &[
    "valid from",
    "effective from",
    "effective",
    "effective date",
    "start date",
    "starts",
    "from",
];
const UNTIL: &[&str] = &[
    "valid until",
    "valid to",
    "effective to",
    "end date",
    "expires",
    "ends",
    "until",
    "to",
];

/// What holds for every row of a list that has no column for it.
#[derive(Debug, Clone, Default)]
pub struct ListDefaults {
    pub carrier: Option<String>,
    pub zone: Option<String>,
    pub country: Option<String>,
    pub from: Option<Date>,
    pub until: Option<Date>,
}

impl SurchargeLists {
    pub fn add_file(&mut self, path: &Path, defaults: &ListDefaults) -> Result<(), SheetError> {
        let stem = path
            .file_stem()
            .map(|stem| stem.to_string_lossy().into_owned());
        let defaults = ListDefaults {
            carrier: defaults.carrier.clone().or(stem),
            ..defaults.clone()
        };
        self.add_sheet(&Sheet::open(path, &[POSTCODE])?, &defaults)
    }

    pub(super) fn add_sheet(
        &mut self,
        sheet: &Sheet,
        defaults: &ListDefaults,
    ) -> Result<(), SheetError> {
        let [postcode, last, carrier, zone, country, from, until] =
            [POSTCODE, LAST, CARRIER, ZONE, COUNTRY, FROM, UNTIL].map(|names| sheet.column(names));
        let mut lists = BTreeMap::<_, Vec<Span>>::new();
        for row in sheet.rows() {
            let row = row?;
            let country = read_country(&row, row.get(country).or(defaults.country.as_deref()))?;
            let text = |column, default: &Option<String>| {
                Text::from(
                    row.get(column)
                        .or(default.as_deref())
                        .unwrap_or("surcharge"),
                )
            };
            let terms = Terms {
                carrier: text(carrier, &defaults.carrier),
                zone: text(zone, &defaults.zone),
                from: row.parse(from)?.or(defaults.from),
                until: row.parse(until)?.or(defaults.until),
            };
            if terms
                .from
                .zip(terms.until)
                .is_some_and(|(from, until)| until < from)
            {
                return Err(row.error("it ends before it starts"));
            }
            let spans = read_spans(row.get(postcode), row.get(last), country)
                .map_err(|cause| row.error(cause))?;
            lists
                .entry((country.code, terms))
                .or_default()
                .extend(spans);
        }
        // Some lists carry both ends' surcharges, and say "No" for the one that does not apply.
        lists.retain(|(_, terms), _| !terms.zone.eq_ignore_ascii_case("no"));
        lists
            .into_iter()
            .for_each(|((country, terms), spans)| self.add(country, terms, spans));
        Ok(())
    }
}

fn read_country(row: &Row, name: Option<&str>) -> Result<&'static Conventions, SheetError> {
    let name = name.ok_or_else(|| {
        row.error("it names no country; add a country column, or set `country` for this list")
    })?;
    let country = countries::country(name).and_then(countries::conventions);
    country.ok_or_else(|| row.error(format_args!("{} is not a country", quoted(name))))
}

fn read_spans(
    first: Option<&str>,
    last: Option<&str>,
    country: &Conventions,
) -> Result<Vec<Span>, String> {
    match (first, last) {
        (None, _) => Err("it has no postcode; write * for the whole country".into()),
        (Some(first), Some(last)) => Ok(vec![pattern::range(first, last, country)?]),
        (Some(cell), None) => cell
            .split([',', ';'])
            .map(|entry| pattern::read(entry.trim(), country))
            .collect(),
    }
}
