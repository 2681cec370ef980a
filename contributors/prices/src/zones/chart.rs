//! Stretches of postcodes that may nest or overlap, and those of them that hold an address.

use std::hash::Hash;

use foldhash::HashMap;
use waybill_places::Country;
use waybill_places::zones::Postcodes;

use super::runs::Runs;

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
    runs: Runs,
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
    /// Values with one `gist` may stand for each other. One with none stands for itself.
    pub fn new<G: Hash + Eq>(
        regions: impl IntoIterator<Item = (Region, T)>,
        gist: fn(&T) -> Option<G>,
    ) -> Self {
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
            .map(|(country, all)| (country, Stretches::new(all, gist)));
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
            is_divided |= stretches.visit(spot.postcodes, |span, value| {
                if is_own || span != Postcodes::ALL.last - Postcodes::ALL.first {
                    visit(Breadth::Postcodes(span), value);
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
    fn new<G: Hash + Eq>(mut all: Vec<(Postcodes, T)>, gist: fn(&T) -> Option<G>) -> Self {
        all.sort_by_key(|(postcodes, _)| (postcodes.first, !postcodes.last));
        let (postcodes, values): (Vec<Postcodes>, Vec<T>) = all.into_iter().unzip();
        let mut outlasting = Vec::<u32>::with_capacity(postcodes.len());
        let mut alike = Vec::with_capacity(postcodes.len());
        let mut firsts = HashMap::default();
        for (at, own) in (0..).zip(&postcodes) {
            let mut earlier = at as usize;
            while earlier > 0 && postcodes[earlier - 1].last <= own.last {
                earlier = outlasting[earlier - 1] as usize;
            }
            outlasting.push(earlier as u32);
            alike.push(
                gist(&values[at as usize]).map_or(at, |gist| *firsts.entry(gist).or_insert(at)),
            );
        }
        Self {
            runs: Runs::new(&postcodes, &alike),
            postcodes,
            values,
            outlasting,
        }
    }

    fn visit<'a>(&'a self, asked: Postcodes, mut visit: impl FnMut(u128, &'a T)) -> bool {
        if let Some(holders) = self.runs.holders(asked) {
            for &(span, at) in holders {
                visit(span, &self.values[at as usize]);
            }
            return false;
        }
        let mut left = self
            .postcodes
            .partition_point(|own| own.first <= asked.first);
        let mut is_divided = self
            .postcodes
            .get(left)
            .is_some_and(|next| next.first <= asked.last);
        while let Some(at) = left.checked_sub(1) {
            let own = self.postcodes[at];
            if own.last >= asked.last {
                visit(own.last - own.first, &self.values[at]);
                left = at;
            } else {
                is_divided |= own.last >= asked.first;
                left = self.outlasting[at] as usize;
            }
        }
        is_divided
    }
}
