//! Picks the likeliest headings, by the names and the words that point to them.

use std::cell::RefCell;

use super::best::Best;
use super::votes::Ballot;

const HEADINGS: usize = 5;

/// What the names and words say for a heading.
#[derive(Clone, Copy, Default)]
pub struct Case {
    pub heading: u32,
    score: f32,
    /// The share of the description that is among its words, from 0 to 1.
    pub explained: f32,
    /// How strongly those words belong to its wording.
    pub by_text: f32,
    /// A bit for each clue that points to it.
    pub clues: u8,
}

/// The cases of one search, side by side so that they take few cache lines.
#[derive(Default)]
struct Tally {
    cases: Vec<Case>,
    /// For each heading, the number of its case from 1. All are 0 between searches.
    numbers: Vec<u16>,
}

thread_local! {
    static TALLY: RefCell<Tally> = RefCell::default();
}

pub fn best(ballot: &Ballot) -> Best<Case, HEADINGS> {
    let Ballot { index, weights, .. } = ballot;
    let chapters = chapters(ballot);
    let prior = weights.prior + weights.retail_prior * ballot.clues.retail;
    let mut best = Best::default();
    TALLY.with_borrow_mut(|tally| {
        tally.count(ballot);
        for case in &tally.cases {
            tally.numbers[case.heading as usize] = 0;
            let heading = index.heading(case.heading);
            let score = case.score
                + weights.explained * case.explained.powi(2)
                + chapters[heading.chapter]
                + prior * heading.prior;
            best.offer(score, || *case);
        }
    });
    best
}

impl Tally {
    /// Of a heading's votes, only the strongest counts.
    fn count(&mut self, ballot: &Ballot) {
        let Ballot { index, weights, .. } = ballot;
        self.cases.clear();
        self.numbers.resize(index.heading_count(), 0);
        for vote in &ballot.votes {
            let case = self.case_for(vote.heading);
            case.score = case.score.max(vote.strength(weights));
        }
        let clues = ballot.clues.clues.iter().enumerate();
        for (nth, clue) in clues.filter(|(_, clue)| !clue.describes) {
            for posting in index.headings_with(clue.word) {
                let belonging = weights.heading_text * posting.in_text
                    + weights.heading_lexicon * posting.in_lexicon;
                let case = self.case_for(posting.target);
                case.score += clue.weight * belonging;
                case.explained += clue.share;
                case.by_text += clue.share * posting.in_text;
                case.clues |= 1 << nth;
            }
        }
    }

    fn case_for(&mut self, heading: u32) -> &mut Case {
        let number = &mut self.numbers[heading as usize];
        if *number == 0 {
            self.cases.push(Case {
                heading,
                ..Case::default()
            });
            *number = self.cases.len() as u16;
        }
        &mut self.cases[usize::from(*number) - 1]
    }
}

/// What each chapter earns for using the clues, and the word that says what the thing is.
fn chapters(ballot: &Ballot) -> [f32; 100] {
    let Ballot { clues, weights, .. } = ballot;
    let mut chapters = [0.0; 100];
    for clue in clues.clues.iter().filter(|clue| !clue.describes) {
        for (chapter, share) in clue.word.chapters() {
            chapters[chapter] += weights.chapter * share * clue.weight;
        }
    }
    if let Some(head) = clues.head {
        for (chapter, share) in ballot.terms[head].word.chapters() {
            chapters[chapter] += weights.head_chapter * share * (1.0 - clues.retail);
        }
    }
    chapters
}
