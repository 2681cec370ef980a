//! The control loop: passes over the contributors until one leaves the board unchanged.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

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

impl Board {
    /// Settles the board within `max_passes`, which counts the last, quiet pass.
    pub fn settle(&mut self, max_passes: u32) -> Result<(), Halt> {
        // The wiring is lent to the loop beside the board, which holds it too.
        let wiring = self.wiring.clone();
        catch_unwind(AssertUnwindSafe(|| self.run_passes(&wiring, max_passes))).unwrap_or_else(
            |panic| {
                Err(Halt::Failed {
                    contributor: self.record_failure(),
                    cause: format!("panicked: {}", message_of(&*panic)),
                })
            },
        )
    }

    fn run_passes(&mut self, wiring: &Wiring, max_passes: u32) -> Result<(), Halt> {
        let mut started = self.pass_times.is_some().then(Instant::now);
        while self.memory.pass < max_passes {
            let before = self.memory.revision;
            self.memory.pass += 1;
            self.run_pass(wiring)?;
            if let (Some(times), Some(started)) = (&mut self.pass_times, &mut started) {
                let ended = Instant::now();
                times.push(ended - std::mem::replace(started, ended));
            }
            if self.memory.revision == before {
                return Ok(());
            }
        }
        Err(Halt::Unsettled {
            passes: self.memory.pass,
            changing: self.changing().into_iter().map(Into::into).collect(),
        })
    }

    fn run_pass(&mut self, wiring: &Wiring) -> Result<(), Halt> {
        let mut calls = Vec::new();
        // Facts that a reply may yet change. Whoever reads one sits out, so as to waste no call.
        let mut pending: Vec<FactId> = Vec::new();
        let mut next = 0;
        while let Some(contributor) = self
            .memory
            .awake
            .first_from(next, [&self.memory.admitted, &self.memory.stale])
        {
            let member = &wiring.layout.members[contributor];
            if self.memory.stale.remove(contributor) {
                self.restart_cycle(wiring, contributor);
            }
            next = contributor + 1;
            if !self.memory.admitted.contains(contributor) {
                continue;
            }
            self.memory.awake.remove(contributor);
            if !pending.is_empty() && member.reads.iter().any(|fact| pending.contains(fact)) {
                pending.extend(&member.writes);
                continue;
            }
            let started = self.turn_times.is_some().then(Instant::now);
            let mut turn = Turn::begin(&mut self.memory, &wiring.layout, contributor);
            match wiring.contributors[contributor].take_turn(&mut turn) {
                Ok(()) | Err(Stop::Decline) => turn.end(),
                Err(Stop::Invalid(cause)) => {
                    return Err(Halt::Invalid {
                        contributor: self.record_failure(),
                        cause,
                    });
                }
                Err(Stop::Failed(cause)) => {
                    return Err(Halt::Failed {
                        contributor: self.record_failure(),
                        cause,
                    });
                }
                Err(Stop::Wait(questions)) => {
                    calls.extend(questions.into_iter().map(|question| Call {
                        contributor,
                        question,
                    }));
                    pending.extend(&member.writes);
                }
            }
            if let (Some(times), Some(started)) = (&mut self.turn_times, started) {
                times.push((contributor, started.elapsed()));
            }
        }
        if calls.is_empty() {
            Ok(())
        } else {
            Err(Halt::Waiting(calls))
        }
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
