//! Makes up addresses over the whole built-in pack, as untidily as people type them.

use std::sync::LazyLock;

use compact_str::{ToCompactString, format_compact};
use fastrand::Rng;
use waybill_schemas::{Party, Text};

use crate::countries::{self, Conventions, Country};
use crate::gazetteer::rows::Row;
use crate::postcode::{self, Postcode};
use crate::table::{alternatives, rows};
use crate::{british_units, places};

/// Some listed codes are out of use, so a draw can fail.
const DRAWS: usize = 20;

/// One row of `data/markets.tsv`.
struct Market {
    /// None for the rest of the world.
    country: Option<Country>,
    share: u32,
    dialling_code: &'static str,
    spellings: Vec<&'static str>,
    lines: Vec<&'static str>,
    names: Vec<&'static str>,
    units: Vec<&'static str>,
    receptacle: &'static str,
}

static MARKETS: LazyLock<Vec<Market>> = LazyLock::new(|| {
    let list = |cell| alternatives(cell).collect();
    let market = |[
        country,
        share,
        dialling_code,
        spellings,
        lines,
        names,
        units,
        receptacle,
    ]: [&'static str; 8]| Market {
        country: Country::new(country),
        share: share.parse().expect("markets.tsv holds shares as numbers"),
        dialling_code,
        spellings: list(spellings),
        lines: list(lines),
        names: list(names),
        units: list(units),
        receptacle,
    };
    rows(include_str!("../data/markets.tsv"))
        .map(market)
        .collect()
});

/// A country, as often as parcels go there. Any with towns in the pack may come up.
pub fn country(rng: &mut Rng) -> Country {
    let mut ticket = rng.u32(..MARKETS.iter().map(|market| market.share).sum::<u32>());
    let market = MARKETS.iter().find(|market| {
        ticket
            .checked_sub(market.share)
            .map(|rest| ticket = rest)
            .is_none()
    });
    market.and_then(|market| market.country).unwrap_or_else(|| {
        let all: Vec<_> = countries::all().collect();
        // Three draws in four go to countries with whole postal lists, which are also where parcels go.
        let listed = rng.u8(..4) > 0;
        loop {
            let country = all[rng.usize(..all.len())];
            let suits =
                countries::conventions(country).is_some_and(|country| country.listed || !listed);
            if suits && places::built_in(country).towns().len() > 0 {
                return country;
            }
        }
    })
}

/// An address in any country.
pub fn party(rng: &mut Rng) -> Party {
    party_in(country(rng), rng)
}

/// An address, usually with a phone number, in one country. The name, email and the like are left to the caller.
pub fn party_in(country: Country, rng: &mut Rng) -> Party {
    let market = MARKETS
        .iter()
        .find(|market| market.country.is_none_or(|own| own == country));
    let market = market.expect("markets.tsv ends with a row for all");
    let mut party = countries::conventions(country)
        .map(|country| somewhere(country, rng))
        .unwrap_or_default();
    let spelling = rng.choice(&market.spellings).filter(|_| rng.u8(..4) == 0);
    party.country = spelling.copied().unwrap_or(country.as_str()).into();
    party.lines = market.lines(rng);
    if !market.dialling_code.is_empty() && rng.u8(..5) > 0 {
        party.phone = Some(format_compact!(
            "+{}{}",
            market.dialling_code,
            rng.u64(2_000_000_000..9_999_999_999)
        ));
    }
    mess_up(&mut party, rng);
    party
}

impl Market {
    fn lines(&self, rng: &mut Rng) -> Vec<Text> {
        let mut write = |patterns: &[&str], most: u32| -> Text {
            let pattern = patterns[rng.usize(..patterns.len())];
            let name = self.names[rng.usize(..self.names.len())];
            pattern
                .replace("{s}", name)
                .replace("{n}", &rng.u32(1..most).to_compact_string())
                .into()
        };
        let long_streets = self.dialling_code == "1";
        let street = write(&self.lines, if long_streets { 9000 } else { 180 });
        let unit = write(&self.units, 40);
        let receptacle = write(&[self.receptacle], 900);
        match rng.u8(..100) {
            0..3 => vec![receptacle],
            3..22 => vec![street, unit],
            _ => vec![street],
        }
    }
}

