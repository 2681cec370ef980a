//! Which of a service's zones a journey is in.

mod chart;
mod runs;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use waybill_places::Country;
use waybill_places::zones::Postcodes;
use waybill_schemas::spelling::quoted;
use waybill_schemas::{Date, NoPrice, Text};

pub(crate) use chart::Region;
pub use chart::Spot;
use chart::{Chart, Stretches};

use crate::dated::{Dated, Period};
use crate::findings::{Finding, Findings, Line};
use crate::source::word;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ZoneId(u32);

#[derive(Default)]
pub(crate) struct Zones {
    zones: Vec<Zone>,
    ids: HashMap<Text, ZoneId>,
    /// By origin and then destination, until they are settled into `chart`.
    pub rows: HashMap<Region, HashMap<Region, Dated<ZoneId>>>,
    chart: Chart<Chart<Dated<ZoneId>>>,
}

struct Zone {
    name: Text,
    /// Where it is first named.
    line: Line,
    is_charted: bool,
}

impl Zones {
    /// The zone that a card names. `Zone 02` and `2` are the same.
    pub fn priced(&mut self, name: &str, line: &Line) -> ZoneId {
        let next = ZoneId(self.zones.len() as u32);
        *self.ids.entry(key(name)).or_insert_with(|| {
            self.zones.push(Zone {
                name: name.into(),
                line: line.clone(),
                is_charted: false,
            });
            next
        })
    }

    /// The zone that a chart names, whose spelling of it is kept.
    pub fn charted(&mut self, name: &str, line: &Line) -> ZoneId {
        let id = self.priced(name, line);
        let zone = &mut self.zones[id.0 as usize];
        if !std::mem::replace(&mut zone.is_charted, true) {
            zone.name = name.into();
        }
        id
    }

    pub fn named(&self, name: &str) -> Option<ZoneId> {
        self.ids.get(&key(name)).copied()
    }

    pub fn name(&self, zone: ZoneId) -> &Text {
        &self.zones[zone.0 as usize].name
    }

    /// The most exact destination wins, and then the most exact origin.
    pub fn find(&self, from: &Spot, to: &Spot, day: Date) -> Result<ZoneId, NoPrice> {
        let mut best = None;
        let mut is_divided = false;
        is_divided |= self.chart.visit(from, |origin, destinations| {
            is_divided |= destinations.visit(to, |destination, zone| {
                let exactness = (destination, origin);
                if let Some(entry) = zone.on(day)
                    && best.is_none_or(|(most, _)| exactness < most)
                {
                    best = Some((exactness, entry.value));
                }
            });
        });
        match best {
            _ if is_divided => Err(NoPrice::PostcodeNeeded),
            Some((_, zone)) => Ok(zone),
            None => Err(NoPrice::NoZone),
        }
    }

    pub fn settle(&mut self) -> Result<(), Finding> {
        let mut rows = std::mem::take(&mut self.rows);
        let zones = rows.values_mut().flat_map(HashMap::values_mut);
        let faults = zones.filter_map(|zone| zone.settle("zone to these postcodes").err());
        if let Some(first) = faults.min() {
            return Err(first);
        }
        self.chart = Chart::new(
            rows.into_iter()
                .map(|(origin, to)| (origin, Chart::new(to, gist))),
            |_| None::<()>,
        );
        Ok(())
    }

    pub fn check(
        &self,
        service: &str,
        is_priced: impl Fn(ZoneId) -> bool,
        findings: &mut Findings,
    ) {
        for (id, zone) in (0..).map(ZoneId).zip(&self.zones) {
            let name = quoted(&zone.name);
            if !zone.is_charted {
                findings.add(
                    &zone.line,
                    format!("no row of the zones leads to {name} of {service}"),
                );
            } else if !is_priced(id) {
                findings.add(
                    &zone.line,
                    format!("no card prices the zone {name} of {service}"),
                );
            }
        }
        let what = format!("zone of {service} for these postcodes");
        // A row for a whole country closes its gaps, even if it is another origin's.
        let has_world = self.chart.values().any(Chart::has_world);
        let countries = self.chart.values().flat_map(Chart::countries);
        let whole = countries.filter(|(_, stretches)| stretches.postcodes[0] == Postcodes::ALL);
        let whole: HashSet<_> = whole.map(|(country, _)| country).collect();
        for destinations in self.chart.values() {
            destinations
                .values()
                .for_each(|zone| zone.check(&what, findings));
            for (country, stretches) in destinations.countries() {
                check_overlaps(stretches, findings);
                if !has_world && !whole.contains(country) {
                    check_gaps(service, *country, stretches, findings);
                }
            }
        }
    }
}

/// All that a row says, but for where it is written.
fn gist(zone: &Dated<ZoneId>) -> Option<SmallVec<[(Period, ZoneId); 2]>> {
    let entries = zone.entries().iter();
    Some(entries.map(|entry| (entry.period, entry.value)).collect())
}

fn key(name: &str) -> Text {
    let name = word(name);
    let bare = name
        .strip_prefix("zone")
        .map_or(&*name, |rest| rest.trim_start_matches('_'));
    bare.trim_start_matches('0').into()
}

fn lined(
    stretches: &Stretches<Dated<ZoneId>>,
) -> impl Iterator<Item = (&Postcodes, ZoneId, &Line)> {
    let both = stretches.postcodes.iter().zip(&stretches.values);
    both.filter_map(|(postcodes, zone)| {
        let latest = zone.entries().last()?;
        Some((postcodes, latest.value, &latest.line))
    })
}

/// One stretch inside another is an exception, and meant. One that only crosses another is a slip.
fn check_overlaps(stretches: &Stretches<Dated<ZoneId>>, findings: &mut Findings) {
    let mut open: Vec<(&Postcodes, ZoneId, &Line)> = Vec::new();
    for (own, zone, line) in lined(stretches) {
        while let Some((other, other_zone, other_line)) =
            open.pop_if(|(other, ..)| other.last < own.last)
        {
            if other.last >= own.first && other_zone != zone {
                findings.add(line, format!("its postcodes overlap those of {other_line}, in another zone; the narrower wins"));
            }
        }
        open.push((own, zone, line));
    }
}

/// Notes the first gap only, since a long list has one for every code that is not in use.
fn check_gaps(
    service: &str,
    country: Country,
    stretches: &Stretches<Dated<ZoneId>>,
    findings: &mut Findings,
) {
    let mut reached: Option<u128> = None;
    for (own, _, line) in lined(stretches) {
        if reached.is_some_and(|last| own.first > last && !is_next(last, own.first)) {
            let country = country.as_str();
            let message = format!(
                "some postcodes of {country} before these have no zone of {service}; a row with * would take them"
            );
            return findings.add(line, message);
        }
        reached = reached.max(Some(own.last));
    }
}

/// Whether no code of digits lies between two positions.
fn is_next(last: u128, first: u128) -> bool {
    let number = |position: u128| {
        let digits = position
            .to_be_bytes()
            .map(|byte| byte.clamp(b'0', b'9') - b'0');
        digits
            .into_iter()
            .fold(0, |number, digit| number * 10 + u64::from(digit))
    };
    number(last) + 1 == number(first)
}
