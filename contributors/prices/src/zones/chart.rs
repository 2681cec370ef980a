//! Stretches of postcodes that may nest or overlap, and those of them that hold an address.

use std::ops::Range;

use foldhash::HashMap;
use waybill_places::Country;
use waybill_places::zones::Postcodes;

/// The bits of a postcode's position that are below its first three characters.
const AFTER_OPENING: u32 = 13 * 8;

/// A country's postcodes, or with no country, the whole world.
pub(crate) type Region = (Option<Country>, Postcodes);

/// One end of a journey.
#[derive(Clone, Copy)]
pub struct Spot {
    country: Country,
    /// An ISO territory that is addressed under `country`, as Jersey is under GB.
    territory: Option<Country>,
    postcodes: Postcodes,
}

impl Spot {
    /// `postcode` is normalised, and may be only the start of one.
    pub fn new(country: Country, territory: Option<Country>, postcode: Option<&str>) -> Self {
        Self {
            country,
            territory: territory.filter(|territory| *territory != country),
            postcodes: Postcodes::of(country, postcode),
        }
    }
}

/// Less is more exact.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Breadth {
    Postcodes(u128),
    World,
}

pub(super) struct Chart<T> {
    countries: HashMap<Country, Stretches<T>>,
    world: Option<T>,
}

/// In order of their first codes, and then the longest first.
pub(super) struct Stretches<T> {
    pub postcodes: Vec<Postcodes>,
    pub values: Vec<T>,
    /// For each, how many stretches there are up to the nearest earlier one that ends later.
    outlasting: Vec<u32>,
    /// Where those that open with the same characters are, so that a long list is searched as a short one.
    openings: HashMap<u32, Range<u32>>,
}

impl<T> Default for Chart<T> {
    fn default() -> Self {
        Self {
            countries: HashMap::default(),
            world: None,
        }
    }
}

impl<T> Chart<T> {
    pub fn new(regions: impl IntoIterator<Item = (Region, T)>) -> Self {
        let mut world = None;
        let mut countries = HashMap::<_, Vec<_>>::default();
        for ((country, postcodes), value) in regions {
            match country {
                Some(country) => countries
                    .entry(country)
                    .or_default()
                    .push((postcodes, value)),
                None => world = Some(value),
            }
        }
        let countries = countries
            .into_iter()
            .map(|(country, all)| (country, Stretches::new(all)));
        Self {
            countries: countries.collect(),
            world,
        }
    }

    /// Visits every value whose region holds all of `spot`. Says whether another holds only part of it.
    pub fn visit<'a>(&'a self, spot: &Spot, mut visit: impl FnMut(Breadth, &'a T)) -> bool {
        let mut is_divided = false;
        for country in spot.territory.into_iter().chain([spot.country]) {
            let Some(stretches) = self.countries.get(&country) else {
                continue;
            };
            // A price for all of France is not one for Réunion.
            let is_own = spot.territory.is_none_or(|territory| territory == country);
            is_divided |= stretches.visit(spot.postcodes, |postcodes, value| {
                if is_own || postcodes != Postcodes::ALL {
                    visit(Breadth::Postcodes(postcodes.last - postcodes.first), value);
                }
            });
        }
        self.world
            .iter()
            .for_each(|value| visit(Breadth::World, value));
        is_divided
    }

    pub fn countries(&self) -> impl Iterator<Item = (&Country, &Stretches<T>)> {
        self.countries.iter()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.countries
            .values()
            .flat_map(|stretches| &stretches.values)
            .chain(&self.world)
    }

    pub fn has_world(&self) -> bool {
        self.world.is_some()
    }
}

impl<T> Stretches<T> {
    fn new(mut all: Vec<(Postcodes, T)>) -> Self {
        all.sort_by_key(|(postcodes, _)| (postcodes.first, !postcodes.last));
        let (postcodes, values): (Vec<Postcodes>, _) = all.into_iter().unzip();
        let mut outlasting = Vec::<u32>::with_capacity(postcodes.len());
        let mut openings = HashMap::default();
        for (at, own) in (0..).zip(&postcodes) {
            let mut earlier = at as usize;
            while earlier > 0 && postcodes[earlier - 1].last <= own.last {
                earlier = outlasting[earlier - 1] as usize;
            }
            outlasting.push(earlier as u32);
            openings.entry(opening(own)).or_insert(at..at).end = at + 1;
        }
        Self {
            postcodes,
            values,
            outlasting,
            openings,
        }
    }

    fn visit<'a>(&'a self, asked: Postcodes, mut visit: impl FnMut(Postcodes, &'a T)) -> bool {
        let near = match self.openings.get(&opening(&asked)) {
            Some(near) => near.start as usize..near.end as usize,
            None => 0..self.postcodes.len(),
        };
        let mut left =
            near.start + self.postcodes[near].partition_point(|own| own.first <= asked.first);
        let mut is_divided = self
            .postcodes
            .get(left)
            .is_some_and(|next| next.first <= asked.last);
        while let Some(at) = left.checked_sub(1) {
            let own = self.postcodes[at];
            if own.last >= asked.last {
                visit(own, &self.values[at]);
                left = at;
            } else {
                is_divided |= own.last >= asked.first;
                left = self.outlasting[at] as usize;
            }
        }
        is_divided
    }
}

fn opening(postcodes: &Postcodes) -> u32 {
    (postcodes.first >> AFTER_OPENING) as u32
}
