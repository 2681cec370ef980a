//! Picks the likeliest headings, then scores each of their subheadings.

use std::cell::RefCell;

use smallvec::{SmallVec, smallvec};

use super::votes::Ballot;

/// How many are ranked in full.
pub const CANDIDATES: usize = 8;
const HEADINGS: usize = 5;
/// A heading this far behind the best could not reach a confidence of 1.
const OUT_OF_REACH: f32 = 6.0;

/// A heading or a subheading, with the case for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scored {
    pub id: u32,
    pub score: f32,
    /// The share of the description that is among its words, from 0 to 1.
    pub explained: f32,
    /// The same for its heading.
    pub heading_explained: f32,
    /// What the words earned for it, by its wording and by its names.
    pub by_text: f32,
    pub by_lexicon: f32,
    /// The subheading that was found, where this is another of its family.
    pub found_as: u32,
    /// What it lost for its material, wearer and make.
    pub tag_loss: f32,
    /// The respects in which its family is split, and on which the description is silent.
    pub unstated: u8,
    /// It has a family, and fits all that the description states of it, with a material among that.
    pub is_settled: bool,
}

/// The highest scores met, best first.
#[derive(Default)]
pub struct Best<const N: usize>(pub SmallVec<[Scored; N]>);

impl<const N: usize> Best<N> {
    /// Offers one that may be there already, and keeps its better score.
    pub fn merge(&mut self, offered: Scored) {
        match self.0.iter().position(|known| known.id == offered.id) {
            Some(at) if self.0[at].score >= offered.score => return,
            Some(at) => drop(self.0.remove(at)),
            None => {}
        }
        self.offer(offered);
    }

    fn offer(&mut self, offered: Scored) {
        if self.0.len() == N {
            if offered.score <= self.0[N - 1].score {
                return;
            }
            self.0.pop();
        }
        let place = self
            .0
            .iter()
            .take_while(|ahead| ahead.score >= offered.score)
            .count();
        self.0.insert(place, offered);
    }
}

/// A score and an explained share for each heading, all zero between searches, and which a search has touched.
#[derive(Default)]
struct Tally {
    totals: Vec<[f32; 2]>,
    touched: Vec<u32>,
}

thread_local! {
    static TALLY: RefCell<Tally> = RefCell::default();
}

impl Tally {
    fn add(&mut self, heading: u32, score: f32, explained: f32) {
        let totals = &mut self.totals[heading as usize];
        if totals[0] == 0.0 {
            self.touched.push(heading);
        }
        *totals = [
            totals[0] + score.max(f32::MIN_POSITIVE),
            totals[1] + explained,
        ];
    }
}

pub fn rank(ballot: &Ballot) -> Best<CANDIDATES> {
    let Best(headings) = TALLY.with_borrow_mut(|tally| best_headings(ballot, tally));
    let mut best = Best::default();
    for heading in headings
        .iter()
        .take_while(|heading| heading.score > headings[0].score - OUT_OF_REACH)
    {
        score_subheadings(ballot, heading, &mut best);
    }
    best
}

/// A heading's score counts its strongest vote in full.
fn best_headings(ballot: &Ballot, tally: &mut Tally) -> Best<HEADINGS> {
    let index = ballot.index;
    let clues = &ballot.clues;
    tally.totals.resize(index.heading_count(), [0.0; 2]);
    for vote in &ballot.votes {
        tally.add(
            vote.heading,
            vote.strength(ballot.weights) - tally.totals[vote.heading as usize][0],
            0.0,
        );
    }
    let mut chapters = [0.0; 100];
    for clue in clues.clues.iter().filter(|clue| !clue.describes) {
        for posting in index.headings_with(clue.word) {
            let belonging = ballot.weights.heading_text * posting.in_text
                + ballot.weights.heading_lexicon * posting.in_lexicon;
            tally.add(posting.target, clue.weight * belonging, clue.share);
        }
        clue.word.chapters().for_each(|(chapter, share)| {
            chapters[chapter] += ballot.weights.chapter * share * clue.weight
        });
    }
    for (chapter, share) in clues
        .head
        .iter()
        .flat_map(|&head| ballot.terms[head].word.chapters())
    {
        chapters[chapter] += ballot.weights.head_chapter * share * (1.0 - clues.retail);
    }
    let prior = ballot.weights.prior + ballot.weights.retail_prior * clues.retail;
    let mut best = Best::default();
    for id in tally.touched.drain(..) {
        let [score, explained] = std::mem::take(&mut tally.totals[id as usize]);
        let heading = index.heading(id);
        let score = score
            + ballot.weights.explained * explained * explained
            + chapters[heading.chapter]
            + prior * heading.prior;
        best.offer(Scored {
            id,
            score,
            explained,
            ..Scored::default()
        });
    }
    best
}

fn score_subheadings(ballot: &Ballot, heading: &Scored, best: &mut Best<CANDIDATES>) {
    let index = ballot.index;
    let ids = index.heading(heading.id).subheadings;
    let unscored = |id| Scored {
        id,
        score: ballot.weights.breadth * index.subheading(id).breadth,
        found_as: id,
        heading_explained: heading.explained,
        ..Scored::default()
    };
    let mut subheadings: SmallVec<[Scored; 48]> = ids.clone().map(unscored).collect();
    let mut strongest = 0.0_f32;
    for vote in ballot
        .votes
        .iter()
        .filter(|vote| vote.heading == heading.id)
    {
        strongest = strongest.max(vote.strength(ballot.weights));
        let subheading = &mut subheadings[(vote.subheading - ids.start) as usize];
        subheading.score += (1.0 - ballot.weights.sibling) * vote.strength(ballot.weights);
    }
    // A material chooses among the subheadings, and gives the heading no lead over another.
    let mut by_material: SmallVec<[f32; 48]> = smallvec![0.0; subheadings.len()];
    for clue in &ballot.clues.clues {
        for posting in index.subheadings_with(clue.word, &ids) {
            let at = (posting.target - ids.start) as usize;
            let belonging = ballot.weights.subheading_text * posting.in_text
                + ballot.weights.subheading_lexicon * posting.in_lexicon;
            let score = if clue.describes {
                &mut by_material[at]
            } else {
                &mut subheadings[at].score
            };
            *score += clue.weight * belonging;
            subheadings[at].explained += clue.share;
            subheadings[at].by_text += clue.share * posting.in_text;
            subheadings[at].by_lexicon += clue.share * posting.in_lexicon;
        }
    }
    let best_material = by_material.iter().copied().fold(0.0, f32::max);
    for (mut subheading, material) in subheadings.into_iter().zip(by_material) {
        subheading.score += material - best_material;
        subheading.score += heading.score - (1.0 - ballot.weights.sibling) * strongest
            + ballot.weights.subheading_explained * subheading.explained.powi(2);
        best.offer(subheading);
    }
}
