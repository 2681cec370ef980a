//! Where a store is, as users write it: `sqlite:PATH`, `postgres://…` or `redis://…`.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use crate::store::{
    Hybrid, NO_CLUSTER, NO_SENTINEL, Postgres, Redis, Space, Sqlite, Store, get_one,
};
use crate::{Error, Memory, Result};

/// In the `Meta` of a copy until it is whole. It lets a second attempt clear the first.
pub(crate) const UNFINISHED: &[u8] = b"unfinished_copy";

#[derive(Clone, PartialEq, Eq)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
    Redis(String),
}

impl Location {
    /// Opens a store that exists. With `audit`, it is a hybrid.
    pub fn open(&self, audit: Option<&Self>) -> Result<Memory> {
        let primary = self.store(false)?;
        let memory = Memory::open_shared(Arc::clone(&primary))?;
        if audit.is_none() && !Hybrid::is_paired(&*primary)? {
            return Ok(memory);
        }
        let audit = audit.map(|audit| audit.store(false)).transpose()?;
        Memory::open(Hybrid::open(primary, audit)?)
    }

    /// Creates the store unless it exists, and opens it.
    pub fn init(&self, audit: Option<&Self>) -> Result<Memory> {
        let store = self.create(audit)?;
        if get_one(&*store, Space::Meta, UNFINISHED)?.is_some() {
            return Err(Error::Invalid(format!(
                "{store} holds an unfinished copy; run `waybill memory copy` again"
            )));
        }
        Memory::init_shared(store)?;
        self.open(audit)
    }

    /// All that a store needs but its header.
    pub(crate) fn create(&self, audit: Option<&Self>) -> Result<Arc<dyn Store>> {
        if audit.is_some() && !matches!((self, audit), (Self::Redis(_), Some(Self::Sqlite(_)))) {
            return Err(Error::Invalid(
                "a hybrid store is --store redis://… with --audit-store sqlite:PATH".into(),
            ));
        }
        let primary = self.store(true)?;
        primary.check_durability()?;
        Ok(match audit {
            Some(audit) => Arc::new(Hybrid::create(primary, audit.store(true)?)?),
            None => primary,
        })
    }

    fn store(&self, create: bool) -> Result<Arc<dyn Store>> {
        Ok(match self {
            Self::Sqlite(path) if create => Arc::new(Sqlite::create(path)?),
            Self::Sqlite(path) => Arc::new(Sqlite::open(path)),
            Self::Postgres(url) if create => Arc::new(Postgres::create(url)?),
            Self::Postgres(url) => Arc::new(Postgres::open(url)?),
            Self::Redis(url) => Arc::new(Redis::open(url)?),
        })
    }
}

impl FromStr for Location {
    type Err = Error;

    /// The error does not repeat the text, which may hold a password.
    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':') {
            Some(("sqlite", path)) if !path.trim_start_matches('/').is_empty() => {
                Ok(Self::Sqlite(path.strip_prefix("//").unwrap_or(path).into()))
            }
            Some(("postgres" | "postgresql", _)) => {
                Postgres::open(text).map(|_| Self::Postgres(text.into()))
            }
            Some((scheme, _)) if scheme.ends_with("sentinel") => {
                Err(Error::Invalid(NO_SENTINEL.into()))
            }
            Some((scheme, _)) if scheme.ends_with("cluster") => {
                Err(Error::Invalid(NO_CLUSTER.into()))
            }
            Some(("redis" | "rediss" | "redis+unix", _)) => {
                Redis::open(text).map(|_| Self::Redis(text.into()))
            }
            None if text.contains('.') => Ok(Self::Sqlite(text.into())),
            _ => Err(Error::Invalid(
                "a store is written sqlite:PATH, postgres://USER@HOST/DATABASE or redis://HOST:PORT, as in sqlite:waybill.db"
                    .into(),
            )),
        }
    }
}

/// Shows no password.
impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.store(false).map_err(|_| fmt::Error)?.fmt(f)
    }
}
