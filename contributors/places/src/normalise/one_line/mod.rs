//! Finds the postcode, town and region in lines that hold a whole address, and takes them out.
//!
//! Each of these, and the country's name, has a few candidates among the words. Every choice of them is scored
//! by what the gazetteer says of it and by how it cuts the text. Taking nothing out scores zero.

mod evidence;
mod layout;
mod names;
mod postcode;

use std::ops::Range;

use smallvec::SmallVec;
use waybill_schemas::{Address, Text};

use super::vocabulary::Role;
use super::words::{self, Word, span};
use crate::countries::Conventions;
use crate::gazetteer::Gazetteer;
use crate::lookup::Found;
use crate::places::Places;
use evidence::Agreement;
use layout::Layout;
use names::{RegionName, TownName};
use postcode::PostcodeWords;

/// The most words in the name of a town, a region or a country.
const NAME_WORDS: usize = 6;
/// Only the ends of an address are searched, so that a long text costs no more than a short one.
const TAIL_WORDS: usize = 16;
const HEAD_WORDS: usize = 6;

struct Reader<'a> {
    places: &'a Places,
    country: &'static Conventions,
    gazetteer: &'a Gazetteer,
    /// What the address's own fields hold.
    given: &'a Address,
    text: &'a str,
    words: &'a [Word<'a>],
}

/// One way to read the words.
#[derive(Clone, Copy, Default)]
struct Reading<'a> {
    postcode: Option<&'a PostcodeWords<'a>>,
    town: Option<&'a TownName>,
    region: Option<&'a RegionName<'a>>,
    country: Option<&'a Range<usize>>,
}

/// The reading that leads so far.
struct Best<'a> {
    reading: Reading<'a>,
    layout: Layout,
    score: i32,
    /// Nothing beats a postcode and a town that agree, with no word left over.
    is_settled: bool,
}

/// What a reading takes out of the lines, and what it leaves.
struct Parts {
    lines: Vec<Text>,
    town: Option<Text>,
    region: Option<Text>,
    postcode: Option<Text>,
}

/// Moves what the address's own fields lack out of its lines.
pub(super) fn take_apart(places: &Places, country: &'static Conventions, address: &mut Address) {
    if let Some(parts) = parts(places, country, address) {
        address.lines = parts.lines;
        address.city = address.city.take().or(parts.town);
        address.region = address.region.take().or(parts.region);
        address.postcode = address.postcode.take().or(parts.postcode);
    }
}

fn parts(places: &Places, country: &'static Conventions, given: &Address) -> Option<Parts> {
    let text = words::joined(&given.lines);
    let words = words::split(&text, country);
    let reader = Reader {
        places,
        country,
        gazetteer: places.gazetteer(country.code),
        given,
        text: &text,
        words: &words,
    };
    reader.best_parts()
}

fn or_none<T>(candidates: &[T]) -> impl Iterator<Item = Option<&T>> {
    candidates.iter().map(Some).chain([None])
}

