//! Lists the words of an address that could name its town, its region and its country.

use std::ops::Range;

use smallvec::SmallVec;

use super::postcode::PostcodeWords;
use super::{Ends, NAME_WORDS, Reader};
use crate::countries;
use crate::gazetteer::regions::Meaning;
use crate::normalise::usps::is_military_town;
use crate::normalise::vocabulary::Role;
use crate::normalise::words::Word;
use crate::spelling::{Key, name_key};
use crate::town_names::town_keys;

/// The most candidates of each kind, from the end backwards.
const MOST_TOWNS: usize = 12;
const MOST_REGIONS: usize = 6;

pub(super) struct TownName {
    pub(super) words: Range<usize>,
    /// Nothing for a name that the gazetteer lacks.
    pub(super) listed: Option<Listed>,
    pub(super) is_military: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Listed {
    pub(super) key: Key,
    /// Of the largest town that has the name.
    pub(super) population: u32,
    /// How many of the words the listed name accounts for.
    pub(super) words: usize,
}

pub(super) struct RegionName<'a> {
    pub(super) words: Range<usize>,
    pub(super) key: Key,
    /// Nothing for a name that the gazetteer lacks.
    pub(super) meaning: Option<&'a Meaning>,
    /// `BY`, `MX-JAL`, `75`.
    pub(super) is_code: bool,
}

impl<'a> Reader<'a> {
    /// Names end at commas, and before postcodes and counties.
    pub(super) fn ends(&self, postcodes: &[PostcodeWords]) -> Ends {
        let mut ends = Ends::new();
        // The first word that ends streets ends the street, so no name is looked for there.
        let ends_street = |word: &Word| word.is_any([Role::Suffix, Role::Whole]);
        let street_end = self.words.iter().position(ends_street).map(|last| last + 1);
        let street_end = street_end.filter(|&end| {
            end < self.words.len() && self.words[..end].iter().any(|word| word.has_digit)
        });
        for at in (1..=self.words.len()).filter(|&at| self.is_searched(at)) {
            if self.is_apart(at) && Some(at) != street_end {
                self.add_end(&mut ends, at);
            }
            if self.words[at - 1].is(Role::County) && self.country.usps {
                (at.saturating_sub(3)..at - 1).for_each(|at| self.add_end(&mut ends, at));
            }
        }
        for postcode in postcodes {
            self.add_end(&mut ends, postcode.words.start);
            if postcode.words.start == 0 && self.country.largest_first {
                self.add_end(&mut ends, (postcode.words.end + 1).min(self.words.len()));
            }
        }
        ends
    }

    fn add_end(&self, ends: &mut Ends, before: usize) {
        let is_filler = |word: &Word| word.is_dash() || word.is(Role::Caption) || word.text == "/";
        let end = self.words[..before]
            .iter()
            .rposition(|word| !is_filler(word))
            .map(|last| last + 1);
        if let Some(end) = end.filter(|end| !ends.contains(end)) {
            ends.insert(ends.partition_point(|&other| other > end), end);
        }
    }

    /// Where a name that ends at `end` could start, shortest first. It holds no comma and no digit.
    fn name_starts(&self, end: usize) -> impl Iterator<Item = usize> {
        let starts = (end.saturating_sub(NAME_WORDS)..end).rev();
        let in_name = move |&at: &usize| {
            !self.words[at].has_digit && (at + 1 == end || !self.words[at + 1].opens)
        };
        // `Alicante / Alacant` is one name, and `Santos / SP` is two.
        let is_half =
            |at: usize| at > 0 && self.words[at - 1].text == "/" && !self.country.coded_region;
        let is_word = move |&at: &usize| {
            !self.words[at].is_dash() && self.words[at].text != "/" && !is_half(at)
        };
        starts.take_while(in_name).filter(is_word)
    }

