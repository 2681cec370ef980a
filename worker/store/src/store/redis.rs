//! A store in Redis 7 or later, for many hosts. A space is a sorted set of keys and a hash of values.

use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use redis::{Connection, InfoDict, RedisResult, Script, ScriptInvocation, cmd};

use super::options::TRUSTED;
use super::redis_link::{Link, NO_CLUSTER};
use super::{Batch, Bytes, Range, Space, Store};
use crate::{Error, Result};

static COMMIT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("commit.lua")));
static SCAN: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("scan.lua")));

/// Lua's stack holds 8,000 values. Even, so that no pair is split.
const LONGEST_RUN: usize = 4000;

pub struct Redis {
    link: Link,
    idle: Mutex<Vec<Connection>>,
}

impl Redis {
    /// Connects when it is first used, and again after any failure.
    pub fn open(url: &str) -> Result<Self> {
        Ok(Self {
            link: Link::parse(url)?,
            idle: Mutex::default(),
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> RedisResult<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let done = reused
            .map_or_else(|| self.link.connect(), Ok)
            .and_then(|mut connection| {
                let result = work(&mut connection)?;
                idle().push(connection);
                Ok(result)
            });
        done.map_err(|error| {
            idle().clear();
            match error.code() {
                Some("MOVED" | "ASK") => Error::unavailable(self, NO_CLUSTER),
                _ => Error::unavailable(self, error),
            }
        })
    }

    fn persistence(&self) -> Result<InfoDict> {
        self.with(|connection| cmd("INFO").arg("persistence").query(connection))
    }

    fn not_durable(&self, advice: String) -> Error {
        let store = self.to_string();
        Error::NotDurable { store, advice }
    }
}

/// The braces keep every key in one slot, as a script needs behind a clustering proxy.
fn keys_of(space: Space) -> [String; 2] {
    ["keys", "values"].map(|half| format!("{{waybill}}:{}:{half}", space.name()))
}

fn add_runs<'a>(
    script: &mut ScriptInvocation,
    command: &str,
    key: usize,
    args: impl Iterator<Item = &'a [u8]>,
) {
    for run in args.collect::<Vec<_>>().chunks(LONGEST_RUN) {
        script.arg(command).arg(key).arg(run.len()).arg(run);
    }
}

impl Store for Redis {
    fn get(&self, space: Space, keys: &[Bytes]) -> Result<Vec<Option<Bytes>>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let [_, values] = keys_of(space);
        self.with(|connection| cmd("HMGET").arg(values).arg(keys).query(connection))
    }

    fn scan(&self, space: Space, range: &Range, limit: usize) -> Result<Vec<(Bytes, Bytes)>> {
        let start = [b"[", &range.start[..]].concat();
        let end = [b"(", &range.end[..]].concat();
        let mut script = SCAN.key(&keys_of(space));
        match range.reverse {
            false => script.arg(start).arg(end),
            true => script.arg(end).arg(start).arg("REV"),
        };
        script.arg("BYLEX").arg("LIMIT").arg(0).arg(limit);
        self.with(|connection| script.invoke(connection))
    }

    fn commit(&self, batch: &Batch) -> Result<bool> {
        let script = &mut COMMIT.prepare_invoke();
        for ((&space, edits), hash) in batch.iter().zip((2..).step_by(2)) {
            script.key(&keys_of(space));
            let absent = edits.expect.iter().filter(|(_, value)| value.is_none());
            add_runs(script, "ABSENT", hash, absent.map(|(key, _)| &key[..]));
            let present = edits.expect.iter();
            let present = present.filter_map(|(key, value)| Some([&key[..], value.as_ref()?]));
            add_runs(script, "EQUAL", hash, present.flatten());
        }
        for ((space, edits), set) in batch.iter().zip((1..).step_by(2)) {
            add_runs(
                script,
                "ZADD",
                set,
                edits.puts().flat_map(|(key, _)| [&b"0"[..], key]),
            );
            add_runs(script, "ZREM", set, edits.deletes().map(Vec::as_slice));
            if !space.is_index() {
                let pairs = edits.puts().flat_map(|(key, value)| [&key[..], value]);
                add_runs(script, "HSET", set + 1, pairs);
                add_runs(script, "HDEL", set + 1, edits.deletes().map(Vec::as_slice));
            }
        }
        self.with(|connection| script.invoke(connection))
    }

    fn now(&self) -> Result<Timestamp> {
        let (seconds, micros): (i64, i64) =
            self.with(|connection| cmd("TIME").query(connection))?;
        Timestamp::from_microsecond(seconds * 1_000_000 + micros)
            .map_err(|error| Error::unavailable(self, error))
    }

    fn check_durability(&self) -> Result<()> {
        const NEEDED: [(&str, &str); 4] = [
            ("appendonly", "yes"),
            ("appendfsync", "always"),
            ("no-appendfsync-on-rewrite", "no"),
            ("maxmemory-policy", "noeviction"),
        ];
        if self.link.trusted {
            return Ok(());
        }
        let names = NEEDED.map(|(name, _)| name);
        let reply =
            self.with(
                |connection| match cmd("CONFIG").arg("GET").arg(&names).query(connection) {
                    Err(error) if matches!(error.code(), Some("ERR" | "NOPERM")) => Ok(None),
                    reply => reply.map(Some),
                },
            )?;
        let settings: HashMap<String, String> = reply.ok_or_else(|| {
            self.not_durable(format!(
                "it refuses CONFIG GET. If it is Redis 7 or later, syncs every write and evicts nothing, add ?{TRUSTED} to its URL"
            ))
        })?;
        let wrong: Vec<_> = NEEDED
            .iter()
            .filter(|(name, value)| settings.get(*name).is_none_or(|found| found != value))
            .map(|(name, value)| format!("`{name} {value}`"))
            .collect();
        match wrong.is_empty() {
            true => Ok(()),
            false => Err(self.not_durable(format!("set {} in redis.conf", wrong.join(" and ")))),
        }
    }

    /// Rewrites the append-only file, which otherwise keeps every value that was ever set.
    fn scrub(&self) -> Result<()> {
        if self.link.trusted {
            return Ok(());
        }
        let wait = || -> Result<InfoDict> {
            loop {
                let info = self.persistence()?;
                let flags = ["aof_rewrite_in_progress", "aof_rewrite_scheduled"];
                if flags.iter().all(|flag| info.get::<u8>(flag) != Some(1)) {
                    return Ok(info);
                }
                std::thread::sleep(Duration::from_millis(50));
            }
        };
        // A rewrite that began before the erasure still holds what was erased.
        wait()?;
        self.with(|connection| cmd("BGREWRITEAOF").exec(connection))?;
        match wait()?
            .get::<String>("aof_last_bgrewrite_status")
            .as_deref()
        {
            Some("ok") => Ok(()),
            _ => Err(Error::unavailable(
                self,
                "rewriting its append-only file failed; see its log",
            )),
        }
    }
}

impl fmt::Display for Redis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.link.name())
    }
}
