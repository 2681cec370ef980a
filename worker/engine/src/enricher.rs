//! One thread's boards and buffers. It decodes a few records, settles their boards together and writes the events.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use waybill_blackboard::{Board, settle_together};
use waybill_schemas::{Reason, Rejection};

use crate::batch::{Batch, State};
use crate::engine::Engine;
use crate::input::Scratch;
use crate::job::Job;
use crate::outcome::NoEvent;
use crate::providers::Wait;
use crate::stages::{Stages, Written};

/// Enough that each stage runs from the cache, and few enough that their boards stay in it.
const TOGETHER: usize = 32;

/// The records of a batch that must wait, each with its place.
pub type Parked = Vec<(usize, Wait)>;

/// A record's place in its batch, and what came of it.
type Tried = (usize, Result<Written, NoEvent>);

pub struct Enricher {
    boards: Vec<Board>,
    scratches: Vec<Scratch>,
    stages: Stages,
}

impl Enricher {
    pub fn new(engine: &Engine) -> Self {
        Self {
            boards: Vec::new(),
            scratches: Vec::new(),
            stages: Stages::new(engine),
        }
    }

    /// Tries each record that is waiting, under one plan and one version of the shared facts.
    pub fn try_batch(&mut self, engine: &Engine, batch: &mut Batch) -> Parked {
        // Before the plan, which is replaced before a pause ends.
        if let Some(wait) = engine.pause.wait().filter(|_| !batch.records.is_empty()) {
            return vec![(0, wait)];
        }
        if !Arc::ptr_eq(&engine.plan.load(), &self.stages.plan) {
            *self = Self::new(engine);
        }
        // After the plan, so that it holds all that the plan reads.
        self.stages.pinned = engine.shared.as_ref().and_then(|shared| shared.pin());
        let mut events = std::mem::take(&mut batch.events);
        let is_waiting = |&at: &usize| matches!(batch.records[at].state, State::Waiting);
        let waiting: Vec<_> = (0..batch.records.len()).filter(is_waiting).collect();
        let mut tried = Vec::with_capacity(waiting.len());
        // A board keeps the room of its largest record, so large records all take the first.
        let runs = waiting.chunk_by(|_, &next| !batch.records[next].is_large);
        for group in runs.flat_map(|run| run.chunks(TOGETHER)) {
            self.try_together(engine, batch, group, &mut events, &mut tried);
        }
        batch.events = events;
        if let Some(tally) = &mut self.stages.tally {
            tally.publish();
        }
        let mut parked = Vec::new();
        for (at, outcome) in tried {
            let record = &mut batch.records[at];
            match outcome {
                Ok(written) => {
                    record.state = State::Enriched(written.status, written.span);
                    record.summary = written.summary;
                }
                Err(NoEvent::Dead(letter)) => record.state = State::Dead(letter),
                Err(NoEvent::Skipped) => record.state = State::Skipped,
                Err(NoEvent::Parked(wait)) => parked.push((at, wait)),
            }
        }
        parked
    }

    /// Appends to `events` those of the records at these places.
    fn try_together(
        &mut self,
        engine: &Engine,
        batch: &Batch,
        places: &[usize],
        events: &mut Vec<u8>,
        tried: &mut Vec<Tried>,
    ) {
        let stages = &mut self.stages;
        while self.boards.len() < places.len() {
            self.boards.push(Board::new(stages.plan.wiring.clone()));
            self.scratches.push(Scratch::default());
        }
        let mut all_laid = Vec::with_capacity(places.len());
        for (&at, scratch) in places.iter().zip(&mut self.scratches) {
            let job = Job::of(batch, &batch.records[at]);
            let board = &mut self.boards[all_laid.len()];
            match contained(board, |board| stages.lay_out(engine, &job, scratch, board)) {
                Ok(laid) => all_laid.push((at, job, laid)),
                Err(no_event) => tried.push((at, Err(no_event))),
            }
        }
        let boards = &mut self.boards[..all_laid.len()];
        if let Some(tally) = &mut stages.tally {
            tally.ask_for_timings(boards);
        }
        let outcomes = settle_together(boards, engine.settings.max_passes);
        for (((at, job, laid), board), outcome) in all_laid.iter().zip(boards).zip(outcomes) {
            let start = events.len();
            let written = contained(board, |board| {
                let unsettled = stages.judge(&engine.settings, job, board, outcome)?;
                stages.write(engine, job, laid, board, unsettled.as_ref(), events)
            });
            if written.is_err() {
                events.truncate(start);
            }
            tried.push((*at, written));
        }
    }
}

/// Whatever goes wrong costs this record alone.
fn contained<T>(
    board: &mut Board,
    work: impl FnOnce(&mut Board) -> Result<T, NoEvent>,
) -> Result<T, NoEvent> {
    catch_unwind(AssertUnwindSafe(|| work(board))).unwrap_or_else(|_| {
        *board = Board::new(board.wiring().clone());
        let cause = "reading or writing the record panicked; the log says where";
        Err(Rejection::new(Reason::ContributorFailed, cause).into())
    })
}
