//! Describes each candidate by a few numbers, which are weighed to rank them.

use smallvec::SmallVec;

use super::ranking::{CANDIDATES, Candidates, Scored};
use super::votes::Ballot;
use super::weights::numbers;
use crate::index::{WOVEN, is_residual};
use crate::matches::Match;
use crate::reading::{Clause, Reading};

/// A description of this many words is a marketplace's title, which names the goods early and then much else.
const TITLE_WORDS: f32 = 12.0;

/// Other articles of plastic, textiles, steel, aluminium and wood, and other machines and chemicals.
const CATCH_ALLS: [u32; 10] = [
    382499, 392490, 392640, 392690, 442199, 630790, 732690, 761699, 847989, 854370,
];

numbers! {
    /// What is known of a candidate. Most are 0 or 1.
    Features {
        /// What the search gave it.
        score,
        /// The share of the description that is among its heading's words.
        heading_explained,
        /// The same for its own.
        explained,
        /// How strongly those words belong to its wording.
        by_text,
        /// The same for the wording of its whole heading.
        heading_by_text,
        /// The same for its names.
        by_lexicon,
        /// The votes of its names after the best.
        further_names,
        /// Its name is all of the description.
        whole_name,
        /// Its name is all that the description names: the rest is material, colour, size or wearer.
        only_name,
        /// It is the member of its family that fits the stated material.
        settled,
        /// The words of its name after the first.
        name_words,
        /// How few headings use the last word of its name.
        name_rarity,
        /// Its name is a brand, or has other meanings.
        weak_name,
        /// Its name follows "for" or "with".
        name_aside,
        /// Its name is the last in a shop's line.
        last_in_line,
        /// How many names it has, where none is in the description.
        unnamed_breadth,
        /// It takes what its neighbours do not name.
        residual,
        /// The same, where none of its names is in the description.
        unnamed_residual,
        /// It is not split further, as by a size or a use that nobody states.
        undivided,
        /// The square root of the number of subheadings in its heading.
        siblings,
        /// It takes whatever is made of one material and named nowhere else.
        catch_all,
        /// It is woven, in a plain phrase that leaves some respect open.
        woven_in_phrase,
        /// What it lost for its material, wearer and make.
        tag_loss,
        /// In how many of those respects the description is silent.
        unstated,
        /// It is for parts of machines.
        part,
        /// The same, where the description says what it is for.
        part_for,
        /// It is a toiletry, in a shop's short line.
        toiletry_in_line,
        /// It is a raw material, in a shop's line.
        raw_in_line,
        /// Its chapter goes by what goods are made of.
        by_material,
        /// It is food, drink or a living thing.
        food,
        /// How often parcels hold its heading.
        prior,
        /// How much all the words, and not only the clues, are used in its chapter.
        topic,
        /// The square root of all the votes in its heading, in a long title.
        heading_votes_in_title,
        /// It is a machine or an instrument, in a long title, which is likelier to sell something for one.
        machine_in_title,
        /// This and the next three weigh features above again, for a long title.
        explained_in_title,
        residual_in_title,
        name_words_in_title,
        further_names_in_title,
        /// How many names it has, in a shop's line.
        breadth_in_line,
    }
}

#[derive(Clone, Debug)]
pub struct Rival {
    /// The six digits.
    pub code: u32,
    pub features: Features,
    /// One of its names is the last thing that the description names.
    pub(super) is_named: bool,
}

/// The candidates for one description.
#[derive(Clone, Debug, Default)]
pub struct Shortlist {
    pub rivals: SmallVec<[Rival; CANDIDATES]>,
    /// How far the description reads like a shop's line, from 0 to 1.
    pub(super) retail: f32,
    /// How far it is a long title, likewise.
    pub(super) title: f32,
    /// How much it says.
    pub(super) substance: f32,
}

/// What is the same for all of a description's candidates.
struct Context<'a, 'b> {
    ballot: &'a Ballot<'b>,
    reading: &'a Reading,
    /// How far it is a long title, from 0 to 1.
    title: f32,
    /// A bit for the head of each firm name in a main clause.
    heads: u64,
    has_purpose: bool,
    /// A bit for each term that could name goods.
    nouns: u64,
    /// By chapter.
    topics: [f32; 100],
}

