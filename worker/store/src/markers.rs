//! Named values for a program's own bookkeeping: cursors, refraction, locks and rule sets.
//!
//! They are neither audited nor erased, so they must hold no personal data.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::encoding::{from_json, millis, to_json};
use crate::store::{Bytes, Range, Space};
use crate::{Error, Memory, Result, Transaction};

const WORKER_MISSED_AFTER: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Lock {
    holder: String,
    until: i64,
}

fn text(bytes: Bytes) -> Result<String> {
    String::from_utf8(bytes).map_err(|_| Error::Damaged("a marker is not text".into()))
}

impl Transaction<'_> {
    /// Reading a marker and then setting it is a compare-and-set.
    pub fn marker(&mut self, name: &str) -> Result<Option<String>> {
        let value = self.read(Space::Markers, name.as_bytes())?;
        value.map(|bytes| text(bytes.to_vec())).transpose()
    }

    pub fn set_marker(&mut self, name: &str, value: &str) {
        self.write(Space::Markers, name.into(), Some(value.into()));
    }

    pub fn remove_marker(&mut self, name: &str) {
        self.write(Space::Markers, name.into(), None);
    }

    /// Takes or renews a lock, or fails with [`Error::Held`]. A holder that calls this in each of
    /// its transactions can commit nothing once it has been replaced. A zero `lease` lets go.
    pub fn hold(&mut self, name: &str, holder: &str, lease: Duration) -> Result<()> {
        let key = format!("lock/{name}").into_bytes();
        let now = self.now.as_millisecond();
        let lock: Option<Lock> = self.read(Space::Meta, &key)?.map(from_json).transpose()?;
        if let Some(lock) = lock.filter(|lock| lock.holder != holder && lock.until > now) {
            return Err(Error::Held {
                name: name.into(),
                holder: lock.holder,
                seconds: (lock.until - now) / 1000 + 1,
            });
        }
        let lock = Lock {
            holder: holder.into(),
            until: now + millis(lease),
        };
        self.write(Space::Meta, key, Some(to_json(&lock)));
        Ok(())
    }
}

impl Memory {
    /// Names and values, in order of name.
    pub fn markers(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let rows = self.walk(Space::Markers, Range::prefix(prefix.into()))?;
        rows.map(|row| row.and_then(|(name, value)| Ok((text(name)?, text(value)?))))
            .collect()
    }

    /// Says that a worker of this group is running.
    pub fn note_worker(&self, group: &str) -> Result<()> {
        self.transaction(|tx| {
            let now = tx.now.as_millisecond().to_string();
            tx.set_marker(&format!("worker/{group}"), &now);
            Ok(())
        })
    }

    /// Whether a worker of this group has been heard from in the last few seconds.
    pub fn has_worker(&self, group: &str) -> Result<bool> {
        let mut reading = self.begin()?;
        let heard = reading.marker(&format!("worker/{group}"))?;
        let heard = heard.and_then(|time| time.parse::<i64>().ok());
        Ok(heard.is_some_and(|heard| {
            reading.now.as_millisecond() - heard < millis(WORKER_MISSED_AFTER)
        }))
    }

    /// Keeps a rule set's text for good, so that the audit log can show rules as they stood.
    pub fn keep_rule_set(&self, id: &str, text: &str) -> Result<()> {
        self.transaction(|tx| {
            tx.set_marker(&format!("rule_set/{id}"), text);
            Ok(())
        })
    }

    pub fn rule_set(&self, id: &str) -> Result<Option<String>> {
        self.begin()?.marker(&format!("rule_set/{id}"))
    }
}
