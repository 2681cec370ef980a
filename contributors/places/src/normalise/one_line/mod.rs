//! Finds the postcode, town and region in lines that hold a whole address, and takes them out.

mod postcode;
mod town;

use std::ops::Range;

use waybill_schemas::{Address, Text};

use super::words::{self, Word, span};
use crate::countries::{self, Conventions};
use crate::gazetteer::Gazetteer;
use crate::places::Places;
use crate::postcode::{Code, Postcode};
use crate::spelling::name_key;

/// The most words in the name of a town, a region or a country that has no comma before it.
const NAME_WORDS: usize = 6;

/// Moves what the address's own fields lack out of its lines.
pub(super) fn take_apart(places: &Places, country: &'static Conventions, address: &mut Address) {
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
    country: &'static Conventions,
    gazetteer: &'a Gazetteer,
    text: &'a str,
    words: &'a [Word<'a>],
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
            let reads = |range| {
                Postcode::read(self.span(range), self.country)
                    .is_some_and(|postcode| postcode.whole)
            };
            let after_postcode = || {
                (start.saturating_sub(NAME_WORDS).max(1)..start).any(|at| {
                    self.words[at].has_digit && (reads(at..at + 1) || reads(at - 1..at + 1))
                })
            };
            // The end of `7813 NL` is the postcode's.
            start > 0
                && !self.words[end - 1].has_digit
                && (self.words[start].opens || after_postcode() && !reads(start - 1..end))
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
