//! Storing what boards decided, together with how far their topics have been read.

use std::time::Duration;

use waybill_schemas::Action;

use crate::outcome::Effect;
use crate::pages::Page;
use crate::store::{Bytes, Space};
use crate::{Block, Error, Memory, NewMessage, Outcome, Output, Result, Transaction};

/// A move of one cursor. `from` is `None` for one that has never been set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advance {
    pub cursor: String,
    pub from: Option<i64>,
    pub to: i64,
}

/// What became of a batch.
#[derive(Debug, Default)]
pub struct Recorded {
    /// Events and dead letters that the store now holds.
    pub stored: usize,
    /// Those that were left out, because their consignments had been erased.
    pub erased: usize,
    /// Why any effect was refused. The rest are unharmed.
    pub refused: Vec<Error>,
    counts_due: Vec<Bytes>,
}

impl Recorded {
    /// Whether boards have anything new to hear of the counts.
    pub fn has_changed_counts(&self) -> bool {
        !self.counts_due.is_empty()
    }
}

fn cursor_marker(name: &str) -> String {
    format!("cursor/{name}")
}

fn offset_in(marker: Option<&[u8]>) -> Result<Option<i64>> {
    marker.map(crate::encoding::from_json).transpose()
}

impl Memory {
    /// Where each cursor stands, as of one moment.
    pub fn cursors<'n>(&self, names: impl Iterator<Item = &'n str>) -> Result<Vec<Option<i64>>> {
        self.header()?;
        let keys: Vec<_> = names.map(|name| cursor_marker(name).into_bytes()).collect();
        let markers = self.store.get(Space::Markers, &keys)?;
        markers
            .iter()
            .map(|marker| offset_in(marker.as_deref()))
            .collect()
    }
}

