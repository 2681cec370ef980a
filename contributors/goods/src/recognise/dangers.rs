//! Finds the dangerous goods that a title sells.

use super::batteries::{self, is_battery};
use super::hazard::{self, Hazards, TABLE};
use super::strength::{self, Strength};
use super::title::Title;
use crate::built_in::INDEX;
use crate::index::{Cue, Mark, Sort};
use crate::matches::{Match, Matches};
use crate::reading::{Clause, Term};
use crate::words::has_pair;

/// Percentages by volume: drink is dangerous goods above the first, and is not exempt above the second.
const FLAMMABLE_FROM: f32 = 24.0;
const EXEMPT_UP_TO: f32 = 70.0;

const NO_AEROSOL: [[&str; 2]; 3] = [["non", "aerosol"], ["aerosol", "free"], ["pump", "spray"]];

/// `found` has every name in the title, `english` is its text, and `is_drink` says whether it sells alcohol.
pub fn of_title(
    title: &Title,
    found: &[Match],
    english: &str,
    is_drink: bool,
    strength: Strength,
) -> Hazards {
    let is_pumped = || has_pair(english, &NO_AEROSOL);
    let mut hazards =
        batteries::of_title(title, english).map_or_else(Hazards::default, Hazards::only);
    if title.has(Cue::Empty) {
        return hazards;
    }
    for name in &title.things {
        match hazard::of_name(name) {
            Some(Mark::Spirits) if is_drink && strength == Strength::Unstated => {
                hazards = hazards | Hazards::only(Mark::Spirits)
            }
            Some(Mark::Spirits) | None => {}
            Some(Mark::Aerosol) if is_pumped() => {}
            Some(mark) if !is_battery(mark) && sells(title, name) => {
                hazards = hazards | Hazards::only(mark)
            }
            Some(_) => {}
        }
    }
    // "Aerosol" and "flammable" name no goods, and say enough.
    let warnings = found
        .iter()
        .filter(|name| name.subheading.is_none() && !name.hidden);
    for name in warnings.filter(|name| is_stated(title.reading.head(name))) {
        if let Some(mark) =
            hazard::of_name(name).filter(|&mark| mark != Mark::Flammable || hazards.is_empty())
        {
            hazards = hazards | Hazards::only(mark);
        }
    }
    match strength {
        Strength::Percent(percent) if is_drink && percent > EXEMPT_UP_TO => {
            hazards | Hazards::only(Mark::StrongSpirits)
        }
        Strength::Percent(percent) if is_drink && percent > FLAMMABLE_FROM => {
            hazards | Hazards::only(Mark::Spirits)
        }
        _ => hazards,
    }
}

/// Of what is known to be spirits, by its name or its code, a bare percentage is the strength.
pub fn of_strength(known: Hazards, description: &str) -> Hazards {
    match known.has(Mark::Spirits) && strength::is_over(EXEMPT_UP_TO, description) {
        true => Hazards::only(Mark::StrongSpirits),
        false => Hazards::default(),
    }
}

pub fn is_stated(term: &Term) -> bool {
    term.clause != Clause::Purpose && !term.denied
}

pub fn sells(title: &Title, name: &Match) -> bool {
    let own = hazard::of_name(name);
    let is_rival = |other: &&Match| {
        let other_hazard = hazard::of_name(other);
        other.head != name.head
            && other_hazard != own
            // Two names under one heading are one product: "perfume spray", "lithium leisure battery".
            && !(share_heading(other, name) && other.mark != Mark::Safe && !TABLE.for_batteries.holds(other))
            && !(other.weak && other.mark == Mark::Safe)
            && !other.is(Sort::Shade)
            && !is_feature(title, other, name)
    };
    let rivals: Matches = title.things.iter().filter(is_rival).copied().collect();
    // "Soap with perfume" is soap.
    let is_ingredient = name.is(Sort::Scented)
        && title.reading.head(name).clause == Clause::Extra
        && !title.has(Cue::Assortment);
    title.sells(name, &rivals) && !is_ingredient
}

pub fn share_heading(one: &Match, other: &Match) -> bool {
    let heading = |name: &Match| name.subheading.map(|at| INDEX.subheading(at).heading);
    heading(one) == heading(other)
}

/// "Laptop 16GB RAM" has memory, where "laptop RAM" is memory.
fn is_feature(title: &Title, other: &Match, name: &Match) -> bool {
    let places = title
        .reading
        .head(other)
        .place
        .saturating_sub(title.reading.head(name).place);
    TABLE.features.holds(other) && u32::from(places) > other.terms.count_ones()
}
