//! Reads a card: a row for each price, or a grid with a column for each zone.

use rust_decimal::Decimal as Exact;
use waybill_schemas::sheet::{Row, SheetError};
use waybill_schemas::{Decimal, MassUnit, limits};

use super::label::{Label, Measure};
use crate::card::{Band, Bands, Card, Start};
use crate::dated::Dated;
use crate::money::{self, Sign};
use crate::service::{CardError, Cards};
use crate::source::{File, Source, ZONE, word};
use crate::weight::{Weight, unit_in};

/// Each may be followed by a unit.
const UP_TO: [&str; 9] = [
    "up to",
    "weight up to",
    "max weight",
    "weight to",
    "to weight",
    "weight not over",
    "weight",
    "band",
    "",
];
const OVER: [&str; 4] = ["over", "weight from", "from weight", "min weight"];
const STEP: [&str; 2] = ["step", "each further"];
const UNITS: [&str; 7] = ["", "kg", "kgs", "g", "lb", "lbs", "oz"];
const UNIT: &[&str] = &["unit", "weight unit"];
const FORMAT: &[&str] = &["format"];
const MINIMUM: &[&str] = &["minimum", "minimum charge", "min charge"];
const PRICE: [&str; 4] = ["price", "rate", "cost", "amount"];

struct Reader<'a> {
    file: &'a File<'a>,
    up_to: Option<usize>,
    over: Option<usize>,
    step: Option<usize>,
    unit: Option<usize>,
    format: Option<usize>,
    minimum: Option<usize>,
    zone: Option<usize>,
    prices: Vec<PriceColumn<'a>>,
    title_sign: Option<Sign>,
}

struct PriceColumn<'a> {
    at: usize,
    /// In a grid.
    zone: Option<&'a str>,
    sign: Option<Sign>,
}

pub(crate) fn read(source: &Source, cards: &mut Cards) -> Result<(), CardError> {
    let up_to = with_units(&UP_TO);
    let names: Vec<_> = up_to
        .iter()
        .map(String::as_str)
        .chain(FORMAT.iter().copied())
        .collect();
    // Failing that, the same fault is told without every spelling of the heading.
    let usual: &[&str] = &["up_to", "weight", "kg", "lb", "format"];
    let file = File::open(source, &[&names]).or_else(|_| File::open(source, &[usual]))?;
    let reader = Reader::new(&file)?;
    let mut early = Vec::new();
    for row in file.rows() {
        let row = row?;
        if !reader.add(&row, cards)? {
            early.push(row);
        }
    }
    early
        .iter()
        .try_for_each(|row| reader.add(row, cards).map(drop))
}

fn with_units(names: &[&str]) -> Vec<String> {
    let spellings = names
        .iter()
        .flat_map(|name| UNITS.map(|unit| format!("{name}{unit}")));
    spellings.filter(|name| !name.is_empty()).collect()
}

impl<'a> Reader<'a> {
    fn new(file: &'a File<'a>) -> Result<Self, SheetError> {
        let sheet = &file.sheet;
        let measured = |names| {
            sheet.column(&Vec::from_iter(
                with_units(names).iter().map(String::as_str),
            ))
        };
        let titles = sheet
            .all_rows()
            .flatten()
            .take_while(|row| row.line() < sheet.header_line());
        let title_sign = { titles }.find_map(|row| row.record().cells().find_map(Sign::in_title));
        let mut reader = Self {
            file,
            up_to: measured(&UP_TO),
            over: measured(&OVER),
            step: measured(&STEP),
            unit: sheet.column(UNIT),
            format: sheet.column(FORMAT),
            minimum: sheet.column(MINIMUM),
            zone: sheet.column(ZONE),
            prices: Vec::new(),
            title_sign,
        };
        reader.prices = reader.price_columns()?;
        Ok(reader)
    }

