//! Finds the territory that an address lies in: by its postcode if that will do, and else by its names.

use waybill_places::{Doubt, Located, Places, start_of_postcode};
use waybill_schemas::{Address, AddressKind, Text};

use crate::atlas::{ATLAS, Part, Territory, plain_name};

/// The territory that an address most likely lies in, and any others that it leaves open.
pub struct Found<'a> {
    pub territory: Territory<'a>,
    pub others: Vec<Territory<'a>>,
}

impl<'a> Found<'a> {
    fn only(territory: Territory<'a>) -> Self {
        Self {
            territory,
            others: Vec::new(),
        }
    }
}

/// `written_country` is as the sender wrote it, which may name a part of a country.
pub fn territory<'a>(address: &'a Address, written_country: &str, places: &Places) -> Found<'a> {
    let (rest, parts) = ATLAS.country(&address.country);
    if parts.is_empty() {
        return Found::only(rest);
    }
    let named = |name: Option<&str>| {
        let name = plain_name(name?);
        parts.iter().find(|part| part.names.contains(&name))
    };
    let postcode = compacted(address.postcode.as_deref().unwrap_or_default());
    let is_forces = |part: &&Part| part.forces && address.kind == AddressKind::Military;
    let certain = (parts.iter().find(is_forces))
        .or_else(|| by_postcode(parts, &postcode))
        .or_else(|| named(Some(written_country).filter(|written| *written != address.country)));
    if let Some(part) = certain {
        return Found::only(part.territory());
    }
    let by_region = named(address.region.as_deref());
    let may_be = |part: &&Part| {
        part.prefixes.iter().any(|prefix| begins(prefix, &postcode))
            || part.shared.contains(&postcode)
    };
    let open: Vec<_> = parts.iter().filter(may_be).map(Part::territory).collect();
    if open.is_empty() && !postcode.is_empty() {
        // A whole postcode outweighs a region that contradicts it, but leaves a doubt.
        return Found {
            territory: rest,
            others: Vec::from_iter(by_region.map(Part::territory)),
        };
    }
    let by_name = by_region
        .or_else(|| named(address.city.as_deref()))
        .or_else(|| by_forces_word(parts, &address.lines));
    if let Some(part) = by_name {
        return Found::only(part.territory());
    }
    by_town(address, rest, parts, places).unwrap_or(Found {
        territory: rest,
        others: open,
    })
}

fn by_postcode<'a>(parts: &'a [Part], postcode: &str) -> Option<&'a Part> {
    let prefixes = parts
        .iter()
        .flat_map(|part| part.prefixes.iter().map(move |prefix| (prefix, part)));
    let longest = prefixes
        .filter(|(prefix, _)| begins(postcode, prefix))
        .max_by_key(|(prefix, _)| prefix.len());
    longest.map(|(_, part)| part)
}

/// `BFPO` or `APO`, wherever it stands in the lines.
fn by_forces_word<'a>(parts: &'a [Part], lines: &[Text]) -> Option<&'a Part> {
    let forces = parts.iter().find(|part| part.forces)?;
    let mut words = lines
        .iter()
        .flat_map(|line| line.split(|c: char| !c.is_alphabetic()));
    // Two letters abbreviate too much else.
    words
        .any(|word| word.len() > 2 && forces.names.contains(&plain_name(word)))
        .then_some(forces)
}

/// Looks for the town in the country's own list, and in those of its territories.
fn by_town<'a>(
    address: &Address,
    rest: Territory<'a>,
    parts: &'a [Part],
    places: &Places,
) -> Option<Found<'a>> {
    let town = address.city.as_ref()?;
    let locate = |country: &str| {
        places.locate(&Address {
            city: Some(town.clone()),
            region: address.region.clone(),
            country: country.into(),
            ..Address::default()
        })
    };
    let Located { location, doubt } = locate(&address.country);
    let at_home = location.map(|location| {
        let around = parts.iter().find(|part| part.surrounds(&location));
        around.map_or(rest, Part::territory)
    });
    if let Some(territory) = at_home.filter(|_| address.region.is_some()) {
        return Some(Found::only(territory));
    }
    let lists_it = |part: &&Part| part.is_a_country() && locate(&part.name).location.is_some();
    let mut found = at_home
        .into_iter()
        .chain((doubt == Some(Doubt::TownAmbiguous)).then_some(rest))
        .chain(parts.iter().filter(lists_it).map(Part::territory));
    let territory = found.next()?;
    let others: Vec<_> = found.collect();
    // Namesakes that nothing tells apart may lie on either side of a border.
    (doubt.is_none() || !others.is_empty()).then_some(Found { territory, others })
}

/// For a few bytes, a loop is quicker than the library's comparison.
fn begins(text: &str, start: &str) -> bool {
    start.len() <= text.len() && text.bytes().zip(start.bytes()).all(|(a, b)| a == b)
}

/// A row of zeros is a filler, and no postcode.
fn compacted(postcode: &str) -> Text {
    match postcode.bytes().all(|byte| byte == b'0') {
        true => Text::default(),
        false => start_of_postcode(postcode),
    }
}
