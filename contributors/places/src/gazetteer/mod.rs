//! One country's postcodes, towns and regions, and the look-ups on them.

pub(crate) mod compile;
pub(crate) mod geonames;
mod join_regions;
mod names;
mod namesakes;
pub(crate) mod regions;
pub(crate) mod rows;
mod rurality;
pub(crate) mod stored;

use smallvec::SmallVec;

use crate::packed::Packed;
use crate::point::Point;
use crate::spelling::Key;
use names::Names;
use regions::{RegionId, Regions};
use rows::{Row, Rows, Run};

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
    pub(crate) fn typical(places: usize, spot: impl Fn(usize) -> Self) -> Option<(Self, f32)> {
        const SAMPLE: usize = 24;
        let sample: SmallVec<[Self; SAMPLE]> = (0..places)
            .step_by(places.div_ceil(SAMPLE).max(1))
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

    pub(crate) fn fields(self) -> [i32; 3] {
        [
            self.point.lat,
            self.point.lon,
            self.rural.map_or(-1, i32::from),
        ]
    }

    pub(crate) fn from_fields([lat, lon, rural]: [i32; 3]) -> Self {
        Self {
            point: Point { lat, lon },
            rural: (rural >= 0).then_some(rural == 1),
        }
    }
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

    fn fields(self) -> [i32; 5] {
        let [lat, lon, rural] = self.spot.fields();
        // As a signed number, "no region" lies next to the first.
        [
            lat,
            lon,
            rural,
            self.population as i32,
            (self.region as i16).into(),
        ]
    }

    fn from_fields([lat, lon, rural, population, region]: [i32; 5]) -> Self {
        Self {
            spot: Spot::from_fields([lat, lon, rural]),
            population: population as u32,
            region: region as RegionId,
        }
    }
}

#[derive(Default)]
pub(crate) struct Gazetteer {
    pub(crate) rows: Rows,
    pub(crate) regions: Regions,
    towns: Packed<5>,
    names: Names,
}

impl Gazetteer {
    pub(crate) fn towns(&self) -> impl ExactSizeIterator<Item = Town> {
        (0..self.towns.len()).map(|town| self.town(town))
    }

    /// The name that the post gives a row's place, and the town that this is.
    pub(crate) fn place_of(&self, row: Row) -> Option<(&str, Town)> {
        Some((self.names.spelling(row.name()?), self.town_of(row)?))
    }

    pub(crate) fn town_of(&self, row: Row) -> Option<Town> {
        Some(self.town(self.names.town(row.name()?)))
    }

    pub(crate) fn name_of(&self, town: usize) -> Option<&str> {
        self.names.own_name(town)
    }

    /// Every spelling with the index of its town. A town's own name comes before its others.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = (&str, usize)> {
        (0..self.names.len()).map(|name| (self.names.spelling(name), self.names.town(name)))
    }

    pub(crate) fn towns_named(&self, key: Key) -> impl Iterator<Item = Town> + Clone {
        self.names.towns_named(key).map(|town| self.town(town))
    }

    /// The one of `rows` that serves a town of this name.
    pub(crate) fn row_for(&self, rows: Run, town: Key) -> Option<Row> {
        // Most addresses spell their town as the post does, and those never need the index of names.
        rows.listing(town).or_else(|| {
            let named: SmallVec<[usize; 16]> = self.names.towns_named(town).collect();
            rows.iter().find(|row| {
                row.name()
                    .is_some_and(|name| named.contains(&self.names.town(name)))
            })
        })
    }

    fn town(&self, town: usize) -> Town {
        Town::from_fields(self.towns.get(town))
    }
}
