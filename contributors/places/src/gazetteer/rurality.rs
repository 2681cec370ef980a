//! Decides, while a gazetteer is compiled, which places are rural: by the people who live in towns around them.

use crate::countries::Country;

use super::Town;
use crate::point::Point;
use crate::table::rows;

/// Towns so large that their reach would widen every search are kept apart.
const SMALL_REACH_KM: f32 = 3.0;

pub(super) struct Census {
    radius_km: f32,
    rural_below: u64,
    urban_from: u64,
    /// Sorted by latitude.
    small: Vec<Town>,
    large: Vec<Town>,
}

impl Census {
    pub(super) fn new(country: Country, towns: &[Town]) -> Self {
        let mut rules = rows::<4>(include_str!("../../data/rurality.tsv"));
        let [_, rule @ ..]: [_; 4] = rules
            .find(|[code, ..]| [country.as_str(), "*"].contains(code))
            .expect("rurality.tsv ends with a rule for all");
        let [radius_km, rural_below, urban_from] =
            rule.map(|cell| cell.parse::<u64>().expect("rurality.tsv holds numbers"));
        let peopled = towns.iter().filter(|town| town.population > 0);
        let (mut small, large): (Vec<Town>, _) =
            peopled.partition(|town| town.reach_km() <= SMALL_REACH_KM);
        small.sort_by_key(|town| town.spot.point.lat);
        Self {
            radius_km: radius_km as f32,
            rural_below,
            urban_from,
            small,
            large,
        }
    }

    pub(super) fn rural(&self, point: Point) -> Option<bool> {
        // A country of one town, such as the Vatican, cannot be judged without its neighbours.
        if self.small.len() + self.large.len() < 2 && self.large.is_empty() {
            return None;
        }
        let band = Point::steps(self.radius_km + SMALL_REACH_KM);
        let south = self
            .small
            .partition_point(|town| town.spot.point.lat < point.lat - band);
        let near = self.small[south..]
            .iter()
            .take_while(|town| town.spot.point.lat <= point.lat + band);
        let reaching = near
            .chain(&self.large)
            .filter(|town| point.is_within(self.radius_km + town.reach_km(), town.spot.point));
        let people: u64 = reaching.map(|town| u64::from(town.population)).sum();
        (people < self.rural_below || people >= self.urban_from)
            .then_some(people < self.rural_below)
    }
}
