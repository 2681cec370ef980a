//! Finds the postcode, town and region in lines that hold a whole address, and takes them out.

use std::ops::Range;

use waybill_schemas::{Address, Text};

use super::usps::{is_military_town, is_military_zip};
use super::words::{self, Kind, Word, span};
use crate::countries::{self, Conventions};
use crate::gazetteer::Gazetteer;
use crate::locate::{choose_town, town_keys};
use crate::lookup::{Found, Match};
use crate::places::Places;
use crate::postcode::{Code, Postcode};
use crate::spelling::name_key;

/// The most words in the name of a town, a region or a country that has no comma before it.
const NAME_WORDS: usize = 6;
/// Only the end of an address is searched, so that a long text costs no more than a short one.
const TAIL_WORDS: usize = 16;

/// Moves what the address's own fields lack out of its lines.
pub(super) fn take_apart(places: &Places, country: &Conventions, address: &mut Address) {
    let mut text = Text::default();
    address
        .lines
        .iter()
        .for_each(|line| text.extend([line.as_str(), "\n"]));
    let words = words::split(&text);
    let reader = Reader {
        places,
        country,
        gazetteer: places.gazetteer(country.code),
        text: &text,
        words: &words,
    };
    let mut end = reader.before_country();
    let wanted = address.postcode.is_none() && !country.shapes.is_empty();
    let mut postcode = wanted
        .then(|| reader.postcode(end, address.city.as_deref()))
        .flatten();
    let taken = |postcode: &Option<(Range<usize>, Postcode)>| {
        postcode.as_ref().map_or(0..0, |(range, _)| range.clone())
    };
    if address.city.is_none() {
        let code = postcode
            .as_ref()
            .map(|(_, postcode)| postcode.code())
            .or(address.postcode.as_deref().map(Code::new));
        if let Some(tail) = reader.tail(
            end,
            taken(&postcode),
            code.and_then(|code| places.find(country, code)),
        ) {
            let name = |range| {
                Some(Text::from(reader.span(range).trim_matches([' ', '-'])))
                    .filter(|name| !name.is_empty())
            };
            let region = name(tail.region).map(|region| {
                region
                    .strip_prefix('(')
                    .map_or(region.as_str(), |inner| inner.trim_end_matches(')'))
                    .into()
            });
            (address.city, address.region, end) = (
                name(tail.town),
                address.region.take().or(region),
                tail.start,
            );
            postcode = postcode.or_else(|| {
                wanted
                    .then(|| reader.postcode(end, address.city.as_deref()))
                    .flatten()
            });
        }
    }
    if end < words.len() || postcode.is_some() {
        address.lines = reader.lines_without(end, taken(&postcode));
        address.postcode = address
            .postcode
            .take()
            .or(postcode.map(|(_, postcode)| postcode.written));
    }
}

struct Reader<'a> {
    places: &'a Places,
    country: &'a Conventions,
    gazetteer: &'a Gazetteer,
    text: &'a str,
    words: &'a [Word<'a>],
}

/// The words that name the town and the region, and the first word that is no longer part of the street lines.
struct Tail {
    town: Range<usize>,
    region: Range<usize>,
    start: usize,
}

impl Reader<'_> {
    fn span(&self, range: Range<usize>) -> &str {
        span(self.text, &self.words[range])
    }

    /// Where the part, between commas, that ends at `end` starts.
    fn part_start(&self, end: usize) -> usize {
        self.words[..end]
            .iter()
            .rposition(|word| word.opens)
            .unwrap_or(0)
    }

    /// Where a name that ends at `end` could start, longest first. It holds no comma, and no digit but at its end.
    fn name_starts(&self, end: usize) -> Range<usize> {
        let digit = self.words[..end.saturating_sub(1)]
            .iter()
            .rposition(|word| word.has_digit);
        self.part_start(end)
            .max(digit.map_or(0, |at| at + 1))
            .max(end.saturating_sub(NAME_WORDS))..end
    }

    /// Where the address ends, leaving out its own country's name.
    fn before_country(&self) -> usize {
        let end = self.words.len();
        let apart = |&start: &usize| {
            start > 0
                && !self.words[end - 1].has_digit
                && (self.words[start].opens || self.words[start - 1].has_digit)
        };
        let is_country = |&start: &usize| {
            let name = self.span(start..end);
            // Luxembourg and Singapore are towns too, and Newfoundland's NL is no country in Canada.
            let is_town = || {
                self.gazetteer
                    .towns_named(name_key(name))
                    .any(|town| town.population > 30_000)
            };
            let is_region =
                || self.gazetteer.regions.named(name).is_some() && self.country.names_region;
            countries::country(name) == Some(self.country.code) && !is_region() && !is_town()
        };
        self.name_starts(end)
            .filter(apart)
            .find(is_country)
            .unwrap_or(end)
    }

    fn postcode(&self, end: usize, town: Option<&str>) -> Option<(Range<usize>, Postcode)> {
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
                agrees(town) && (has_number || later_part || postcode.written.len() > 4)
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

    /// Reads the end of the address as a town and a region, on either side of the postcode.
    fn tail(&self, end: usize, postcode: Range<usize>, found: Option<Found>) -> Option<Tail> {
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
            self.gazetteer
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
        let known = before_region
            .or_else(|| Some(tail(self.town(end, found, None, anchored)?, 0..0)))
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
        let region = region.and_then(|name| self.gazetteer.regions.named(name));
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
                || region.is_none()
                    && self.words[end - 1].is(Kind::Suffix)
                    && self.names_street(&(start..end));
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
            let placed = word.opens || region.is_some() || follows_street;
            let unchecked = found.is_none() && placed || apart && region.is_some();
            self.country.usps && is_military_town(name)
                || !street && ((anchored || placed) && agrees() || unchecked && exists())
        };
        self.name_starts(end).find(is_town).map(|start| start..end)
    }

    /// The lines up to the word at `end`, with the words of `taken` cut out.
    fn lines_without(&self, end: usize, taken: Range<usize>) -> Vec<Text> {
        let pieces = match taken.end <= end && !taken.is_empty() {
            true => [0..taken.start, taken.end..end],
            false => [0..end, 0..0],
        };
        let lines = pieces
            .into_iter()
            .flat_map(|piece| self.span(piece).split('\n'));
        lines
            .map(|line| line.trim_end_matches([' ', '-', ',']))
            .filter(|line| !line.is_empty())
            .map(Text::from)
            .collect()
    }
}
