//! Moves a candidate within its family, by the material, wearer and make that the description states.

use smallvec::SmallVec;

use super::ranking::{Candidates, Scored};
use super::votes::Ballot;
use super::weights::Search;
use crate::index::{MATERIAL, RESPECTS, Role};
use crate::places::bits;
use crate::reading::{Clause, Term};

/// A member that fits by a wide tag ("textile") yields to one that fits by a narrow one ("silk").
const WIDER_TAG: f32 = 2.5;
/// Candidates below these are too unlikely for their relatives to matter.
const LEADERS: usize = 3;

/// Gives each leader's score to the members of its family, less what each loses by its tags.
pub fn refine(ranked: &Candidates, ballot: &Ballot) -> Candidates {
    let stated = Stated::new(ballot.terms);
    let mut refined = Candidates::default();
    let mut members = SmallVec::new();
    for (place, (score, scored)) in ranked.iter().enumerate() {
        members.clear();
        let unstated = weigh_family(scored.id, ballot, &stated, &mut members);
        let can_settle = members.len() > 1 && stated.materials != 0;
        let losses = members.iter().map(|member| member.loss);
        let least = losses.fold(f32::MAX, f32::min);
        let reach = f32::from(place < LEADERS) * 2.0 * ballot.weights.unstated_tag;
        for member in members.iter().filter(|member| member.loss <= least + reach) {
            let moved = || Scored {
                id: member.id,
                tags: member.tags,
                tag_loss: member.loss,
                unstated,
                is_settled: can_settle && member.loss == 0.0,
                ..*scored
            };
            refined.merge(
                score - (member.loss - least),
                |known| known.id == member.id,
                moved,
            );
        }
    }
    refined
}

struct Member {
    id: u32,
    tags: u64,
    loss: f32,
}

/// Lists the candidate's family, and counts the respects on which the description is silent.
/// In those, the candidate's own tags are the best guess.
fn weigh_family(
    candidate: u32,
    ballot: &Ballot,
    stated: &Stated,
    members: &mut SmallVec<[Member; 32]>,
) -> u8 {
    let subheading = ballot.index.subheading(candidate);
    let family = ballot.index.family(&subheading);
    let member = |(id, tags)| Member {
        id,
        tags,
        loss: 0.0,
    };
    let Some((_, implied)) = family.clone().find(|&(id, _)| id == candidate) else {
        members.push(member((candidate, 0)));
        return 0;
    };
    members.extend(family.map(member));
    let named = ballot.vote_for(candidate).map_or(0, |vote| vote.terms);
    let relevant = members.iter().fold(0, |all, member| all | member.tags);
    let stated = stated.tags(named, relevant);
    let mut unstated = 0;
    for (_, band) in RESPECTS.iter().filter(|(_, band)| band & relevant != 0) {
        let stated = stated & band;
        unstated += u8::from(stated == 0);
        for member in members.iter_mut() {
            member.loss += loss(member.tags & band, stated, implied & band, ballot.weights);
        }
    }
    unstated
}

fn loss(own: u64, stated: u64, implied: u64, weights: &Search) -> f32 {
    if stated == 0 {
        let is_implied = (own == implied) | (own & implied != 0);
        return f32::from(!is_implied) * weights.unstated_tag;
    }
    let narrowest = stated & stated.wrapping_neg();
    let is_wider = f32::from(own & narrowest == 0);
    let is_contradicted = f32::from(own & stated == 0);
    let loss = is_wider * WIDER_TAG + is_contradicted * weights.contradicted_tag;
    if own == 0 { WIDER_TAG / 2.0 } else { loss }
}

/// The tags that a description gives the goods.
struct Stated<'a> {
    terms: &'a [Term],
    /// A bit for each term that names a material.
    materials: u64,
    /// The tags of every other respect.
    others: u64,
}

impl<'a> Stated<'a> {
    fn new(terms: &'a [Term]) -> Self {
        let mut materials = 0;
        let mut others = 0;
        for (at, term) in terms.iter().enumerate() {
            if term.clause != Clause::Extra {
                materials |= u64::from(term.word.tags & MATERIAL != 0) << at;
                others |= term.word.tags & !MATERIAL;
            }
        }
        Self {
            terms,
            materials,
            others,
        }
    }

    /// The lexicon has already weighed a material among the terms of the name: "tin foil" is aluminium.
    fn tags(&self, named: u64, relevant: u64) -> u64 {
        let words = bits(self.materials & !named).map(|at| &self.terms[at].word);
        // The chief material comes first, and "gold" may be only a colour.
        let chief = words
            .filter(|word| word.tags & MATERIAL & relevant != 0)
            .min_by_key(|word| word.role == Role::Filler);
        let material = chief.map_or(0, |word| word.tags & MATERIAL);
        (material | self.others) & relevant
    }
}
