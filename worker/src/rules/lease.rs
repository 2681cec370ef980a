//! The right to be a store's one standing engine.
//!
//! A thread of its own renews the lease, since a round over millions of facts can outlast it. What
//! keeps a deposed engine out is a marker, which each commit reads.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use waybill_memory::{Error, Memory, Transaction};

const LOCK: &str = "the standing rule engine";
const OWNER: &str = "rule_engine";
const TERM: Duration = Duration::from_secs(6);

pub(super) struct Lease {
    holder: String,
    renewal: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Lease {
    pub fn new() -> Self {
        let holder = format!("process {} ({:08x})", std::process::id(), fastrand::u32(..));
        Self {
            holder,
            renewal: None,
        }
    }

    /// Fails with [`Error::Held`] while another engine is running.
    pub fn take(&mut self, memory: &Memory) -> Result<(), Error> {
        memory.transaction(|tx| {
            tx.set_marker(OWNER, &self.holder);
            tx.hold(LOCK, &self.holder, TERM)
        })?;
        self.renewal.get_or_insert_with(|| {
            let ((stop, stopped), memory, holder) =
                (mpsc::channel(), memory.clone(), self.holder.clone());
            (
                stop,
                std::thread::spawn(move || keep(&memory, &holder, &stopped)),
            )
        });
        Ok(())
    }

    /// Makes the transaction depend on no other engine having run since [`take`](Self::take).
    pub fn check(&self, tx: &mut Transaction) -> Result<(), Error> {
        check(tx, &self.holder)
    }
}

fn check(tx: &mut Transaction, holder: &str) -> Result<(), Error> {
    match tx.marker(OWNER)? {
        Some(owner) if owner == holder => Ok(()),
        owner => Err(Error::Held {
            name: LOCK.into(),
            holder: owner.unwrap_or_default(),
            seconds: TERM.as_secs().cast_signed(),
        }),
    }
}

/// Failures are left for the engine's own next round to report.
fn keep(memory: &Memory, holder: &str, stopped: &mpsc::Receiver<()>) {
    let hold = |term| {
        memory.transaction(|tx| check(tx, holder).and_then(|()| tx.hold(LOCK, holder, term)))
    };
    while stopped.recv_timeout(TERM / 6) == Err(RecvTimeoutError::Timeout) {
        drop(hold(TERM));
    }
    drop(hold(Duration::ZERO));
}

/// Lets the next engine start at once.
impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.renewal.take() {
            drop(stop);
            drop(thread.join());
        }
    }
}