    fn price_columns(&self) -> Result<Vec<PriceColumn<'a>>, SheetError> {
        let known = [
            self.up_to,
            self.over,
            self.step,
            self.unit,
            self.format,
            self.minimum,
            self.zone,
        ];
        let headings = self.file.sheet.headers().enumerate();
        let columns = headings
            .filter(|(at, heading)| {
                !heading.is_empty() && !known.contains(&Some(*at)) && !self.file.is_common(*at)
            })
            .map(|(at, heading)| {
                let parts = heading.trim_end_matches(')').rsplit_once([' ', '(', '_']);
                let sign = parts.and(Sign::in_heading(heading));
                let name = parts
                    .filter(|_| sign.is_some())
                    .map_or(heading, |(name, _)| name.trim());
                PriceColumn {
                    at,
                    zone: Some(name),
                    sign,
                }
            });
        let is_price = |column: &PriceColumn| {
            column
                .zone
                .is_some_and(|name| PRICE.contains(&&*word(name)))
        };
        let (mut prices, zones): (Vec<_>, Vec<_>) = columns.partition(is_price);
        if prices.is_empty() && self.zone.is_none() && !zones.is_empty() {
            return Ok(zones);
        }
        if prices.len() != 1 {
            return Err(self
                .file
                .sheet
                .error("it needs one price column, or else a column for each zone"));
        }
        self.file.check_headings(&[FORMAT, MINIMUM])?;
        prices[0].zone = None;
        Ok(prices)
    }

    /// False if a blank price had to be left out, since nothing has yet told the currency of its zone.
    fn add(&self, row: &Row, cards: &mut Cards) -> Result<bool, CardError> {
        let mut is_whole = true;
        let label = self.label(row)?;
        let line = self.file.line(row);
        let period = self.file.period(row)?;
        let service = cards.service_at(self.file.service(row)?, &line);
        for column in &self.prices {
            let price = money::amount(row, Some(column.at))?;
            let minimum = money::amount(row, self.minimum)?;
            let stated = [price, minimum].into_iter().flatten();
            if stated.clone().any(|(amount, _)| amount < Exact::ZERO) {
                return Err(row.error("a price must not be negative").into());
            }
            let signs = [self.file.currency(row)?, column.sign, self.title_sign];
            let signs = signs
                .into_iter()
                .flatten()
                .chain(stated.filter_map(|(_, sign)| sign));
            let zone = column
                .zone
                .or(row.get(self.zone))
                .filter(|zone| *zone != "*");
            let zone = zone.map(|zone| service.zones.priced(zone, &line));
            let zone_cards = service.cards.entry(self.file.account(row));
            let currency = match (Sign::agreed(signs), zone_cards.get(zone)) {
                (Ok(currency), _) => currency,
                (Err(_), Some(card)) if price.is_none() => card.currency,
                (Err(_), None) if price.is_none() => {
                    is_whole = false;
                    continue;
                }
                (Err(cause), _) => return Err(row.error(cause).into()),
            };
            let card = zone_cards.entry(zone, || Card {
                currency,
                line: line.clone(),
                formats: Vec::new(),
                minimum: Dated::default(),
            });
            if card.currency != currency {
                let message = format!(
                    "{} prices this zone in {}; keep to one currency",
                    card.line, card.currency.code
                );
                return Err(line.finding(message).into());
            }
            if let Some((amount, _)) = if label.is_minimum { price } else { minimum } {
                card.minimum.add(period, amount, line.clone());
            }
            if !label.is_minimum {
                let (most, band) = self.band(row, &label, price.map(|(amount, _)| amount))?;
                let known = card
                    .formats
                    .iter()
                    .position(|(format, _)| *format == label.format);
                let at = known.unwrap_or_else(|| {
                    card.formats.push((label.format.clone(), Bands::default()));
                    card.formats.len() - 1
                });
                card.formats[at]
                    .1
                    .rows
                    .entry(most)
                    .or_default()
                    .add(period, band, line.clone());
            }
        }
        Ok(is_whole)
    }

    fn label(&self, row: &Row) -> Result<Label, SheetError> {
        let mut label = match (self.measure(row, self.up_to), row.get(self.up_to)) {
            (Ok(up_to), cell) if !cell.is_some_and(|cell| cell.starts_with('+')) => Label {
                up_to,
                ..Label::default()
            },
            (Err(fault), Some(cell))
                if cell.bytes().all(|byte| b"0123456789.,".contains(&byte)) =>
            {
                return Err(fault);
            }
            (_, cell) => Label::read(cell.unwrap_or_default()).map_err(|cause| row.error(cause))?,
        };
        label.over = label.over.or(self.measure(row, self.over)?);
        label.step = label.step.or(self.measure(row, self.step)?);
        label.format = row.get(self.format).map(word).or(label.format);
        let says_nothing = label.up_to.or(label.step).is_none() && label.format.is_none();
        match says_nothing && !label.is_minimum {
            true => Err(row.error("it has no weight, step or format")),
            false => Ok(label),
        }
    }

    fn measure(&self, row: &Row, column: Option<usize>) -> Result<Option<Measure>, SheetError> {
        let Some((value, unit)) = row.measure(column)? else {
            return Ok(None);
        };
        let unit = Some(unit).filter(|unit| !unit.is_empty()).map(str::parse);
        Ok(Some((
            value,
            unit.transpose().map_err(|cause| row.error(cause))?,
        )))
    }

    fn band(
        &self,
        row: &Row,
        label: &Label,
        price: Option<Exact>,
    ) -> Result<(Weight, Band), SheetError> {
        let heading = |column: usize| self.file.sheet.headers().nth(column).and_then(unit_in);
        let in_row: Option<MassUnit> = row.parse(self.unit)?;
        let weight = |(value, unit): Measure, column: Option<usize>| {
            if value.is_sign_negative() || value > limits::MEASURE.into() {
                return Err(row.error(format_args!(
                    "{value} is not a weight from 0 to {}",
                    limits::MEASURE
                )));
            }
            let headed = || column.and_then(heading).or(self.up_to.and_then(heading));
            let unit = unit.or(in_row).or_else(headed).or(self.file.source.unit);
            let unit = unit.ok_or_else(|| {
                row.error("its weight has no unit; add a unit column, or set `unit` for this file")
            })?;
            Ok(Weight::new(value, unit))
        };
        let start = |(value, unit): Measure| {
            let above = (value.0 - Exact::new(1, value.scale())).max(Exact::ZERO);
            Ok::<_, SheetError>(Start {
                written: weight((value, unit), self.over)?,
                above: weight((Decimal(above), unit), self.over)?,
            })
        };
        let most = label
            .up_to
            .map_or(Ok(Weight::UNBOUNDED), |most| weight(most, None))?;
        let band = Band {
            start: label.over.map(start).transpose()?,
            step: label.step.map(|step| weight(step, self.step)).transpose()?,
            price,
        };
        let nothing = Weight::default();
        if most == nothing
            || band.step == Some(nothing)
            || band.start.is_some_and(|start| start.written > most)
        {
            return Err(row.error("the band holds no weight"));
        }
        Ok((most, band))
    }
}
