//! Lays a record out on a board, judges how the board settled, and writes its event.

use std::ops::Range;
use std::sync::Arc;

use waybill_blackboard::{Board, Halt};
use waybill_schemas::{Consignment, Date, Issue, Reason, Rejection, Status};
use waybill_shared_facts::Pinned;

use crate::engine::Engine;
use crate::input::Scratch;
use crate::job::Job;
use crate::outcome::{DeadLetter, NoEvent};
use crate::plan::Plan;
use crate::providers::Replied;
use crate::replica::SharedFacts;
use crate::settings::{OnUnsettled, Settings};
use crate::telemetry::BoardTally;
use crate::trail::Pieces;
use crate::{event, summary, verdict};

pub struct Stages {
    pub plan: Arc<Plan>,
    pub pinned: Option<Pinned>,
    pub tally: Option<BoardTally>,
    pieces: Pieces,
}

/// What the event needs of a record, beside its board.
pub struct Laid<'a> {
    /// The JSON that the consignment was read from.
    text: Option<&'a str>,
    /// What the shipper sent, where a reviewer has corrected it.
    uncorrected: Option<Box<Consignment>>,
}

pub struct Written {
    pub status: Status,
    /// Where the event lies.
    pub span: Range<usize>,
    pub summary: Option<Arc<waybill_memory::Outcome>>,
}

impl Stages {
    pub fn new(engine: &Engine) -> Self {
        let plan = engine.plan.load_full();
        let tally = || BoardTally::new(&plan.wiring);
        Self {
            tally: engine.settings.board_metrics.then(tally),
            pinned: None,
            pieces: Pieces::default(),
            plan,
        }
    }

    pub fn lay_out<'a>(
        &self,
        engine: &Engine,
        job: &Job<'a>,
        scratch: &'a mut Scratch,
        board: &mut Board,
    ) -> Result<Laid<'a>, NoEvent> {
        let admit =
            |shared: &Arc<SharedFacts>| shared.admit(self.pinned.as_ref(), job.store_version);
        let shared = engine.shared.as_ref().map(admit).transpose();
        let mut shared = shared.map_err(NoEvent::Parked)?;
        // First, so that the new consignment takes the memory that the last one leaves.
        board.clear();
        let mut input = engine.decode(job, scratch)?;
        let uncorrected = match &mut shared {
            Some(shared) => verdict::lay_over(&mut input.consignment, shared)?,
            None => None,
        };
        let given_date = input.consignment.ship_date;
        let ship_date = given_date.or_else(|| Date::of_millis(job.time.0));
        let ship_date = ship_date.ok_or_else(|| {
            Rejection::invalid("ship_date: missing, and the record's timestamp is no date")
        })?;
        let slots = &self.plan.slots;
        board.give(slots.ship_date, ship_date);
        board.give(slots.now, job.time.0);
        board.give(slots.consignment, input.consignment);
        let providers = &self.plan.providers;
        providers.tell(board, job.replies, &mut input.issues);
        if !input.issues.is_empty() {
            board.give_all(slots.issue, input.issues);
        }
        if let Some((slot, shared)) = self.plan.shared.zip(shared) {
            board.give(slot, shared);
        }
        Ok(Laid {
            text: input.text,
            uncorrected: uncorrected.map(Box::new),
        })
    }

    /// Gives an issue if the board is unsettled and is to be published even so.
    pub fn judge(
        &mut self,
        settings: &Settings,
        job: &Job<'_>,
        board: &Board,
        outcome: Result<(), Halt>,
    ) -> Result<Option<Issue>, NoEvent> {
        if let Some(rejection) = job.replies.iter().find_map(Replied::rejection) {
            return Err(dead_letter(board, rejection));
        }
        let halt = match outcome {
            Err(Halt::Waiting(calls)) => {
                let wait = self.plan.providers.ask(calls, job.patience());
                return Err(NoEvent::Parked(wait));
            }
            outcome => outcome.err(),
        };
        if let Some(tally) = &mut self.tally {
            tally.count(board);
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
        Err(dead_letter(board, Rejection::new(reason, halt.to_string())))
    }

    pub fn write(
        &self,
        engine: &Engine,
        job: &Job<'_>,
        laid: &Laid<'_>,
        board: &Board,
        unsettled: Option<&Issue>,
        out: &mut Vec<u8>,
    ) -> Result<Written, NoEvent> {
        let plan = &self.plan;
        let released = verdict::released_issues(board, plan);
        let mut event = event::of(
            board,
            plan,
            job,
            &self.pieces,
            unsettled,
            released.as_deref(),
        );
        event.consignment = laid.uncorrected.as_deref().or(event.consignment);
        let status = event.status;
        let is_recorded = engine.shared.is_some() && job.source.is_some();
        let summary = is_recorded.then(|| summary::of(&event, laid.text, board, plan));
        let start = out.len();
        engine.settings.codec.encode(event, laid.text, out)?;
        Ok(Written {
            status,
            span: start..out.len(),
            summary: summary.flatten(),
        })
    }
}

fn dead_letter(board: &Board, rejection: Rejection) -> NoEvent {
    let board = Some(board.snapshot());
    NoEvent::Dead(Box::new(DeadLetter { rejection, board }))
}
