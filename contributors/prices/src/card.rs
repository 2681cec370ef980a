//! One service's prices in one zone, by format and weight.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal as Exact;
use waybill_schemas::{Date, NoPrice, Text};

use crate::dated::{Dated, Entry};
use crate::findings::{Finding, Findings, Line};
use crate::money::Currency;
use crate::weight::Weight;

/// How many of a card's latest changes are checked.
const EDITIONS_CHECKED: usize = 100;

pub(crate) struct Card {
    pub currency: Currency,
    pub line: Line,
    /// The bands under `None` hold for every format.
    pub formats: Vec<(Option<Text>, Bands)>,
    pub minimum: Dated<Exact>,
}

/// By the most that each holds.
#[derive(Default)]
pub(crate) struct Bands {
    /// Until they are settled into the two lists.
    pub rows: BTreeMap<Weight, Dated<Band>>,
    limits: Vec<Weight>,
    bands: Vec<Dated<Band>>,
}

#[derive(PartialEq)]
pub(crate) struct Band {
    pub start: Option<Start>,
    /// With a step, `price` is added to that of the band below for each one.
    pub step: Option<Weight>,
    pub price: Option<Exact>,
}

/// Where a band says that it begins.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Start {
    pub written: Weight,
    /// One less in the last digit, since `1.01 to 2` follows `up to 1` with no gap.
    pub above: Weight,
}

impl Card {
    pub fn is_in_force(&self, day: Date) -> bool {
        self.formats
            .iter()
            .any(|(_, bands)| bands.on(day).next().is_some())
    }

    pub fn price(&self, weight: Weight, format: Option<&str>, day: Date) -> Result<Exact, NoPrice> {
        let of = |format| {
            let (_, bands) = self
                .formats
                .iter()
                .find(|(own, _)| own.as_deref() == format)?;
            Some(bands.price(weight, day))
        };
        match format.and_then(|_| of(format)) {
            Some(Ok(price)) => Ok(price),
            by_format => of(None)
                .or(by_format)
                .unwrap_or(Err(NoPrice::FormatNotPriced)),
        }
    }

    pub fn formats(&self) -> impl Iterator<Item = (&Text, &Line)> {
        self.formats.iter().filter_map(|(format, bands)| {
            let first = bands.bands.first()?.entries().first()?;
            Some((format.as_ref()?, &first.line))
        })
    }

    pub fn settle(&mut self) -> Result<(), Finding> {
        for (_, bands) in &mut self.formats {
            bands.settle()?;
        }
        self.minimum.settle("minimum")
    }

    pub fn check(&self, service: &str, findings: &mut Findings) {
        for (_, bands) in &self.formats {
            let entries = bands.bands.iter().flat_map(Dated::entries);
            let editions: BTreeSet<_> = entries.map(|entry| entry.period.from).collect();
            for from in editions.into_iter().rev().take(EDITIONS_CHECKED) {
                bands.check(from, findings);
            }
            let what = format!("price in this band of {service}");
            bands
                .bands
                .iter()
                .for_each(|band| band.check(&what, findings));
        }
    }
}

impl Bands {
    fn settle(&mut self) -> Result<(), Finding> {
        (self.limits, self.bands) = std::mem::take(&mut self.rows).into_iter().unzip();
        self.bands
            .iter_mut()
            .try_for_each(|band| band.settle("price to this band"))
    }

    fn on(&self, day: Date) -> impl Iterator<Item = (Weight, &Entry<Band>)> {
        self.limits
            .iter()
            .zip(&self.bands)
            .filter_map(move |(most, band)| Some((*most, band.on(day)?)))
    }

    fn price(&self, mut weight: Weight, day: Date) -> Result<Exact, NoPrice> {
        let lighter = self.limits.partition_point(|most| *most < weight);
        let mut above = self.bands[lighter..].iter().filter_map(|band| band.on(day));
        let mut lighter = self.limits[..lighter].iter().zip(&self.bands).rev();
        let mut band = &above.next().ok_or(NoPrice::PastTheCard)?.value;
        if band.start.is_some_and(|start| weight <= start.above) {
            return Err(NoPrice::BandNotPriced);
        }
        let mut for_steps = Exact::ZERO;
        loop {
            let price = band.price.ok_or(NoPrice::BandNotPriced)?;
            let Some(step) = band.step else {
                return Ok(price.saturating_add(for_steps));
            };
            let below = lighter.find_map(|(most, band)| Some((*most, &band.on(day)?.value)));
            let start = below.map(|(most, _)| most).unwrap_or_default();
            let steps = weight.steps_from(start, step);
            for_steps = for_steps.saturating_add(price.saturating_mul(steps.into()));
            let Some((_, below)) = below else {
                return Ok(for_steps);
            };
            weight = start;
            band = below;
        }
    }

    /// Checks the bands that are in force on the day when some of them begin.
    fn check(&self, from: Option<Date>, findings: &mut Findings) {
        let day = from.unwrap_or_default();
        let renewed = self
            .on(day)
            .filter(|(_, entry)| entry.period.from == from)
            .count();
        let mut below: Option<(Weight, &Entry<Band>)> = None;
        for (most, entry) in self.on(day) {
            let Band { start, step, price } = entry.value;
            let mut note = |message| findings.add(&entry.line, message);
            if price.is_none() {
                note("a band has no price, so its parcels get none".into());
            }
            if price == Some(Exact::ZERO) {
                note("a price is zero; leave it blank if the band is not offered".into());
            }
            if renewed > 1 && entry.period.from < from && entry.period.until.is_none() {
                note(format!(
                    "this band has no `until`, so it still holds among those that begin on {day}"
                ));
            }
            if let Some((reached, lighter)) = below {
                let line = lighter.line.number;
                if start.is_some_and(|start| start.above > reached) {
                    note(format!(
                        "there is a gap between this band and that of line {line}"
                    ));
                }
                if start.is_some_and(|start| {
                    start.written < reached && start.written > Weight::default()
                }) {
                    note(format!(
                        "this band overlaps that of line {line}, which wins"
                    ));
                }
                let is_flat = step.is_none() && lighter.value.step.is_none();
                if is_flat && price.is_some() && price < lighter.value.price {
                    note(format!(
                        "the price falls as the weight rises from the band of line {line}"
                    ));
                }
            }
            below = Some((most, entry));
        }
    }
}
