//! Terms that hold in every zone, and those of single zones.

use crate::zones::ZoneId;

pub(crate) struct ByZone<T> {
    everywhere: Option<T>,
    /// In order, and apart from their terms, so that a search reads one cache line.
    zones: Vec<ZoneId>,
    terms: Vec<T>,
}

impl<T> Default for ByZone<T> {
    fn default() -> Self {
        Self {
            everywhere: None,
            zones: Vec::new(),
            terms: Vec::new(),
        }
    }
}

impl<T> ByZone<T> {
    /// With no zone, those that hold in every zone.
    #[inline]
    pub fn get(&self, zone: Option<ZoneId>) -> Option<&T> {
        match zone {
            Some(zone) => self.terms.get(self.zones.binary_search(&zone).ok()?),
            None => self.everywhere.as_ref(),
        }
    }

    pub fn entry(&mut self, zone: Option<ZoneId>, new: impl FnOnce() -> T) -> &mut T {
        let Some(zone) = zone else {
            return self.everywhere.get_or_insert_with(new);
        };
        let at = self.zones.binary_search(&zone).unwrap_or_else(|at| {
            self.zones.insert(at, zone);
            self.terms.insert(at, new());
            at
        });
        &mut self.terms[at]
    }

    pub fn is_empty(&self) -> bool {
        self.everywhere.is_none() && self.terms.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.everywhere.iter().chain(&self.terms)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.everywhere.iter_mut().chain(&mut self.terms)
    }
}
