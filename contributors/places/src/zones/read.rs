//! Reads a surcharge list from CSV, under the column names that carriers and spreadsheets use.

use std::path::Path;

use waybill_schemas::Date;
use waybill_schemas::sheet::{Row, Sheet, SheetError};
use waybill_schemas::spelling::quoted;

use super::pattern::{Entries, Span};
use super::{List, SurchargeLists, Terms, Visit};
use crate::countries::{self, Conventions};
use crate::spelling::name_key;

/// A code, a prefix or a range, or the first code of a range.
const POSTCODE: &str = "postcode|postcodes|postal code|postal codes|zip|zip code|zip codes|plz|prefix|range|postcode from|from postcode|postal code from|zip from|from zip|begin postal code|low|first|from|start";
const LAST: &str = "postcode to|to postcode|postal code to|zip to|to zip|end postal code|high|last";
const TOWN: &str = "town|city";
const CARRIER: &str = "carrier|courier";
const ZONE: &str = "zone|destination surcharge|surcharge|tier";
const ORIGIN_ZONE: &str = "origin zone|origin surcharge";
const COUNTRY: &str = "country code|iata code|country|iso";
const FROM: &str =
    "valid from|effective from|effective|effective date|start date|from date|date from|starts";
const UNTIL: &str = "valid until|valid to|valid till|effective to|effective until|end date|to date|date to|expires|expiry|ends|until";
/// These head postcodes if nothing else does, and otherwise dates.
const BARE_FROM: &str = "from|start";
const BARE_TO: &str = "to|end";

/// What holds for every row of a list that has no column for it.
#[derive(Debug, Clone, Default)]
pub struct ListDefaults {
    pub carrier: Option<String>,
    pub zone: Option<String>,
    pub country: Option<String>,
    pub from: Option<Date>,
    pub until: Option<Date>,
}

struct Columns {
    postcode: Option<usize>,
    last: Option<usize>,
    town: Option<usize>,
    carrier: Option<usize>,
    zone: Option<usize>,
    origin_zone: Option<usize>,
    country: Option<usize>,
    from: Option<usize>,
    until: Option<usize>,
    prefixes: bool,
    zeros_kept: bool,
}

fn names(list: &str) -> Vec<&str> {
    list.split('|').collect()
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
        self.add_sheet(&Sheet::open(path, &[&names(POSTCODE)])?, &defaults)
    }

    pub(super) fn add_sheet(
        &mut self,
        sheet: &Sheet,
        defaults: &ListDefaults,
    ) -> Result<(), SheetError> {
        // A list that is empty by mishap would otherwise drop its surcharges without a word.
        if sheet.rows().next().is_none() {
            return Err(sheet.error("it has a header and no rows; add its postcodes, or take the list out of the settings"));
        }
        let columns = Columns::of(sheet);
        for row in sheet.rows() {
            let row = row?;
            let country = read_country(
                &row,
                row.get(columns.country).or(defaults.country.as_deref()),
            )?;
            let (spans, town) = columns
                .places(&row, country)
                .map_err(|cause| row.error(cause))?;
            for terms in columns.terms(&row, defaults)? {
                let list = self
                    .by_country
                    .entry(country.code)
                    .or_default()
                    .entry(terms)
                    .or_default();
                list.spans.extend(&spans);
                list.towns.extend(town.map(name_key));
            }
        }
        self.by_country
            .values_mut()
            .flat_map(|lists| lists.values_mut())
            .for_each(List::settle);
        Ok(())
    }
}

impl Columns {
    fn of(sheet: &Sheet) -> Self {
        let column = |list| sheet.column(&names(list));
        let postcode = column(POSTCODE);
        let bare_postcodes = postcode == column(BARE_FROM);
        let bare = |list, wanted: bool| column(list).filter(|_| wanted);
        let starts_with_zero = |row: Row| {
            row.get(postcode).is_some_and(|cell| {
                cell.len() > 1
                    && cell.starts_with('0')
                    && cell.bytes().all(|byte| byte.is_ascii_digit())
            })
        };
        Self {
            postcode,
            last: column(LAST).or(bare(BARE_TO, bare_postcodes)),
            town: column(TOWN),
            carrier: column(CARRIER),
            zone: column(ZONE),
            origin_zone: column(ORIGIN_ZONE),
            country: column(COUNTRY),
            from: column(FROM).or(bare(BARE_FROM, !bare_postcodes)),
            until: column(UNTIL).or(bare(BARE_TO, !bare_postcodes)),
            prefixes: postcode == column("prefix"),
            zeros_kept: sheet.rows().flatten().any(starts_with_zero),
        }
    }

    /// A row's postcodes, or else its town.
    fn places<'r>(
        &self,
        row: &'r Row,
        country: &'static Conventions,
    ) -> Result<(Vec<Span>, Option<&'r str>), String> {
        let entries = Entries {
            country,
            zeros_kept: self.zeros_kept,
            prefixes: self.prefixes,
        };
        match (
            row.get(self.postcode),
            row.get(self.last),
            row.get(self.town),
        ) {
            (None | Some("0"), None | Some("0"), Some(town)) => Ok((Vec::new(), Some(town))),
            (None, ..) => Err("it has no postcode; write * for the whole country".into()),
            (Some(first), Some(last), _) => Ok((vec![entries.range(first, last)?], None)),
            (Some(cell), None, _) => {
                let spans = cell
                    .split([',', ';'])
                    .map(|entry| entries.read(entry.trim()));
                Ok((spans.collect::<Result<_, _>>()?, None))
            }
        }
    }

    /// One set for both ends of a journey, or one for each where the list tells them apart.
    fn terms(&self, row: &Row, defaults: &ListDefaults) -> Result<Vec<Terms>, SheetError> {
        let from = row.parse(self.from)?.or(defaults.from);
        let until = row.parse(self.until)?.or(defaults.until);
        if from.zip(until).is_some_and(|(from, until)| until < from) {
            return Err(row.error("it ends before it starts"));
        }
        let carrier = row
            .get(self.carrier)
            .or(defaults.carrier.as_deref())
            .unwrap_or_default();
        let zones = match self.origin_zone {
            None => [
                (
                    row.get(self.zone)
                        .or(defaults.zone.as_deref())
                        .or(Some("surcharge")),
                    None,
                ),
                (None, None),
            ],
            origin => [
                (row.get(self.zone), Some(Visit::Delivery)),
                (row.get(origin), Some(Visit::Collection)),
            ],
        };
        let terms = |(zone, only): (Option<&str>, _)| {
            let zone = zone.filter(|zone| !zone.eq_ignore_ascii_case("no"))?;
            Some(Terms {
                carrier: carrier.into(),
                zone: zone.into(),
                from,
                until,
                only,
            })
        };
        Ok(zones.into_iter().filter_map(terms).collect())
    }
}

fn read_country(row: &Row, name: Option<&str>) -> Result<&'static Conventions, SheetError> {
    let name = name.ok_or_else(|| {
        row.error("it names no country; add a country column, or set `country` for this list")
    })?;
    let country = countries::country(name).and_then(countries::conventions);
    country.ok_or_else(|| row.error(format_args!("{} is not a country", quoted(name))))
}
