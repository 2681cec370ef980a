//! Moves a name's vote within its family, by the material, wearer and make that the description states.

use smallvec::SmallVec;

use super::weights::{CONTRADICTED_TAG, UNSTATED_TAG};
use crate::index::{Index, MATERIAL, RESPECTS, Role};
use crate::matches::Match;
use crate::reading::{Clause, Term};

/// A member that fits by a wide tag ("textile") yields to one that fits by a narrow one ("silk").
const WIDER_TAG: f32 = 0.3;

/// Subheadings, each with the share of the vote that it gets.
pub type Shares = SmallVec<[(u32, f32); 32]>;

/// What the name alone implies is the best guess in any respect on which the description is silent.
pub fn shares(index: &Index, named: u32, name: &Match, terms: &[Term], shares: &mut Shares) {
    let subheading = index.subheading(named);
    let family = index.family(&subheading);
    let Some((_, implied)) = family.clone().find(|&(member, _)| member == named) else {
        return shares.push((named, 1.0));
    };
    let relevant = family.clone().fold(0, |all, (_, tags)| all | tags);
    let respects = RESPECTS
        .iter()
        .map(|(_, band)| band & relevant)
        .filter(|&band| band != 0);
    let respects: SmallVec<[_; 5]> = respects
        .map(|band| (band, stated(band, name, terms)))
        .collect();
    for (member, tags) in family {
        let lost: f32 = respects
            .iter()
            .map(|&(band, stated)| loss(tags & band, stated, implied & band))
            .sum();
        shares.push((member, 1.0 - lost));
    }
    let best = shares
        .iter()
        .fold(f32::MIN, |best, &(_, share)| best.max(share));
    shares
        .iter_mut()
        .for_each(|(_, share)| *share += 1.0 - best);
    shares.retain(|(_, share)| *share > 0.99 - UNSTATED_TAG);
}

fn loss(own: u64, stated: u64, implied: u64) -> f32 {
    match (own, stated) {
        (_, 0) if own == implied || own & implied != 0 => 0.0,
        (_, 0) => UNSTATED_TAG,
        (0, _) => WIDER_TAG / 2.0,
        _ if own & stated == 0 => CONTRADICTED_TAG + WIDER_TAG,
        _ if (own & stated).trailing_zeros() > stated.trailing_zeros() => WIDER_TAG,
        _ => 0.0,
    }
}

/// The tags within `band` that the description gives the goods.
fn stated(band: u64, name: &Match, terms: &[Term]) -> u64 {
    let is_material = band & MATERIAL != 0;
    let tagged = terms.iter().enumerate().filter(|(at, term)| {
        // The lexicon has already weighed a material in the name itself: "tin foil" is aluminium.
        let is_in_name = name.terms >> at & 1 == 1;
        term.word.tags & band != 0 && term.clause != Clause::Extra && !(is_material && is_in_name)
    });
    let tags = |(_, term): (usize, &Term)| term.word.tags & band;
    match is_material {
        // The chief material comes first, and "gold" may be only a colour.
        true => tagged
            .min_by_key(|(_, term)| term.word.role == Role::Filler)
            .map_or(0, tags),
        false => tagged.map(tags).fold(0, |all, tags| all | tags),
    }
}
