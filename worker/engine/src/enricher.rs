//! One thread's board and buffers: it decodes a record, settles the board and writes the event.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use waybill_blackboard::{Board, Halt};
use waybill_schemas::{Date, Issue, Reason, Rejection, Status, header};
use waybill_shared_facts::Pinned;

use crate::batch::{Batch, State};
use crate::decode::Input;
use crate::engine::Engine;
use crate::input::Scratch;
use crate::job::Job;
use crate::outcome::{DeadLetter, NoEvent};
use crate::plan::Plan;
use crate::providers::{Replied, Wait};
use crate::replica::SharedFacts;
use crate::settings::{OnUnsettled, Settings};
use crate::telemetry::BoardTally;
use crate::{event, summary, verdict};

/// The records of a batch that must wait, each with its place.
pub type Parked = Vec<(usize, Wait)>;

pub struct Enricher {
    plan: Arc<Plan>,
    board: Board,
    scratch: Scratch,
    tally: Option<BoardTally>,
    pinned: Option<Pinned>,
    /// Of the event that was written last.
    summary: Option<Arc<waybill_memory::Outcome>>,
}

impl Enricher {
    pub fn new(engine: &Engine) -> Self {
        let plan = engine.plan.load_full();
        let tally = || BoardTally::new(&plan.wiring);
        Self {
            board: Board::new(plan.wiring.clone()),
            scratch: Scratch::default(),
            tally: engine.settings.board_metrics.then(tally),
            pinned: None,
            summary: None,
            plan,
        }
    }

    /// Tries each record that is waiting, under one plan and one version of the shared facts.
    pub fn try_batch(&mut self, engine: &Engine, batch: &mut Batch) -> Parked {
        // Before the plan, which is replaced before a pause ends.
        if let Some(wait) = engine.pause.wait().filter(|_| !batch.records.is_empty()) {
            return vec![(0, wait)];
        }
        if !Arc::ptr_eq(&engine.plan.load(), &self.plan) {
            *self = Self::new(engine);
        }
        // After the plan, so that it holds all that the plan reads.
        self.pinned = engine.shared.as_ref().and_then(|shared| shared.pin());
        let mut events = std::mem::take(&mut batch.events);
        let mut parked = Vec::new();
        for at in 0..batch.records.len() {
            let record = &batch.records[at];
            let (State::Waiting, Some(value)) = (&record.state, batch.value(record)) else {
                continue;
            };
            let provenance = batch.provenance(record);
            let supersedes = batch
                .own_header(record, header::SUPERSEDES)
                .and_then(|json: String| serde_json::from_str(&json).ok());
            let job = Job {
                value,
                schema_header: batch.header(record, header::SCHEMA_ID),
                record: Some((batch, record)),
                writer: batch.writer.as_deref(),
                millis: provenance
                    .as_ref()
                    .map_or(record.millis, |first| first.millis),
                source: provenance.as_ref().map(|first| &first.source),
                supersedes: supersedes.as_ref(),
                store_version: batch.own_header(record, header::STORE_VERSION).unwrap_or(0),
                replies: &record.replies,
            };
            let start = events.len();
            batch.records[at].state = match self.enrich(engine, &job, &mut events) {
                Ok(status) => State::Enriched(status, start..events.len()),
                Err(NoEvent::Dead(letter)) => State::Dead(letter),
                Err(NoEvent::Skipped) => State::Skipped,
                Err(NoEvent::Parked(wait)) => {
                    parked.push((at, wait));
                    State::Waiting
                }
            };
            batch.records[at].summary = self.summary.take();
        }
        if let Some(tally) = &mut self.tally {
            tally.publish();
        }
        batch.events = events;
        parked
    }

    /// Appends the event to `out`. Whatever goes wrong costs this record alone.
    fn enrich(
        &mut self,
        engine: &Engine,
        job: &Job<'_>,
        out: &mut Vec<u8>,
    ) -> Result<Status, NoEvent> {
        let start = out.len();
        let mut scratch = std::mem::take(&mut self.scratch);
        let attempt = AssertUnwindSafe(|| self.try_enrich(engine, job, &mut scratch, out));
        let status = catch_unwind(attempt).unwrap_or_else(|_| {
            self.board = Board::new(self.plan.wiring.clone());
            let cause = "reading or writing the record panicked; the log says where";
            Err(Rejection::new(Reason::ContributorFailed, cause).into())
        });
        self.scratch = scratch;
        status.inspect_err(|_| out.truncate(start))
    }

