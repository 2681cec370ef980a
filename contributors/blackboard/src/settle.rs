//! The control loop: passes over the contributors until one leaves the board unchanged.
//!
//! Boards that settle together keep in step. A contributor takes its turn on each of them before the
//! next contributor starts, while its code and tables are in the cache. No board's own order changes.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::entry::Entry;
use crate::{Board, Call, FactId, Outcome, Stop, Turn, Wiring};

/// Why a board did not settle. The board itself stays whole, to be read.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Halt {
    #[error("not settled after {passes} {}; still changing: {}", if *passes == 1 { "pass" } else { "passes" }, changing.join(", "))]
    Unsettled { passes: u32, changing: Vec<String> },
    #[error("{cause}")]
    Invalid { contributor: String, cause: String },
    #[error("{contributor} failed: {cause}")]
    Failed { contributor: String, cause: String },
    /// Make these calls, then settle a cleared board that has been told the replies.
    #[error("waiting for {} calls to providers", .0.len())]
    Waiting(Vec<Call>),
}

/// In place of a contributor, when the pass has none left.
const NOBODY: usize = usize::MAX;

/// One board on its way to being settled.
struct Settling<'a> {
    board: &'a mut Board,
    /// Whose turn is next in this pass.
    next: usize,
    revision_before_pass: u64,
    calls: Vec<Call>,
    /// Facts that a reply may yet change. Whoever reads one sits out, so as to waste no call.
    pending: Vec<FactId>,
    outcome: Option<Result<(), Halt>>,
}

/// Settles boards of one wiring, each as [`Board::settle`] would, and gives their outcomes in order.
pub fn settle_together(boards: &mut [Board], max_passes: u32) -> Vec<Result<(), Halt>> {
    let mut all: Vec<_> = boards.iter_mut().map(Settling::new).collect();
    run_passes(&mut all, max_passes);
    all.into_iter().flat_map(|one| one.outcome).collect()
}

