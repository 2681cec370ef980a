//! Suggests commodity codes for a description.
//!
//! Names from the lexicon vote for subheadings, and single words for headings. The subheadings of
//! the few best headings are then scored in full. The best of those are ranked by a few features
//! each, and a logistic model says how likely the leader is to be right.

mod best;
mod clues;
mod confidence;
mod describing;
mod features;
mod headings;
mod ranking;
mod tags;
mod votes;
mod weights;

use waybill_schemas::Candidate;

pub use confidence::{Ranking, Signs};
pub use features::{Features, Rival, Shortlist};
pub use weights::{Search, Weights};

use crate::index::Index;
use crate::matches::{self, Matches};
use crate::reading::Reading;
use crate::{Neighbour, Nomenclature, built_in, saved_index};

/// Below this, the best candidate is a lead for a reviewer and not a suggestion.
const LEAST_CONFIDENCE: u8 = 20;
/// The same where the description ends in one of the candidate's names, as "unicorn mug" does.
const LEAST_IF_NAMED: u8 = 15;

#[derive(Debug)]
pub struct Suggester {
    index: Index,
    weights: Weights,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    /// Up to five six-digit codes, best first. A confidence is the chance in 100 that the code is right.
    pub candidates: Vec<Candidate>,
    pub abstention: Option<Abstention>,
}

/// Why no code is suggested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abstention {
    /// Customs would refuse the description: "gift", "spare parts".
    Vague,
    /// Too little of it is known.
    Unknown,
    /// It is not in English. Any candidates are leads, from a rough translation.
    Foreign,
}

impl Suggestion {
    /// The suggested code, unless the suggester abstains.
    pub fn best(&self) -> Option<&Candidate> {
        self.candidates
            .first()
            .filter(|_| self.abstention.is_none())
    }

    fn confidence(&self) -> u8 {
        self.candidates.first().map_or(0, |best| best.confidence)
    }

    fn heading(&self) -> Option<&str> {
        self.candidates.first()?.hs_code.get(..4)
    }

    /// Confidences were fitted on English, so a translation's are scaled to below the least that is suggested.
    fn into_leads(mut self) -> Self {
        for candidate in &mut self.candidates {
            candidate.confidence /= 100 / LEAST_CONFIDENCE;
        }
        self.abstention = Some(Abstention::Foreign);
        self
    }
}

impl Suggester {
    pub fn new(nomenclature: &Nomenclature) -> Self {
        let index = match &nomenclature.directory {
            Some(directory) => saved_index::load(&nomenclature.listing, directory),
            None => built_in::index(),
        };
        Self {
            index,
            weights: Weights::built_in(),
        }
    }

    /// `neighbours` come from [`Catalogue::neighbours`](crate::Catalogue::neighbours), and may be none.
    pub fn suggest(&self, description: &str, neighbours: &[Neighbour]) -> Suggestion {
        let mut reading = Reading::default();
        reading.read(&self.index, description, true);
        let as_written = self.suggest_for(&reading, neighbours);
        if reading.is_plainly_english() {
            return as_written;
        }
        // The shipper's own catalogue speaks the shipper's language.
        let is_catalogued = as_written.best().is_some_and(|best| {
            neighbours
                .iter()
                .any(|near| best.hs_code.parse() == Ok(near.subheading))
        });
        let Some(translation) = reading
            .languages
            .translate(description)
            .filter(|_| !is_catalogued)
        else {
            return as_written;
        };
        if !translation.has_content {
            return as_written.into_leads();
        }
        let mut reading = Reading::default();
        reading.read(&self.index, &translation.english, true);
        let translated = self.suggest_for(&reading, neighbours);
        if !translation.is_mostly_foreign && translated.heading() == as_written.heading() {
            return as_written;
        }
        let is_surer = translated.confidence() >= as_written.confidence();
        match translation.is_mostly_foreign || is_surer {
            true => translated.into_leads(),
            false => as_written.into_leads(),
        }
    }

    fn suggest_for(&self, reading: &Reading, neighbours: &[Neighbour]) -> Suggestion {
        let Some(shortlist) = self.shortlist_for(reading, neighbours) else {
            return Suggestion {
                candidates: Vec::new(),
                abstention: Some(Abstention::Vague),
            };
        };
        let ranking = shortlist.rank(&self.weights.rank);
        let is_named = ranking.as_ref().is_some_and(Ranking::is_leader_named);
        let least = if is_named {
            LEAST_IF_NAMED
        } else {
            LEAST_CONFIDENCE
        };
        let candidates = ranking.map_or_else(Vec::new, |ranking| ranking.candidates(&self.weights));
        let is_known = candidates
            .first()
            .is_some_and(|best| best.confidence >= least);
        Suggestion {
            candidates,
            abstention: (!is_known).then_some(Abstention::Unknown),
        }
    }

    /// None if the description is vague.
    fn shortlist_for(&self, reading: &Reading, neighbours: &[Neighbour]) -> Option<Shortlist> {
        let mut names = Matches::new();
        matches::find(&self.index, reading, &mut names);
        if reading.is_vague()
            && !names
                .iter()
                .any(|name| name.is_firm() && !name.is_one_word())
        {
            return None;
        }
        let describing = describing::terms(reading, &names);
        names.retain(|name| name.terms & !describing != 0);
        let weights = &self.weights.search;
        let mut ballot = votes::Ballot {
            index: &self.index,
            weights,
            terms: &reading.terms,
            clues: clues::Clues::new(reading, &names, describing, weights),
            votes: Default::default(),
        };
        ballot.count_names(&names);
        ballot.count_neighbours(neighbours);
        let found = tags::refine(&ranking::rank(&ballot), &ballot);
        Some(Shortlist::new(&found, &ballot, reading, &names, describing))
    }

    /// For fitting: the candidates for an English description, before they are ranked.
    pub fn shortlist(&self, description: &str) -> Shortlist {
        let mut reading = Reading::default();
        reading.read(&self.index, description, true);
        self.shortlist_for(&reading, &[]).unwrap_or_default()
    }

    pub fn set_weights(&mut self, weights: Weights) {
        self.weights = weights;
    }

    /// Whether customs would refuse this description, whatever code stands beside it.
    pub fn is_vague(&self, description: &str) -> bool {
        let mut reading = Reading::default();
        reading.read(&self.index, description, false);
        reading.is_vague() && self.suggest(description, &[]).abstention == Some(Abstention::Vague)
    }
}