impl Transaction<'_> {
    /// Stores each outcome's trail and effects, tells the holds of it, and moves the cursors.
    ///
    /// Fails with [`Error::Conflict`] unless every cursor stands at its `from`, so that a batch lands
    /// once, however often it is offered.
    pub fn record(&mut self, advances: &[Advance], outputs: &[Output]) -> Result<Recorded> {
        let recorded = self.take_blocks(advances, &Block::all(outputs))?;
        self.publish_tallies(&recorded.counts_due)
            .map(|()| recorded)
    }

    /// As [`record`](Self::record), for outputs that were laid out beforehand. Boards hear of the
    /// counts only after [`Memory::publish_counts`].
    pub fn record_blocks(&mut self, advances: &[Advance], blocks: &[Block]) -> Result<Recorded> {
        let recorded = self.take_blocks(advances, blocks)?;
        self.publish_tallies_later(&recorded.counts_due);
        Ok(recorded)
    }

    fn take_blocks(&mut self, advances: &[Advance], blocks: &[Block]) -> Result<Recorded> {
        self.advance(advances)?;
        let outcomes = blocks.iter().flat_map(Block::outcomes);
        if let Some(first) = advances
            .first()
            .filter(|_| outcomes.clone().next().is_some())
        {
            self.count_statuses(&first.cursor, outcomes.clone())?;
        }
        let erasures = self.erasures(outcomes)?;
        let mut recorded = Recorded::default();
        let mut cleared = Vec::new();
        for block in blocks {
            let is_kept = |place: usize| !erasures.cover(&block.outputs[place]);
            let erased = (0..block.len()).filter(|place| !is_kept(*place)).count();
            cleared.push((erased > 0).then(|| block.keeping(is_kept)).transpose()?);
            recorded.erased += erased;
        }
        let blocks = cleared.iter().zip(blocks);
        let blocks = blocks.map(|(cleared, whole)| cleared.as_ref().unwrap_or(whole));
        let mut keys = self
            .prefetch_for(blocks.clone().flat_map(Block::outcomes))?
            .into_iter();
        for block in blocks.clone() {
            self.take_block(block, &mut keys, &mut recorded)?;
        }
        let sightings = blocks
            .flat_map(Block::outcomes)
            .flat_map(|outcome| &outcome.sightings);
        recorded.counts_due = self.count_all(sightings, &mut recorded.refused)?;
        Ok(recorded)
    }

    fn advance(&mut self, advances: &[Advance]) -> Result<()> {
        let marker = |advance: &Advance| cursor_marker(&advance.cursor).into_bytes();
        self.prefetch(Space::Markers, advances.iter().map(marker).collect())?;
        for advance in advances {
            if offset_in(self.read(Space::Markers, &marker(advance))?)? != advance.from {
                return Err(Error::Conflict);
            }
            self.set_marker(&cursor_marker(&advance.cursor), &advance.to.to_string());
        }
        Ok(())
    }

    /// `keys` are those of the rows of its outcomes.
    fn take_block(
        &mut self,
        block: &Block,
        keys: &mut impl Iterator<Item = Bytes>,
        recorded: &mut Recorded,
    ) -> Result<()> {
        // A row that can go before its page does must not be the only way to it.
        let rows_last = self.memory.store.longest_row_life() == Duration::MAX;
        let page = rows_last.then(|| self.next_page_time());
        let mut indexed = Vec::new();
        let mut trails = 0;
        for output in &block.outputs {
            let outcome = match output {
                Output::Outcome(outcome) => outcome,
                Output::Tombstone(tombstone) => {
                    self.take_tombstone(tombstone)?;
                    continue;
                }
            };
            let key = keys.next().expect("each outcome has one");
            let row = self.row(&key)?;
            if page.is_none() || row.is_some() || !outcome.is_event() {
                indexed.push(outcome.id.as_str());
            }
            for firing in &outcome.firings {
                self.fired(firing.clone());
            }
            let state = row.as_ref().map(|row| &row.state);
            if outcome.lacks_input && state.is_some_and(|it| it.may_need_input(outcome.delivery.at))
            {
                self.take_event(&block.parse_again(trails, outcome)?, key, row, page)?;
            } else if outcome.is_event() {
                // A dead letter is no version yet: what was held stays held until it is mended.
                self.take_event(outcome, key, row, page)?;
            }
            self.take_effects(outcome, &mut recorded.refused)?;
            trails += 1;
        }
        if trails > 0 {
            self.write_page(Page::of_trails(&block.packed(), &indexed));
        }
        recorded.stored += trails;
        Ok(())
    }

    fn take_effects(&mut self, outcome: &Outcome, refused: &mut Vec<Error>) -> Result<()> {
        for effect in outcome.effects.iter().filter(|effect| !effect.is_review()) {
            match self.apply(effect, &outcome.id) {
                Err(error) if error.is_refusal() => refused.push(error),
                other => other?,
            }
        }
        Ok(())
    }

    fn apply(&mut self, effect: &Effect, consignment: &str) -> Result<()> {
        match effect.action {
            Action::Assert => self.add(effect.fact(consignment)?).map(drop),
            Action::Retract => self.retract(effect.fact(consignment)?),
            Action::Count => self.count(&effect.target, &effect.body()?),
            Action::Post => {
                let message = NewMessage {
                    queue: effect.target.to_string(),
                    priority: effect.priority.unwrap_or(0),
                    body: effect.body.clone(),
                    consignment: Some(consignment.into()),
                };
                self.post(message).map(drop)
            }
        }
    }

    /// A few round trips for the whole batch, in place of several for each consignment.
    /// Gives the key of each outcome's row.
    fn prefetch_for<'o>(
        &mut self,
        outcomes: impl Iterator<Item = &'o Outcome> + Clone,
    ) -> Result<Vec<Bytes>> {
        let mut facts = Vec::new();
        for effect in outcomes.clone().flat_map(|outcome| &outcome.effects) {
            if matches!(effect.action, Action::Assert | Action::Retract) {
                let fact = effect.fact("").and_then(|fact| self.prepare(fact));
                facts.extend(fact.map(|fact| (fact.kind, fact.id)));
            }
        }
        for held in outcomes.clone().filter_map(|outcome| outcome.held.as_ref()) {
            facts.extend(self.confirming_facts(&held.case));
        }
        self.prefetch_facts(facts.iter().map(|(kind, id)| (&**kind, &**id)))?;
        let keys: Vec<_> = outcomes.map(|outcome| outcome.name().key()).collect();
        self.prefetch_rows(keys.clone())?;
        Ok(keys)
    }
}