impl Shortlist {
    pub(super) fn new(
        found: &Candidates,
        ballot: &Ballot,
        reading: &Reading,
        names: &[Match],
        describing: u64,
    ) -> Self {
        let terms = reading.terms.iter().enumerate();
        let nouns = terms.fold(0, |nouns, (at, term)| {
            nouns | u64::from(term.is_noun()) << at
        });
        let words = reading.terms.len() as f32 + f32::from(reading.unknown);
        let main = names
            .iter()
            .filter(|name| name.is_firm() && reading.head(name).clause == Clause::Main);
        let context = Context {
            ballot,
            reading,
            title: (words / TITLE_WORDS).min(1.0).powi(2),
            heads: main.fold(0, |heads, name| heads | 1 << name.head),
            nouns: nouns & !describing,
            topics: topics(reading),
            has_purpose: reading
                .terms
                .iter()
                .any(|term| term.clause == Clause::Purpose),
        };
        Self {
            rivals: found
                .iter()
                .map(|(score, scored)| context.rival(score, scored))
                .collect(),
            retail: ballot.clues.retail,
            title: context.title,
            substance: ballot.clues.substance,
        }
    }
}

/// How much the words are used in each chapter.
fn topics(reading: &Reading) -> [f32; 100] {
    let mut topics = [0.0; 100];
    let each = 1.0 / (reading.terms.len() as f32).sqrt();
    for term in &reading.terms {
        for (chapter, share) in term.word.chapters() {
            topics[chapter] += each * share.sqrt();
        }
    }
    topics
}

impl Context<'_, '_> {
    fn rival(&self, score: f32, scored: &Scored) -> Rival {
        let subheading = self.ballot.index.subheading(scored.id);
        let heading = self.ballot.index.heading(subheading.heading);
        let code = subheading.code;
        let retail = self.ballot.clues.retail;
        let vote = self.ballot.vote_for(scored.found_as);
        let unnamed = f32::from(vote.is_none());
        let machine = f32::from(matches!(heading.chapter, 84 | 85 | 90));
        let part = machine * f32::from(code % 100 >= 90);
        let further_names = vote.map_or(0.0, |vote| vote.further.min(6.0));
        let mut features = Features {
            score,
            heading_explained: scored.heading_explained,
            explained: scored.explained,
            by_text: scored.by_text,
            heading_by_text: scored.heading_by_text,
            by_lexicon: scored.by_lexicon,
            further_names,
            unnamed_breadth: unnamed * subheading.breadth,
            residual: f32::from(is_residual(code)),
            unnamed_residual: unnamed * f32::from(is_residual(code)),
            undivided: f32::from(code.is_multiple_of(10) && !code.is_multiple_of(100)),
            siblings: (heading.subheadings.len() as f32).sqrt(),
            catch_all: f32::from(CATCH_ALLS.contains(&code)),
            woven_in_phrase: f32::from(scored.tags & WOVEN != 0 && scored.unstated > 0)
                * (1.0 - retail),
            tag_loss: scored.tag_loss.min(12.0),
            unstated: f32::from(scored.unstated),
            settled: f32::from(scored.is_settled),
            part,
            part_for: part * f32::from(self.has_purpose),
            toiletry_in_line: f32::from(matches!(heading.chapter, 33 | 34))
                * retail
                * (1.0 - self.title),
            raw_in_line: f32::from(matches!(heading.chapter, 1..=15 | 25..=29 | 50..=55 | 72))
                * retail,
            by_material: f32::from(
                matches!(heading.chapter, 39 | 40 | 44 | 46 | 48 | 68..=70 | 73..=76 | 83),
            ),
            food: f32::from(heading.chapter < 25),
            prior: heading.prior,
            explained_in_title: self.title * scored.explained,
            residual_in_title: self.title * f32::from(is_residual(code)),
            topic: self.topics[heading.chapter],
            heading_votes_in_title: self.title * scored.heading_votes.sqrt(),
            machine_in_title: self.title * machine,
            further_names_in_title: self.title * further_names,
            breadth_in_line: retail * subheading.breadth,
            ..Features::default()
        };
        let name = vote.and_then(|vote| vote.name);
        if let Some(name) = name {
            self.describe_name(&name, &mut features);
        }
        let is_named = name.is_some_and(|name| name.is_firm() && self.heads >> name.head == 1);
        Rival {
            code,
            features,
            is_named,
        }
    }

    fn describe_name(&self, name: &Match, features: &mut Features) {
        let words = name.terms.count_ones();
        let is_whole = words as usize == self.reading.terms.len() && self.reading.unknown == 0;
        let is_last = self.heads >> name.head <= 1;
        features.whole_name = f32::from(is_whole);
        features.only_name =
            f32::from(!name.weak && self.nouns & !name.terms == 0 && self.reading.unknown == 0);
        features.name_words = (words - 1).min(2) as f32;
        features.name_rarity = self.reading.head(name).word.rarity;
        features.weak_name = f32::from(name.weak);
        features.name_aside = f32::from(self.reading.head(name).clause != Clause::Main);
        features.name_words_in_title = features.name_words * self.title;
        features.last_in_line = f32::from(is_last) * self.ballot.clues.retail;
    }
}
