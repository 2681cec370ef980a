//! Finds lithium batteries in a title, alone or in equipment.

use super::dangers::{is_stated, sells, share_heading};
use super::hazard::{self, TABLE};
use super::title::{Title, follows};
use crate::index::{Cue, Mark};
use crate::matches::{Match, Matches};
use crate::reading::Clause;
use crate::words::has_pair;

const LEFT_OUT: [[&str; 2]; 9] = [
    ["not", "included"],
    ["no", "battery"],
    ["no", "batteries"],
    ["without", "battery"],
    ["without", "batteries"],
    ["without", "rechargeable"],
    ["body", "only"],
    ["bare", "tool"],
    ["tool", "only"],
];

#[derive(Clone, Copy, PartialEq)]
enum Chemistry {
    Unstated,
    /// Alkaline, nickel, zinc or lead.
    Other,
    Lithium,
    Ion,
    Metal,
}

pub fn is_battery(mark: Mark) -> bool {
    is_cell(mark) || is_equipment(mark)
}

fn is_cell(mark: Mark) -> bool {
    matches!(
        mark,
        Mark::Battery | Mark::Lithium | Mark::Ion | Mark::Metal
    )
}

fn is_equipment(mark: Mark) -> bool {
    matches!(mark, Mark::IonInside | Mark::MetalInside)
}

/// `english` is the title's text.
pub fn of_title(title: &Title, english: &str) -> Option<Mark> {
    let chemistry = chemistry(title, english);
    // In "Toy car, batteries included" they are no more than ordinary cells.
    let is_afterthought = |cell: &Match| {
        let is_earlier = |other: &Match| {
            !other.weak
                && hazard::of_name(other).is_none()
                && title.reading.head(other).phrase < title.reading.head(cell).phrase
        };
        chemistry == Chemistry::Unstated && title.things.iter().any(is_earlier)
    };
    if marked(title, is_cell).any(|(name, _)| sells_alone(title, name) && !is_afterthought(name)) {
        return match chemistry {
            Chemistry::Other => None,
            Chemistry::Ion => Some(Mark::Ion),
            Chemistry::Metal => Some(Mark::Metal),
            Chemistry::Lithium | Chemistry::Unstated => Some(Mark::Lithium),
        };
    }
    if let Some((_, mark)) = marked(title, is_equipment).find(|(name, _)| sells_device(title, name))
    {
        // A camera that is sold "body only" still has its battery.
        let names_cell = title
            .things
            .iter()
            .any(|name| hazard::of_name(name).is_some_and(is_cell));
        return Some(mark).filter(|_| !(names_cell && has_pair(english, &LEFT_OUT)));
    }
    // A capacity with no goods named is that of a battery sold by its model: "Molicel P42A 4200mAh".
    let names_nothing = title.things.iter().all(|name| name.weak);
    if chemistry == Chemistry::Ion && names_nothing && says(title, Cue::Capacity) {
        return Some(Mark::Ion);
    }
    let inside = match chemistry {
        Chemistry::Other => None,
        _ if is_cordless(title) => Some(Mark::IonInside),
        _ if is_for_batteries(title) => None,
        Chemistry::Ion | Chemistry::Lithium => Some(Mark::IonInside),
        Chemistry::Metal => Some(Mark::MetalInside),
        Chemistry::Unstated => None,
    };
    inside.filter(|_| !has_pair(english, &LEFT_OUT))
}

fn chemistry(title: &Title, english: &str) -> Chemistry {
    let names = |wanted| marked(title, is_cell).any(|(_, mark)| mark == wanted);
    let is_lithium = says(title, Cue::Lithium);
    if says(title, Cue::OtherChemistry) && !is_lithium {
        Chemistry::Other
    } else if says(title, Cue::Rechargeable) {
        match (has_pair(english, &[["non", "rechargeable"]]), is_lithium) {
            (false, _) => Chemistry::Ion,
            (true, true) => Chemistry::Metal,
            (true, false) => Chemistry::Unstated,
        }
    } else if names(Mark::Metal) {
        Chemistry::Metal
    } else if names(Mark::Ion) || says(title, Cue::Capacity) {
        Chemistry::Ion
    } else if is_lithium && marked(title, is_cell).next().is_some() {
        // "Lithium" with no battery named is a grease or a medicine.
        Chemistry::Lithium
    } else {
        Chemistry::Unstated
    }
}

fn says(title: &Title, cue: Cue) -> bool {
    title.reading.has(cue)
        && title
            .reading
            .terms
            .iter()
            .any(|term| term.has(cue) && is_stated(term))
}

/// The names that have such a mark, but for those after "for" or "without".
fn marked<'a>(
    title: &'a Title,
    is_wanted: fn(Mark) -> bool,
) -> impl Iterator<Item = (&'a Match, Mark)> {
    let marks = title
        .things
        .iter()
        .filter_map(|name| Some((name, hazard::of_name(name)?)));
    marks.filter(move |(name, mark)| is_wanted(*mark) && is_stated(title.reading.head(name)))
}

/// A battery is named for what it fits, so only a name that follows it can be the goods instead.
fn sells_alone(title: &Title, cell: &Match) -> bool {
    let is_battery_too = |other: &Match| {
        share_heading(other, cell) && !TABLE.for_batteries.holds(other)
            || hazard::of_name(other).is_some_and(is_cell)
    };
    let rivals = title
        .things
        .iter()
        .filter(|other| other.head != cell.head && !is_battery_too(other));
    title.reading.head(cell).clause == Clause::Main
        && title.sells(cell, &rivals.copied().collect::<Matches>())
}

/// "Fitbit replacement band" is a band.
fn sells_device(title: &Title, device: &Match) -> bool {
    let head = title.reading.head(device);
    let mut terms = title.reading.terms.iter();
    sells(title, device) && !terms.any(|term| term.has(Cue::PartOfDevice) && follows(term, head))
}

fn is_cordless(title: &Title) -> bool {
    let mut powered = title
        .things
        .iter()
        .filter(|name| TABLE.cordless.holds(name) && !title.is_ambiguous(name));
    says(title, Cue::Cordless) && powered.any(|name| sells_device(title, name))
}

/// Whether the goods are a charger, a case or the like.
fn is_for_batteries(title: &Title) -> bool {
    let mut goods = title
        .things
        .iter()
        .filter(|name| !name.weak && title.reading.head(name).clause == Clause::Main);
    goods.any(|name| TABLE.for_batteries.holds(name) && title.is_last_in_phrase(name))
}