/// A town, region and postcode that belong together.
fn somewhere(country: &Conventions, rng: &mut Rng) -> Party {
    let gazetteer = places::built_in(country.code);
    // The largest of three leans towards where people live, and still reaches every village.
    let size = |&(row, _): &(Row, Text)| {
        gazetteer
            .place_of(row)
            .map_or(0, |(_, town)| town.population)
    };
    let drawn = (0..DRAWS).filter_map(|_| {
        let row = gazetteer.rows.get(rng.choice(0..gazetteer.rows.len())?);
        Some((row, postcode_of(row, country, rng)?))
    });
    let Some((row, postcode)) = drawn.take(3).max_by_key(size) else {
        let town = rng.usize(..gazetteer.towns().len().max(1));
        return Party {
            city: gazetteer.name_of(town).map(Into::into),
            ..Party::default()
        };
    };
    let region = gazetteer
        .regions
        .get(row.region)
        .filter(|_| country.names_region && rng.u8(..10) > 0);
    let spelling = |region: &crate::gazetteer::regions::Region| {
        region
            .names
            .first()
            .filter(|_| rng.u8(..4) == 0)
            .unwrap_or(&region.written)
            .into()
    };
    Party {
        city: gazetteer.place_of(row).map(|(name, _)| name.into()),
        region: region.map(spelling),
        postcode: Some(postcode),
        ..Party::default()
    }
}

/// Makes up the rest of a code of which the pack lists only the beginning.
fn postcode_of(row: Row, country: &Conventions, rng: &mut Rng) -> Option<Text> {
    let real_units = country.code.is("GB") && british_units::covers(row.code);
    let listed = &if real_units {
        british_units::draw(row.code, rng)?
    } else {
        row.code
    }
    .text();
    let whole = |text: &str| {
        Postcode::read(text, country)
            .filter(|postcode| postcode.whole)
            .map(|postcode| postcode.written)
    };
    let extended = |shape: &&str| {
        let rest = postcode::slots(shape).skip(listed.len());
        let rest = rest.map(|slot| {
            if slot == b'#' {
                rng.digit(10)
            } else {
                char::from(b"ABEHJLNPRTWXY"[rng.usize(..13)])
            }
        });
        let text = whole(&listed.chars().chain(rest).collect::<Text>())?;
        (!shape.contains(' ') || text.find(' ') == Some(listed.len())).then_some(text)
    };
    whole(listed).or_else(|| country.shapes.iter().find_map(extended))
}

fn mess_up(party: &mut Party, rng: &mut Rng) {
    let recase = |party: &mut Party, case: fn(&Text) -> Text| {
        party
            .lines
            .iter_mut()
            .chain(&mut party.city)
            .chain(&mut party.postcode)
            .for_each(|text| *text = case(text));
    };
    match rng.u8(..100) {
        0..8 => recase(party, |text| text.to_lowercase()),
        8..16 => recase(party, |text| text.to_uppercase()),
        16..26 => party
            .postcode
            .iter_mut()
            .for_each(|postcode| postcode.retain(|c| c.is_alphanumeric())),
        26..30 => party.lines[0] = format_compact!(" {} ", party.lines[0].replacen(' ', "  ", 1)),
        30..34 if party.postcode.is_some() => party.city = None,
        34..39 => {
            let last: Vec<_> = [party.region.take(), party.postcode.take()]
                .into_iter()
                .flatten()
                .collect();
            let parts = party
                .lines
                .drain(..)
                .chain(party.city.take())
                .chain([last.join(" ").into()]);
            party.lines = vec![
                parts
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join(", ")
                    .into(),
            ];
        }
        _ => {}
    }
}