    fn try_enrich(
        &mut self,
        engine: &Engine,
        job: &Job<'_>,
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) -> Result<Status, NoEvent> {
        let admit =
            |shared: &Arc<SharedFacts>| shared.admit(self.pinned.as_ref(), job.store_version);
        let mut shared = engine
            .shared
            .as_ref()
            .map(admit)
            .transpose()
            .map_err(NoEvent::Parked)?;
        let mut input = engine.decode(job, scratch)?;
        let uncorrected = match &mut shared {
            Some(shared) => verdict::lay_over(&mut input.consignment, shared)?,
            None => None,
        };
        let text = input.text;
        self.lay_out(input, job)?;
        if let Some((slot, shared)) = self.plan.shared.zip(shared) {
            self.board.give(slot, shared);
        }
        let unsettled = self.settle(&engine.settings, job)?;
        let released = verdict::released_issues(&self.board, &self.plan);
        let mut event = event::of(
            &self.board,
            &self.plan,
            job,
            unsettled.as_ref(),
            released.as_deref(),
        );
        event.consignment = uncorrected.as_ref().or(event.consignment);
        let status = event.status;
        if engine.shared.is_some() && job.source.is_some() {
            self.summary = summary::of(&event, &self.board, &self.plan);
        }
        engine.settings.codec.encode(event, text, out)?;
        Ok(status)
    }

    fn lay_out(&mut self, mut input: Input<'_>, job: &Job<'_>) -> Result<(), Rejection> {
        let board = &mut self.board;
        let slots = &self.plan.slots;
        let ship_date = input
            .consignment
            .ship_date
            .or_else(|| Date::of_millis(job.millis));
        let ship_date = ship_date.ok_or_else(|| {
            Rejection::invalid("ship_date: missing, and the record's timestamp is no date")
        })?;
        board.clear();
        board.give(slots.ship_date, ship_date);
        board.give(slots.now, job.millis);
        board.give(slots.consignment, input.consignment);
        self.plan
            .providers
            .tell(board, job.replies, &mut input.issues);
        if !input.issues.is_empty() {
            board.give_all(slots.issue, input.issues);
        }

        Ok(())
    }

    /// Gives an issue if the board is unsettled and is to be published even so.
    fn settle(&mut self, settings: &Settings, job: &Job<'_>) -> Result<Option<Issue>, NoEvent> {
        if let Some(tally) = &self.tally {
            tally.ask_for_timings(&mut self.board);
        }
        let outcome = self.board.settle(settings.max_passes);
        if let Some(rejection) = job.replies.iter().find_map(Replied::rejection) {
            return Err(self.dead_letter(rejection));
        }
        let halt = match outcome {
            Err(Halt::Waiting(calls)) => {
                return Err(NoEvent::Parked(
                    self.plan.providers.ask(calls, job.patience()),
                ));
            }
            outcome => outcome.err(),
        };
        if let Some(tally) = &mut self.tally {
            tally.count(&self.board);
        }
        let Some(halt) = halt else { return Ok(None) };
        let reason = match halt {
            Halt::Unsettled { .. } if settings.on_unsettled == OnUnsettled::Partial => {
                return Ok(Some(Issue::partial("unsettled", "", halt.to_string())));
            }
            Halt::Unsettled { .. } => Reason::Unsettled,
            Halt::Invalid { .. } => Reason::Invalid,
            Halt::Failed { .. } | Halt::Waiting(_) => Reason::ContributorFailed,
        };
        Err(self.dead_letter(Rejection::new(reason, halt.to_string())))
    }

    fn dead_letter(&self, rejection: Rejection) -> NoEvent {
        let board = Some(self.board.snapshot());
        NoEvent::Dead(Box::new(DeadLetter { rejection, board }))
    }
}
