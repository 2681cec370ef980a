//! One country's postcodes, towns and regions, and the look-ups on them.

pub(crate) mod compile;
pub(crate) mod geonames;
mod join_regions;
pub(crate) mod regions;
mod rurality;
pub(crate) mod stored;

use std::sync::OnceLock;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::point::Point;
use crate::postcode::Code;
use crate::slots::{Slots, scatter};
use crate::spelling::{Key, name_key};
use regions::{RegionId, Regions};

/// Marks a postcode that belongs to a firm or a building and so names no town.
const NAMELESS: u32 = u32::MAX;

/// A position, and whether it is rural.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spot {
    pub(crate) point: Point,
    pub(crate) rural: Option<bool>,
}

impl Spot {
    /// The most central of many places, rural or not if three in four agree, and how far nine in ten lie from it.
    pub(crate) fn typical<T>(places: &[T], spot: impl Fn(&T) -> Self) -> Option<(Self, f32)> {
        const SAMPLE: usize = 24;
        let sample: SmallVec<[Self; SAMPLE]> = places
            .iter()
            .step_by(places.len().div_ceil(SAMPLE).max(1))
            .map(spot)
            .collect();
        let point = sample[Point::most_central(sample.iter().map(|spot| spot.point))?].point;
        let agreed = |&rural: &bool| {
            sample
                .iter()
                .filter(|spot| spot.rural == Some(rural))
                .count()
                * 4
                >= sample.len() * 3
        };
        let mut distances: SmallVec<[f32; SAMPLE]> =
            sample.iter().map(|spot| spot.point.km_to(point)).collect();
        distances.sort_unstable_by(f32::total_cmp);
        let spread = distances[sample.len() - 1 - sample.len() / 10];
        Some((
            Self {
                point,
                rural: [true, false].into_iter().find(agreed),
            },
            spread,
        ))
    }
}

/// One place that a postcode serves. A code's main place comes first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) code: Code,
    pub(crate) spot: Spot,
    pub(crate) region: RegionId,
    name: u32,
    /// Half of the name's key, so that checking a town against its postcode reads nothing but the rows.
    name_mark: u32,
}

/// Where one code's rows are, and some bits of its hash that spare reading other codes' rows.
#[derive(Clone, Copy, Default, PartialEq)]
struct Run {
    start: u32,
    length: u16,
    mark: u16,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Town {
    pub(crate) spot: Spot,
    /// Zero where only the postal list knows the place.
    pub(crate) population: u32,
    pub(crate) region: RegionId,
}

impl Town {
    /// How far the town reaches from its centre, at 3,000 people to the square kilometre.
    pub(crate) fn reach_km(&self) -> f32 {
        (self.population as f32 / (3000.0 * std::f32::consts::PI)).sqrt()
    }
}

/// One spelling of one town. Its text ends where the next one's starts.
#[derive(Clone, Copy)]
struct Name {
    start: u32,
    town: u32,
}

#[derive(Default)]
pub(crate) struct Gazetteer {
    /// Sorted by code.
    pub(crate) rows: Vec<Row>,
    pub(crate) towns: Vec<Town>,
    pub(crate) regions: Regions,
    names: Vec<Name>,
    /// Every name, each followed by a line break.
    text: String,
    by_code: Slots<Run>,
    by_name: OnceLock<NameIndex>,
    long_codes: OnceLock<bool>,
}

/// The names with one key form a chain through `earlier`.
struct NameIndex {
    latest: HashMap<Key, u32>,
    earlier: Vec<u32>,
}

impl Gazetteer {
    pub(crate) fn postcodes(&self) -> usize {
        self.rows.chunk_by(|a, b| a.code == b.code).count()
    }

    pub(crate) fn rows_of(&self, code: Code) -> &[Row] {
        let marked = self
            .by_code
            .candidates(code.0)
            .filter(|run| run.mark == scatter(code.0) as u16);
        let mut runs = marked.map(|run| &self.rows[run.start as usize..][..run.length.into()]);
        runs.find(|rows| rows[0].code == code).unwrap_or_default()
    }