fn run_passes(all: &mut [Settling<'_>], max_passes: u32) {
    let Some(first) = all.first() else { return };
    // The wiring is lent to the loop beside the boards, which hold it too.
    let wiring = first.board.wiring.clone();
    let mut started = first.board.pass_times.is_some().then(Instant::now);
    let is_alike = |one: &Settling| Arc::ptr_eq(&one.board.wiring, &wiring);
    assert!(all.iter().all(is_alike), "the boards' wirings differ");
    loop {
        let mut in_pass = 0;
        for one in all.iter_mut().filter(|one| one.outcome.is_none()) {
            in_pass += u32::from(one.begin_pass(max_passes));
        }
        if in_pass == 0 {
            return;
        }
        while let Some(due @ ..NOBODY) = all.iter().map(|one| one.next).min() {
            for one in all.iter_mut().filter(|one| one.next == due) {
                one.take_turn(&wiring);
            }
        }
        let share = started.as_mut().map(|started| {
            let ended = Instant::now();
            (ended - std::mem::replace(started, ended)) / in_pass
        });
        for one in all.iter_mut().filter(|one| one.outcome.is_none()) {
            one.end_pass(share);
        }
    }
}

impl<'a> Settling<'a> {
    fn new(board: &'a mut Board) -> Self {
        Self {
            board,
            next: NOBODY,
            revision_before_pass: 0,
            calls: Vec::new(),
            pending: Vec::new(),
            outcome: None,
        }
    }

    /// False if the board has had all of its passes.
    fn begin_pass(&mut self, max_passes: u32) -> bool {
        let memory = &mut self.board.memory;
        if memory.pass >= max_passes {
            self.outcome = Some(Err(Halt::Unsettled {
                passes: memory.pass,
                changing: self.board.changing().into_iter().map(Into::into).collect(),
            }));
            return false;
        }
        memory.pass += 1;
        self.revision_before_pass = memory.revision;
        self.next = self.first_awake_from(0);
        true
    }

    fn end_pass(&mut self, time: Option<Duration>) {
        if !self.calls.is_empty() {
            self.outcome = Some(Err(Halt::Waiting(std::mem::take(&mut self.calls))));
            return;
        }
        if let Some(times) = &mut self.board.pass_times {
            times.extend(time);
        }
        if self.board.memory.revision == self.revision_before_pass {
            self.outcome = Some(Ok(()));
        }
    }

    fn first_awake_from(&self, contributor: usize) -> usize {
        let memory = &self.board.memory;
        let within = [&memory.admitted, &memory.stale];
        let first = memory.awake.first_from(contributor, within);
        first.unwrap_or(NOBODY)
    }

    /// A contributor that fails or panics halts this board alone.
    fn take_turn(&mut self, wiring: &Wiring) {
        let contributor = std::mem::replace(&mut self.next, NOBODY);
        let attempt = AssertUnwindSafe(|| self.ask(wiring, contributor));
        let asked = catch_unwind(attempt).unwrap_or_else(|panic| {
            Err(Stop::Failed(format!("panicked: {}", message_of(&*panic))))
        });
        match asked {
            Ok(()) | Err(Stop::Decline) => {}
            Err(Stop::Invalid(cause)) => {
                let contributor = self.board.record_failure();
                self.outcome = Some(Err(Halt::Invalid { contributor, cause }));
                return;
            }
            Err(Stop::Failed(cause)) => {
                let contributor = self.board.record_failure();
                self.outcome = Some(Err(Halt::Failed { contributor, cause }));
                return;
            }
            Err(Stop::Wait(questions)) => {
                let call = |question| Call {
                    contributor,
                    question,
                };
                self.calls.extend(questions.into_iter().map(call));
                let member = &wiring.layout.members[contributor];
                self.pending.extend(&member.writes);
            }
        }
        self.next = self.first_awake_from(contributor + 1);
    }

    fn ask(&mut self, wiring: &Wiring, contributor: usize) -> Result<(), Stop> {
        let board = &mut *self.board;
        if board.memory.stale.remove(contributor) {
            board.restart_cycle(wiring, contributor);
        }
        if !board.memory.admitted.contains(contributor) {
            return Ok(());
        }
        board.memory.awake.remove(contributor);
        let member = &wiring.layout.members[contributor];
        let is_pending = |fact| self.pending.contains(fact);
        if !self.pending.is_empty() && member.reads.iter().any(is_pending) {
            self.pending.extend(&member.writes);
            return Ok(());
        }
        let started = board.turn_times.is_some().then(Instant::now);
        let mut turn = Turn::begin(&mut board.memory, &wiring.layout, contributor);
        let asked = wiring.contributors[contributor].take_turn(&mut turn);
        if let Ok(()) | Err(Stop::Decline) = asked {
            turn.end();
        }
        if let (Some(times), Some(started)) = (&mut board.turn_times, started) {
            times.push((contributor, started.elapsed()));
        }
        asked
    }
}

impl Board {
    /// Settles the board within `max_passes`, which counts the last, quiet pass.
    pub fn settle(&mut self, max_passes: u32) -> Result<(), Halt> {
        let mut only = Settling::new(self);
        run_passes(std::slice::from_mut(&mut only), max_passes);
        only.outcome.expect("passes run until there is an outcome")
    }

    /// Withdraws every claim of the cycle that starts at `first`, and wakes all of its members.
    fn restart_cycle(&mut self, wiring: &Wiring, first: usize) {
        let mut cycle = wiring.layout.members[first].cycle.clone();
        while let Some(member) = self
            .memory
            .admitted
            .first_from(cycle.start, [&wiring.layout.first_to_run; 2])
            && cycle.contains(&member)
        {
            cycle.start = member + 1;
            if !self.memory.held[member].is_empty() {
                Turn::begin(&mut self.memory, &wiring.layout, member).end();
            }
            self.memory.awake.insert(member);
        }
    }

    /// Notes in the trail that the running contributor failed, and returns its name.
    fn record_failure(&mut self) -> String {
        self.memory.trail.push(Entry {
            pass: self.memory.pass,
            contributor: self.memory.running,
            claim: None,
            outcome: Outcome::Failed,
            is_new: false,
        });
        self.memory.layout.name(self.memory.running).into()
    }
}

fn message_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted
        .or_else(|| panic.downcast_ref::<&str>().copied())
        .unwrap_or("with no message")
}