impl Reader<'_> {
    fn best_parts(&self) -> Option<Parts> {
        let postcodes = self.postcodes();
        if postcodes.is_empty() && (self.given.city.is_some() || self.is_only_a_street()) {
            return None;
        }
        let mut ends = self.ends(&postcodes);
        let countries = self.countries(&mut ends);
        let regions = self.regions(&mut ends);
        let best_with = |towns: &[TownName]| {
            let best = self.best_reading(&postcodes, towns, &regions, &countries)?;
            Some((best.is_settled, self.parts(&best.reading, &best.layout)))
        };
        // Most addresses name a town that their postcode serves, and need no look-up of any other.
        let served = self.served_towns(&ends, postcodes.first());
        if !served.is_empty()
            && let Some((true, parts)) = best_with(&served)
        {
            return Some(parts);
        }
        best_with(&self.towns(&ends, &regions)).map(|(_, parts)| parts)
    }

    fn best_reading<'r>(
        &self,
        postcodes: &'r [PostcodeWords],
        towns: &'r [TownName],
        regions: &'r [RegionName],
        countries: &'r [Range<usize>],
    ) -> Option<Best<'r>> {
        let given_postcode = self
            .given_postcode()
            .filter(|_| !towns.is_empty() || !regions.is_empty());
        let mut best: Option<Best> = None;
        let is_settled = |best: &Option<Best>| best.as_ref().is_some_and(|best| best.is_settled);
        for postcode in or_none(postcodes) {
            if is_settled(&best) {
                break;
            }
            let found = postcode.map_or(given_postcode, |postcode| postcode.found);
            for town in or_none(towns) {
                if is_settled(&best) && town.is_none() {
                    break;
                }
                let agreement = self.agreement(town, found);
                for region in or_none(regions) {
                    for country in or_none(countries) {
                        let reading = Reading {
                            postcode,
                            town,
                            region,
                            country,
                        };
                        let to_beat = best.as_ref().map_or(0, |best| best.score);
                        let scored = self.scored(reading, found, agreement);
                        if let Some(better) = scored.filter(|it| it.score > to_beat) {
                            best = Some(better);
                        }
                    }
                }
            }
        }
        best
    }

    fn scored<'r>(
        &self,
        reading: Reading<'r>,
        found: Option<Found>,
        agreement: Agreement,
    ) -> Option<Best<'r>> {
        let layout = self.layout(&reading, agreement)?;
        let agrees = agreement >= Agreement::Near && reading.town.is_some();
        Some(Best {
            score: layout.score + self.evidence(&reading, found, agreement)?,
            is_settled: agrees && layout.kept.len() == 1,
            reading,
            layout,
        })
    }

    /// `12 Park Road` and `Lindenweg 2` need no look-up.
    fn is_only_a_street(&self) -> bool {
        let Some((last, others)) = self.words.split_last() else {
            return true;
        };
        let is_one_part = self.words[1..].iter().all(|word| !word.opens);
        let ends_street = last.is(Role::Suffix) && !others.iter().any(Word::marks_street)
            || last.has_digit && !self.country.numbered_districts && !self.country.largest_first;
        is_one_part && ends_street
    }

    fn parts(&self, reading: &Reading, layout: &Layout) -> Parts {
        let name = |range: &Range<usize>| {
            let name = self.span(range.clone()).trim_matches([' ', '-']);
            let bracketed = name
                .strip_prefix('(')
                .and_then(|name| name.strip_suffix(')'));
            Text::from(bracketed.unwrap_or(name))
        };
        let kept = layout.kept.iter().map(|range| self.span(range.clone()));
        let lines = kept.flat_map(|text| text.split('\n'));
        let lines = lines.map(|line| line.trim_end_matches([' ', '-', ',']));
        Parts {
            lines: lines
                .filter(|line| !line.is_empty())
                .map(Text::from)
                .collect(),
            town: reading.town.map(|town| name(&town.words)),
            region: reading.region.map(|region| name(&region.words)),
            postcode: reading.postcode.map(|postcode| postcode.written.clone()),
        }
    }

    fn span(&self, range: Range<usize>) -> &str {
        span(self.text, &self.words[range])
    }

    /// Whether a comma, a dash, a bracket or an end of the text stands before the word at `at`.
    fn is_apart(&self, at: usize) -> bool {
        let Some(word) = self.words.get(at) else {
            return true;
        };
        word.opens || word.is_dash() || word.text.starts_with('(') || self.words[at - 1].is_dash()
    }

    /// Whether the word at `at` is near enough to an end of the text to be searched.
    fn is_searched(&self, at: usize) -> bool {
        at <= HEAD_WORDS || at + TAIL_WORDS >= self.words.len()
    }
}

/// The places where a name could end.
type Ends = SmallVec<[usize; 16]>;