    pub(crate) fn rows_starting(&self, prefix: Code) -> &[Row] {
        let (rest, last) = (self.rows_from(prefix), prefix.last_extension());
        &rest[..rest.partition_point(|row| row.code <= last)]
    }

    fn rows_from(&self, code: Code) -> &[Row] {
        &self.rows[self.rows.partition_point(|row| row.code < code)..]
    }

    /// The name that the post gives a row's place, and the town that this is.
    pub(crate) fn place_of(&self, row: &Row) -> Option<(&str, &Town)> {
        let name = self.names.get(row.name as usize)?;
        Some((
            self.spelling(row.name as usize),
            &self.towns[name.town as usize],
        ))
    }

    pub(crate) fn name_of(&self, town: usize) -> Option<&str> {
        let first = self
            .names
            .partition_point(|name| (name.town as usize) < town);
        (first < self.names.len()).then(|| self.spelling(first))
    }

    /// Every spelling with the index of its town. A town's own name comes before its others.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = (&str, usize)> {
        self.text
            .split_terminator('\n')
            .zip(self.names.iter().map(|name| name.town as usize))
    }

    pub(crate) fn towns_named(&self, key: Key) -> impl Iterator<Item = &Town> + Clone {
        let index = self.by_name.get_or_init(|| self.index_names());
        let earlier =
            |&name: &u32| Some(index.earlier[name as usize]).filter(|&name| name != NAMELESS);
        std::iter::successors(index.latest.get(&key).copied(), earlier)
            .map(|name| &self.towns[self.names[name as usize].town as usize])
    }

    /// The one of `rows` that serves a town of this name.
    pub(crate) fn row_for<'a>(&self, rows: &'a [Row], town: Key) -> Option<&'a Row> {
        // Most addresses spell their town as the post does, and those never need the index of names.
        let listed = rows
            .iter()
            .find(|row| row.name_mark == town as u32 && row.name != NAMELESS);
        listed.or_else(|| {
            let named: SmallVec<[&Town; 16]> = self.towns_named(town).collect();
            rows.iter().find(|row| {
                self.place_of(row)
                    .is_some_and(|(_, own)| named.iter().any(|&town| std::ptr::eq(town, own)))
            })
        })
    }

    /// Whether any code is longer than a British outward code.
    pub(crate) fn has_long_codes(&self) -> bool {
        *self
            .long_codes
            .get_or_init(|| self.rows.iter().any(|row| row.code.len() > 4))
    }

    fn spelling(&self, name: usize) -> &str {
        let end = self
            .names
            .get(name + 1)
            .map_or(self.text.len(), |next| next.start as usize);
        &self.text[self.names[name].start as usize..end - 1]
    }

    /// Prepares the look-ups that nearly every address needs.
    fn index_rows(&mut self) {
        let marks: Vec<_> = self
            .spellings()
            .map(|(name, _)| name_key(name) as u32)
            .collect();
        self.rows
            .iter_mut()
            .for_each(|row| row.name_mark = marks.get(row.name as usize).copied().unwrap_or(0));
        let runs = self
            .rows
            .chunk_by(|a, b| a.code == b.code)
            .scan(0, |next, rows| {
                let (code, start) = (
                    rows[0].code.0,
                    std::mem::replace(next, *next + rows.len() as u32),
                );
                Some((
                    code,
                    Run {
                        start,
                        length: rows.len().try_into().unwrap_or(u16::MAX),
                        mark: scatter(code) as u16,
                    },
                ))
            });
        self.by_code = Slots::new(runs.collect::<Vec<_>>().into_iter());
    }

    fn index_names(&self) -> NameIndex {
        let mut latest = HashMap::with_capacity_and_hasher(self.names.len(), Default::default());
        let chain =
            |(name, (spelling, _))| latest.insert(name_key(spelling), name).unwrap_or(NAMELESS);
        let earlier = (0..).zip(self.spellings()).map(chain).collect();
        NameIndex { latest, earlier }
    }
}
