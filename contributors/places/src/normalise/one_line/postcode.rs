//! Finds the postcode among the words of an address.

use std::ops::Range;

use super::{NAME_WORDS, Reader};
use crate::locate::town_keys;
use crate::lookup::Match;
use crate::normalise::usps::is_military_zip;
use crate::normalise::words::{Kind, Word, span};
use crate::postcode::Postcode;
use crate::spelling::name_key;

/// Only the end of an address is searched, so that a long text costs no more than a short one.
const TAIL_WORDS: usize = 16;

impl Reader<'_> {
    pub(super) fn postcode(
        &self,
        end: usize,
        town: Option<&str>,
    ) -> Option<(Range<usize>, Postcode)> {
        let ends = (end.saturating_sub(TAIL_WORDS) + 1..=end).rev();
        let mut ranges = ends.flat_map(|end| [end.saturating_sub(2)..end, end - 1..end]);
        ranges.find_map(|range| {
            let words = &self.words[range.clone()];
            let joined = words.len() == 1
                || !words[1].opens && self.country.shapes.iter().any(|shape| shape.contains(' '));
            let postcode = (joined && words[0].has_digit)
                .then(|| Postcode::read(self.span(range.clone()), self.country))
                .flatten()?;
            let as_written = words.len() == 1
                || postcode.written.find(' ').is_some_and(|at| {
                    words[0].text.len() >= at
                        && postcode.written.len() - at - 1 == words[1].text.len()
                });
            (as_written && self.is_postcode(&range, end, &postcode, town))
                .then_some((range, postcode))
        })
    }

    /// Tells a postcode from a house, box or road number of the same shape.
    fn is_postcode(
        &self,
        range: &Range<usize>,
        end: usize,
        postcode: &Postcode,
        town: Option<&str>,
    ) -> bool {
        let (before, first) = (&self.words[..range.start], &self.words[range.start]);
        let numbered = |word: &Word| {
            matches!(
                word.meaning.kind,
                Kind::Box | Kind::Locker | Kind::Unit | Kind::Number | Kind::Route
            ) && !word.is_any(&["cp", "c.p."])
        };
        let owned = before.last().is_some_and(|word| {
            numbered(word) && !first.opens && self.gazetteer.regions.named(word.text).is_none()
        });
        if owned || first.text.starts_with('#') {
            return false;
        }
        let after = &self.words[range.end..end];
        let after = &after[..after.iter().take_while(|word| !word.opens).count()];
        let found = self.places.find(self.country, postcode.code());
        let agrees = |name: &str| {
            found.is_some_and(|found| town_keys(name).any(|key| found.agrees_with(key)))
        };
        let town_follows = || {
            (1..=after.len().min(NAME_WORDS)).any(|count| agrees(span(self.text, &after[..count])))
        };
        let town_precedes = || {
            self.name_starts(range.start)
                .any(|start| agrees(self.span(start..range.start)))
        };
        let listed = found.is_some_and(|found| found.matched > Match::Neighbours);
        let lettered = postcode
            .written
            .bytes()
            .any(|byte| byte.is_ascii_alphabetic());
        if !postcode.whole {
            return listed
                && (after.is_empty() && town_precedes() || town_follows() || lettered && end == 1);
        }
        if lettered && (listed || after.is_empty() && self.country.shapes.len() > 1) {
            return true;
        }
        let later_part = self.part_start(range.end) > 0;
        let has_number = before
            .iter()
            .any(|word| word.has_digit || word.is(Kind::NoNumber));
        let street_follows = after
            .iter()
            .any(|word| word.is(Kind::Suffix) || word.is(Kind::Street));
        let military = self.country.usps && is_military_zip(&postcode.written);
        match town {
            Some(town) if after.is_empty() => {
                let long = postcode.written.len() > 4;
                let unlisted_town = || self.gazetteer.towns_named(name_key(town)).next().is_none();
                agrees(town) && (has_number || later_part || long)
                    || long && has_number && found.is_some() && unlisted_town()
            }
            Some(_) => town_follows() && !street_follows,
            None if after.is_empty() && range.end == end => {
                later_part && !first.opens
                    || has_number && (later_part || listed || military)
                    || town_precedes()
                    || listed && (first.opens || postcode.written.len() > 4)
            }
            None if after.is_empty() => listed && has_number && later_part || town_precedes(),
            None if self.country.usps => !street_follows && town_follows(),
            None => {
                !street_follows && later_part && first.opens && (has_number || listed)
                    || town_follows()
            }
        }
    }
}