    /// The address's own country, at either end or before a postcode that ends the text.
    pub(super) fn countries(&self, ends: &mut Ends) -> SmallVec<[Range<usize>; 2]> {
        let is_last = |end: usize| self.words[end..].iter().all(|word| word.has_digit);
        let names = ends
            .iter()
            .flat_map(|&end| self.name_starts(end).map(move |start| start..end));
        let placed = names.filter(|name| {
            if name.start == 0 {
                self.country.largest_first
            } else {
                is_last(name.end)
            }
        });
        let placed = placed.filter(|name| self.may_name_country(name));
        let own = placed
            .filter(|name| countries::named(self.span(name.clone())) == Some(self.country.code));
        let names: SmallVec<[_; 2]> = own.take(2).collect();
        names.iter().for_each(|name| self.add_end(ends, name.start));
        names
    }

    /// Two letters are looked up only if they could be the country's own, as `US` and `UK` are.
    fn may_name_country(&self, name: &Range<usize>) -> bool {
        let text = self.span(name.clone());
        text.len() != 2
            || text.eq_ignore_ascii_case(self.country.code.as_str())
            || self.country.is_british()
    }

    pub(super) fn regions(&self, ends: &mut Ends) -> SmallVec<[RegionName<'a>; 4]> {
        let mut regions = SmallVec::<[RegionName; 4]>::new();
        for &end in ends.iter() {
            let coded =
                (self.words[end - 1].has_digit && self.is_apart(end - 1)).then_some(end - 1);
            let starts = self.name_starts(end).chain(coded);
            regions.extend(starts.filter_map(|start| self.region(start..end)));
        }
        regions.truncate(MOST_REGIONS);
        regions
            .iter()
            .for_each(|region| self.add_end(ends, region.words.start));
        regions
    }

