//! A store in one SQLite file, for the processes of one host.

use std::fmt;
use std::fs::OpenOptions;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, OptionalExtension, TransactionBehavior};

use super::{Batch, Bytes, Edits, Range, Space, Store};
use crate::{Error, Result};

/// "Wybl": marks the file as ours, so that another program's database is left alone.
const APPLICATION_ID: i32 = 0x5779_626C;

const MANY_KEYS: usize = 256;

pub struct Sqlite {
    path: PathBuf,
    /// Apart, so that reading the change log never waits behind a long commit.
    reader: Slot,
    writer: Slot,
}

/// A connection and the inode that it has open.
type Slot = Mutex<Option<(Connection, u64)>>;

impl Sqlite {
    /// Touches nothing until it is used, and never creates the file.
    pub fn open(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            reader: Slot::default(),
            writer: Slot::default(),
        }
    }

    /// Creates the file, readable by its owner alone, unless it is there already.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self> {
        let store = Self::open(path);
        let mut options = OpenOptions::new();
        // Closing a second descriptor of an open database would drop this process's locks on it.
        if !store.path.exists() {
            let created = options
                .create(true)
                .append(true)
                .mode(0o600)
                .open(&store.path);
            created.map_err(|error| Error::unavailable(&store, error))?;
        }
        match lay_out(&store.path) {
            Ok(true) => Ok(store),
            Ok(false) => Err(Error::unavailable(
                &store,
                "it is another program's database; choose a new file",
            )),
            Err(error) => Err(Error::unavailable(&store, error)),
        }
    }

    /// An open connection would go on reading a file that was deleted or replaced, so look each time.
    fn with<T>(
        &self,
        slot: &Slot,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let failed = |error| Error::unavailable(self, error);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let inode = match self.path.metadata() {
            Ok(file) => file.ino(),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Err(Error::Missing(self.to_string()));
            }
            Err(error) => return Err(Error::unavailable(self, error)),
        };
        let mut connection = match slot.take().filter(|(_, open)| *open == inode) {
            Some((connection, _)) => connection,
            None => {
                let connection = connect(&self.path).map_err(failed)?;
                if application_id(&connection).map_err(failed)? != APPLICATION_ID {
                    return Err(Error::Missing(self.to_string()));
                }
                add_tables(&connection).map_err(failed)?;
                connection
            }
        };
        let result = work(&mut connection).map_err(failed)?;
        *slot = Some((connection, inode));
        Ok(result)
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.set_prepared_statement_cache_capacity(64);
    // Commits write many of the same pages, and a long log has each copied into the file only once.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -8000;
         PRAGMA wal_autocheckpoint = 24000; PRAGMA journal_size_limit = 134217728;",
    )?;
    Ok(connection)
}

fn application_id(connection: &Connection) -> rusqlite::Result<i32> {
    connection.pragma_query_value(None, "application_id", |row| row.get(0))
}

/// Returns false for a database that holds something else.
fn lay_out(path: &Path) -> rusqlite::Result<bool> {
    let connection = connect(path)?;
    if connection
        .prepare("SELECT 1 FROM sqlite_schema")?
        .exists([])?
    {
        return Ok(application_id(&connection)? == APPLICATION_ID);
    }
    connection.execute_batch("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;")?;
    add_tables(&connection)?;
    connection.execute_batch(&format!(
        "PRAGMA application_id = {APPLICATION_ID}; COMMIT;"
    ))?;
    Ok(true)
}

/// It writes nothing unless a table is missing, as in a store of an earlier format.
fn add_tables(connection: &Connection) -> rusqlite::Result<()> {
    Space::ALL.into_iter().try_for_each(|space| {
        // Large values inside a key's own tree would make every search through it slow.
        let large = matches!(space, Space::Changes | Space::Messages | Space::Audit);
        let layout = if large { "" } else { "WITHOUT ROWID" };
        connection.execute_batch(&format!(
            "CREATE TABLE IF NOT EXISTS {} (key BLOB PRIMARY KEY, value BLOB NOT NULL) {layout};",
            space.name()
        ))
    })
}

fn select<'k>(
    connection: &Connection,
    space: Space,
    keys: impl IntoIterator<Item = &'k Bytes>,
) -> rusqlite::Result<Vec<Option<Bytes>>> {
    let sql = format!("SELECT value FROM {} WHERE key = ?", space.name());
    let mut select = connection.prepare_cached(&sql)?;
    let value_of = |key| select.query_row([key], |row| row.get(0)).optional();
    keys.into_iter().map(value_of).collect()
}

/// Returns false, having done any part of it, if an expectation fails.
fn apply(connection: &Connection, space: Space, edits: &Edits) -> rusqlite::Result<bool> {
    let table = space.name();
    let statement = |sql: String| connection.prepare_cached(&sql);
    let mut insert = statement(format!("INSERT OR IGNORE INTO {table} VALUES (?, ?)"))?;
    let mut put = statement(format!("REPLACE INTO {table} VALUES (?, ?)"))?;
    let mut delete = statement(format!("DELETE FROM {table} WHERE key = ?"))?;
    let mut select = statement(format!("SELECT value FROM {table} WHERE key = ?"))?;
    for (key, expected, written) in edits.by_key() {
        // Inserting a key finds out whether it is absent, so that needs no look-up of its own.
        if let (Some(None), Some(Some(value))) = (expected, written) {
            if insert.execute([key, value])? == 0 {
                return Ok(false);
            }
            continue;
        }
        if let Some(expected) = expected
            && *expected != select.query_row([key], |row| row.get(0)).optional()?
        {
            return Ok(false);
        }
        match written {
            Some(Some(value)) => put.execute([key, value])?,
            Some(None) => delete.execute([key])?,
            None => 0,
        };
    }
    Ok(true)
}

impl Store for Sqlite {
    fn get(&self, space: Space, keys: &[Bytes]) -> Result<Vec<Option<Bytes>>> {
        // Many keys are about to be written. The writer has their pages cached, or will need them.
        let is_for_writer = keys.len() >= MANY_KEYS && self.writer.try_lock().is_ok();
        let slot = if is_for_writer {
            &self.writer
        } else {
            &self.reader
        };
        self.with(slot, |connection| {
            select(&*connection.transaction()?, space, keys)
        })
    }

    fn scan(&self, space: Space, range: &Range, limit: usize) -> Result<Vec<(Bytes, Bytes)>> {
        let sql = format!(
            "SELECT key, value FROM {} WHERE key >= ? AND key < ? ORDER BY key {}",
            space.name(),
            if range.reverse { "DESC" } else { "ASC" }
        );
        self.with(&self.reader, |connection| {
            let mut select = connection.prepare_cached(&sql)?;
            let rows = select.query_map([&range.start, &range.end], |row| row.try_into())?;
            rows.take(limit).collect()
        })
    }

    fn commit(&self, batch: &Batch) -> Result<bool> {
        self.with(&self.writer, |connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (&space, edits) in batch {
                if !apply(&transaction, space, edits)? {
                    return Ok(false);
                }
            }
            transaction.commit().map(|()| true)
        })
    }

    /// Deleted rows are already overwritten in the file; this empties the write-ahead log.
    fn scrub(&self) -> Result<()> {
        let busy = self.with(&self.writer, |connection| {
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
        })?;
        match busy {
            true => Err(Error::unavailable(
                self,
                "a reader keeps its write-ahead log from being emptied; try again",
            )),
            false => Ok(()),
        }
    }
}

impl fmt::Display for Sqlite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sqlite:{}", self.path.display())
    }
}
