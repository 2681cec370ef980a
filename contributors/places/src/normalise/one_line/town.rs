//! Finds the town and the region at the end of an address.

use std::ops::Range;

use super::Reader;
use crate::locate::{choose_town, town_keys};
use crate::lookup::Found;
use crate::normalise::usps::is_military_town;
use crate::normalise::words::{Kind, Word};
use crate::spelling::name_key;

/// The words that name the town and the region, and the first word that is no longer part of the street lines.
pub(super) struct Tail {
    pub(super) town: Range<usize>,
    pub(super) region: Range<usize>,
    pub(super) start: usize,
}

impl Reader<'_> {
    /// Reads the end of the address as a town and a region, on either side of the postcode.
    pub(super) fn tail(
        &self,
        end: usize,
        postcode: Range<usize>,
        found: Option<Found>,
    ) -> Option<Tail> {
        let skip = |at: usize| {
            if at == postcode.end && !postcode.is_empty() {
                postcode.start
            } else {
                at
            }
        };
        let (end, anchored) = (skip(end), !postcode.is_empty());
        let tail = |town: Range<usize>, region: Range<usize>| Tail {
            start: skip(town.start),
            town,
            region,
        };
        let is_region = |&start: &usize| {
            self.words[start].text != "/"
                && self
                    .gazetteer
                    .regions
                    .named(self.span(start..end))
                    .is_some()
        };
        let regions = || {
            self.name_starts(end)
                .filter(is_region)
                .map(|start| start..end)
        };
        let before_region = regions().find_map(|region| {
            let town = self.town(
                skip(region.start),
                found,
                Some(self.span(region.clone())),
                anchored,
            )?;
            Some(tail(town, region))
        });
        let is_name =
            |part: &Range<usize>| self.words[part.clone()].iter().all(|word| !word.has_digit);
        let last_part = self.part_start(end)..end;
        // A county that we do not list, behind a town that the postcode confirms.
        let before_county = || {
            let town = self.town(skip(last_part.start), Some(found?), None, anchored)?;
            (is_name(&last_part) && town.start > 0).then(|| tail(town, last_part.clone()))
        };
        // In `Olot, Girona` the province is also a town, but not this postcode's.
        let names_province = || {
            let above = self.part_start(last_part.start)..last_part.start;
            let own_town = found.is_none_or(|found| {
                found
                    .row_for(name_key(self.span(last_part.clone())))
                    .is_some()
            });
            above.start > 0
                && is_name(&above)
                && !self.names_street(&above)
                && is_region(&last_part.start)
                && !own_town
        };
        let known = before_region
            .or_else(|| {
                Some(tail(
                    self.town(end, found, None, anchored)
                        .filter(|_| !names_province())?,
                    0..0,
                ))
            })
            .or_else(before_county);
        known.or_else(|| {
            // A town that we do not list is believed only where a comma or the postcode sets it apart.
            let apart = |region: &Range<usize>| {
                self.part_start(region.end) > 0 && (anchored || self.words[region.start].opens)
            };
            let region = regions().find(apart).unwrap_or(end..end);
            let town = self.name_starts(skip(region.start));
            let set_apart = town.start > 0
                && !town.is_empty()
                && (self.words[town.start].opens || anchored && town.start == postcode.end);
            match (anchored || !region.is_empty())
                && set_apart
                && is_name(&town)
                && !self.names_street(&town)
            {
                true => Some(tail(town, region)),
                false => (!region.is_empty()).then(|| tail(region.start..region.start, region)),
            }
        })
    }

    /// `Rose Cottage, Mill Lane` ends in a street, unless an earlier part was one.
    fn names_street(&self, name: &Range<usize>) -> bool {
        let is_street = |word: &Word| word.is(Kind::Suffix) || word.is(Kind::Street);
        self.words[name.clone()].iter().any(is_street)
            && !self.words[..name.start]
                .iter()
                .any(|word| word.has_digit || is_street(word))
    }

    /// The longest name of a town that ends at `end` and suits the rest of the address.
    fn town(
        &self,
        end: usize,
        found: Option<Found>,
        region: Option<&str>,
        anchored: bool,
    ) -> Option<Range<usize>> {
        let has_region = region.is_some();
        let region = region.and_then(|name| self.gazetteer.regions.mapped(name));
        let is_town = |&start: &usize| {
            let (name, word) = (self.span(start..end), &self.words[start]);
            let (apart, previous) = (
                start > 0 && word.opens,
                start.checked_sub(1).map(|at| &self.words[at]),
            );
            // `12 Victoria`, `Via Roma` and a line that is only `Church Street` are streets, whatever else bears the name.
            let street = !apart
                && (start == 1 && self.words[0].has_digit && !anchored
                    || previous.is_some_and(|word| word.opens && word.is(Kind::Street)))
                || !has_region
                    && self.words[end - 1].is(Kind::Suffix)
                    && self.names_street(&(start..end));
            // `Greater London` and `S Portland` are one name each: only a street or a postcode runs into a town.
            let leading = &self.words[self.part_start(start + 1)..start];
            let cuts_name = !apart
                && self.part_start(start + 1) > 0
                && !leading
                    .iter()
                    .any(|word| word.has_digit || word.marks_street());
            let agrees =
                || found.is_some_and(|found| town_keys(name).any(|key| found.agrees_with(key)));
            let exists = || {
                !matches!(
                    choose_town(self.gazetteer, name_key(name), region),
                    Ok(None)
                )
            };
            let follows_street =
                start > 1 && previous.is_some_and(|word| word.has_digit || word.is(Kind::Suffix));
            let placed = word.opens || has_region || follows_street;
            let unchecked = found.is_none() && placed || apart && has_region;
            self.country.usps && is_military_town(name)
                || !street
                    && !cuts_name
                    && ((anchored || placed) && agrees() || unchecked && exists())
        };
        self.name_starts(end).find(is_town).map(|start| start..end)
    }
}