    fn region(&self, words: Range<usize>) -> Option<RegionName<'a>> {
        let name = self.span(words.clone());
        let first = &self.words[words.start];
        let is_code = words.len() == 1 && is_region_code(name, self.country.code.as_str());
        let is_bracketed = name.starts_with('(');
        let is_two_names =
            self.country.coded_region && name.trim_start_matches('(').contains(['/', '(']);
        if !has_whole_brackets(name) || is_two_names {
            return None;
        }
        let meaning = self.gazetteer.regions.named(name);
        let is_military = self.country.usps && matches!(name, "AA" | "AE" | "AP");
        let is_name = self.is_apart(words.start)
            && !is_bracketed
            && !first.has_digit
            && !self.words[words.clone()].iter().any(Word::marks_street);
        let may_be_unlisted =
            words.start > 0 && (is_military || !self.country.coded_region && (is_code || is_name));
        let repeats = |given: &str| {
            meaning
                .zip(self.gazetteer.regions.named(given))
                .is_some_and(|(a, b)| a.own == b.own)
        };
        let is_wanted = self.given.region.as_deref().is_none_or(repeats);
        (is_wanted && (meaning.is_some() || may_be_unlisted)).then(|| RegionName {
            key: name_key(name),
            words,
            meaning,
            is_code,
        })
    }

    /// The names that stand by themselves, and that the post lists under this postcode.
    pub(super) fn served_towns(
        &self,
        ends: &Ends,
        postcode: Option<&PostcodeWords>,
    ) -> SmallVec<[TownName; 2]> {
        let served = |&end: &usize| {
            let postcode = postcode.filter(|_| self.given.city.is_none())?;
            let stands_alone = |&start: &usize| self.is_apart(start) || start == postcode.words.end;
            let words = self.name_starts(end).find(stands_alone)?..end;
            let text = self.span(words.clone());
            let found = postcode.found?;
            let key = name_key(text);
            let town = found.gazetteer.town_of(found.rows.listing(key)?)?;
            let listed = Listed {
                key,
                population: town.population,
                words: words.len(),
            };
            let is_plain = !has_bracket(text) && !is_military_town(text);
            is_plain.then_some(TownName {
                words,
                listed: Some(listed),
                is_military: false,
            })
        };
        ends.iter().filter_map(served).collect()
    }

    /// Where the address has a town already, only repeats of it.
    pub(super) fn towns(&self, ends: &Ends, regions: &[RegionName]) -> SmallVec<[TownName; 6]> {
        let given = self.given.city.as_deref().map(name_key);
        // No town's name ends in the code of a state.
        let state = regions.first().filter(|region| {
            region.is_code && region.meaning.is_some() && self.country.coded_region
        });
        let ends = ends
            .iter()
            .filter(|&&end| state.is_none_or(|state| state.words.end != end));
        let names = ends.flat_map(|&end| {
            let name_end = self.before_district(end);
            self.name_starts(name_end)
                .map(move |start| (start..name_end, end))
        });
        let wanted = names.filter(|(name, _)| {
            given.is_none_or(|given| given == name_key(self.span(name.clone())))
        });
        wanted
            .filter_map(|(name, end)| self.town(name, end))
            .take(MOST_TOWNS)
            .collect()
    }

    /// Where a town's name ends, if a district's number or a CEDEX follows it up to `end`.
    fn before_district(&self, end: usize) -> usize {
        let last = &self.words[end - 1];
        let digits = last.text.len() - last.ending().len();
        let is_district = self.country.numbered_districts
            && (1..=2).contains(&digits)
            && last.ending().len() <= 4
            && !last.opens;
        let end = end - usize::from(is_district);
        end - usize::from(self.words[end - 1].is(Role::Cedex) && !self.words[end - 1].opens)
    }

    /// The name, and the end of the words that go with it.
    fn town(&self, name: Range<usize>, end: usize) -> Option<TownName> {
        let cut = self.cut_before(name.start);
        let text = self.span(name.clone());
        if cut <= super::layout::FORBIDDEN || text.starts_with('(') || !has_whole_brackets(text) {
            return None;
        }
        let is_military = self.country.usps && is_military_town(text);
        let has_dash = self.words[name.clone()].iter().any(Word::is_dash);
        let is_whole_part = cut >= super::layout::AFTER_A_STREET && !has_dash;
        let mut keys = town_keys(text)
            .enumerate()
            .filter(|(rank, _)| *rank == 0 || is_whole_part || self.country.usps && !has_dash);
        let listed = keys.find_map(|(rank, key)| {
            let population = self
                .gazetteer
                .towns_named(key)
                .map(|town| town.population)
                .max()?;
            let words = if rank == 0 || self.country.usps || text.ends_with(')') {
                name.len()
            } else {
                1
            };
            Some(Listed {
                key,
                population,
                words,
            })
        });
        let is_numbered = self.words[end - 1].has_digit && !self.words[name.end].is(Role::Cedex);
        let has_districts = listed.is_some_and(|listed| listed.population >= super::evidence::CITY);
        let after_number = name.start > 0 && self.words[name.start - 1].has_digit;
        let is_possible = listed.is_some() || is_military || !has_dash && (cut > 0 || after_number);
        (is_possible && (!is_numbered || has_districts)).then_some(TownName {
            words: name.start..end,
            listed,
            is_military,
        })
    }
}

fn has_bracket(name: &str) -> bool {
    name.bytes().any(|byte| matches!(byte, b'(' | b')'))
}

/// A name holds at most one bracket, whole and at its end.
fn has_whole_brackets(name: &str) -> bool {
    let is_whole = |(before, inside): (&str, &str)| {
        !has_bracket(before) && inside.strip_suffix(')').is_some_and(|it| !has_bracket(it))
    };
    !has_bracket(name) || name.split_once('(').is_some_and(is_whole)
}

/// Up to three capitals or digits, perhaps behind the country's code, as ISO 3166-2 has them.
fn is_region_code(name: &str, country: &str) -> bool {
    let code = name
        .strip_prefix(country)
        .and_then(|rest| rest.strip_prefix('-'))
        .unwrap_or(name);
    code.len() <= 3
        && code
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}
