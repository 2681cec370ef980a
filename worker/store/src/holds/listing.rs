//! The open holds as the queue's index has them, for a caller that keeps a list of its own up to date.

use super::Hold;
use crate::encoding::{key, last_part};
use crate::store::{Bytes, Range, Space};
use crate::{Memory, REVIEW, Result};

/// It differs once the hold's content, reasons or priority do, or the hold is opened anew.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HoldEntry(Bytes);

impl HoldEntry {
    pub fn id(&self) -> &str {
        last_part(&self.0)
    }
}

impl Memory {
    /// It reads only the index, and so includes any plain messages that were posted to the queue.
    pub fn hold_entries(&self) -> Result<Vec<HoldEntry>> {
        let entries = self.walk(Space::Queues, Range::prefix(key(&[REVIEW])))?;
        entries.map(|entry| Ok(HoldEntry(entry?.0))).collect()
    }

    /// In one round trip. `None` for an id that is no open hold's.
    pub fn holds(&self, ids: &[&str]) -> Result<Vec<Option<Hold>>> {
        let mut reading = self.begin()?;
        reading.prefetch_messages(ids.iter().copied())?;
        let read = |id: &&str| Ok(reading.message(id)?.map(Hold::of).transpose()?.flatten());
        ids.iter().map(read).collect()
    }
}
