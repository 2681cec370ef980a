//! A batch as the steps that `commit_batch`, in `functions.sql`, takes in one statement.
//!
//! Every key that a batch expects or writes stays locked until the commit.
//! A key that is there is locked by its row. One that is not is locked by inserting it, at which
//! any other inserter waits; if it is to stay absent, it is deleted again.
//!
//! Every commit expects the header, and every recording some of the same markers, and the facts
//! about a shop's few products. So those spaces have advisory locks, which readers share. The server
//! has room for few of them, so facts are locked by type, and a batch that would need many locks the
//! whole space instead.

use std::collections::BTreeMap;

use crate::store::{Batch, Bytes, Edits, Space};

const MOST_ADVISORY_LOCKS: usize = 200;
/// No key is this, since keys are UTF-8.
const WHOLE_SPACE: &[u8] = &[0xFF];

type Row<'a> = (&'a [u8], Option<&'a [u8]>);

/// Step `n` does `actions[n]` in `tables[n]`, to the next `lengths[n]` keys and values.
#[derive(Default)]
pub(super) struct Steps<'a> {
    pub actions: Vec<&'static str>,
    pub tables: Vec<&'static str>,
    pub lengths: Vec<i32>,
    pub keys: Vec<&'a [u8]>,
    pub values: Vec<Option<&'a [u8]>>,
}

impl<'a> Steps<'a> {
    /// Spaces and keys come in order, so that writers seldom wait for each other in a ring.
    pub fn of(batch: &'a Batch) -> Self {
        let mut steps = Self::default();
        for (&space, edits) in batch {
            match space {
                Space::Meta | Space::Markers => {
                    steps.add_with_shared_locks(space, edits, |key| key)
                }
                Space::Facts => steps.add_with_shared_locks(space, edits, type_of_fact),
                _ => steps.add_with_row_locks(space, edits),
            }
        }
        steps
    }

    fn add_with_shared_locks(
        &mut self,
        space: Space,
        edits: &'a Edits,
        lock_of: fn(&[u8]) -> &[u8],
    ) {
        let read = edits.expect.keys().map(|key| (lock_of(key), "share"));
        let written = edits.write.keys().map(|key| (lock_of(key), "lock"));
        let mut locks = BTreeMap::from_iter(read);
        locks.extend(written);
        if locks.len() > MOST_ADVISORY_LOCKS {
            self.add("lock", space, [(WHOLE_SPACE, None)]);
        } else {
            self.add("share", space, [(WHOLE_SPACE, None)]);
            for (lock, action) in locks {
                self.add(action, space, [(lock, None)]);
            }
        }
        self.add("compare", space, edits.expect.iter().map(row));
        self.add("put", space, edits.write.iter().map(row).filter(has_value));
        self.add("delete", space, edits.deletes().map(|key| (&key[..], None)));
    }

    fn add_with_row_locks(&mut self, space: Space, edits: &'a Edits) {
        let expected = edits.expect.iter().map(row);
        let absent = expected.clone().filter(|row| !has_value(row));
        let new_value = |key: &[u8]| edits.write.get(key).and_then(Option::as_deref);
        let inserts = absent.map(|(key, _)| (key, new_value(key)));
        let placeholders = inserts.clone().filter(|row| !has_value(row));

        let writes = edits.write.iter().map(row);
        let writes = writes.filter(|(key, _)| edits.expect.get(*key) != Some(&None));
        let deletes = writes.clone().filter(|row| !has_value(row));

        self.add("compare and lock", space, expected.filter(has_value));
        self.add("insert", space, inserts);
        self.add("put", space, writes.filter(has_value));
        self.add("delete", space, deletes.chain(placeholders));
    }

    fn add(&mut self, action: &'static str, space: Space, rows: impl IntoIterator<Item = Row<'a>>) {
        let mut length = 0;
        for (key, value) in rows {
            self.keys.push(key);
            self.values.push(value);
            length += 1;
        }
        if length > 0 {
            self.actions.push(action);
            self.tables.push(space.name());
            self.lengths.push(length);
        }
    }
}

fn type_of_fact(key: &[u8]) -> &[u8] {
    key.split(|byte| *byte == 0).next().unwrap_or(key)
}

fn row<'a>((key, value): (&'a Bytes, &'a Option<Bytes>)) -> Row<'a> {
    (key, value.as_deref())
}

fn has_value(row: &Row) -> bool {
    row.1.is_some()
}
