//! A handle on one store, and the header that says which store it is.

mod head;
mod transaction;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use waybill_schemas::Text;
use waybill_shared_facts::{Shape, review};

use crate::encoding::{from_json, to_json};
use crate::store::{Batch, Bytes, Range, Space, Store, get_one, walk};
use crate::{Error, Result};
pub(crate) use head::{HEAD, Head};
pub use transaction::Transaction;

const FORMAT: u32 = 2;
pub(crate) const HEADER: &[u8] = b"header";
const DEFAULT_RETENTION: Duration = Duration::from_secs(90 * 86_400);
const LONGEST_CONTEST: Duration = Duration::from_secs(30);

/// Shared facts, queues and the audit log. Clones share their connections.
#[derive(Clone)]
pub struct Memory {
    pub(crate) store: Arc<dyn Store>,
    /// The id of the store that was opened. Any other at the same address is refused.
    id: Arc<AtomicU64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    format: u32,
    /// It has today's format number, which keeps earlier releases out, but not yet all of its form.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_upgrading: bool,
    pub id: u64,
    pub retention: Duration,
    /// When an operator last vouched for the store, in microseconds on its clock.
    pub accepted_at: i64,
    pub shapes: BTreeMap<String, Shape>,
    /// The names of counts and topics, which rows give by their place here. It only grows.
    #[serde(default)]
    pub names: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Info {
    pub id: String,
    pub format: u32,
    /// Goes up by one with each commit that changes a fact.
    pub version: u64,
    pub retention: Duration,
    pub shapes: BTreeMap<String, Shape>,
}

impl Header {
    pub(crate) fn is_out_of_date(&self) -> bool {
        self.format < FORMAT || self.is_upgrading
    }

    pub(crate) fn name_at(&self, place: u64) -> Result<Text> {
        let name = self.names.get(place as usize).cloned();
        name.ok_or_else(|| Error::Damaged("a name that the header lacks".into()))
    }

    pub(crate) fn read(store: &dyn Store, bytes: Option<&[u8]>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Preamble {
            format: u32,
        }
        let bytes = bytes.ok_or_else(|| Error::Missing(store.to_string()))?;
        match from_json::<Preamble>(bytes)?.format {
            ..=FORMAT => from_json(bytes),
            found => Err(Error::NewerFormat {
                store: store.to_string(),
                found,
                known: FORMAT,
            }),
        }
    }
}

impl Memory {
    /// Makes `store` a new, empty memory, unless it is one already.
    pub fn init(store: impl Store) -> Result<Self> {
        Self::init_shared(Arc::new(store))
    }

    /// Refuses a store that was never initialised: an empty blocklist must not look healthy.
    pub fn open(store: impl Store) -> Result<Self> {
        Self::open_shared(Arc::new(store))
    }

    pub(crate) fn init_shared(store: Arc<dyn Store>) -> Result<Self> {
        store.check_durability()?;
        let header = Header {
            format: FORMAT,
            is_upgrading: false,
            id: fastrand::u64(..),
            retention: DEFAULT_RETENTION,
            accepted_at: 0,
            shapes: review::shapes()
                .map(|shape| (shape.name.clone(), shape))
                .into(),
            names: Vec::new(),
        };
        let mut batch = Batch::new();
        let meta = batch.entry(Space::Meta).or_default();
        meta.expect.insert(HEADER.into(), None);
        meta.write.insert(HEADER.into(), Some(to_json(&header)));
        store.commit(&batch)?;
        Self::open_shared(store)
    }

    pub(crate) fn open_shared(store: Arc<dyn Store>) -> Result<Self> {
        let bytes = get_one(&*store, Space::Meta, HEADER)?;
        let id = Arc::new(Header::read(&*store, bytes.as_deref())?.id.into());
        Ok(Self { store, id })
    }

    pub fn info(&self) -> Result<Info> {
        let header = self.header()?;
        Ok(Info {
            id: format!("{:016x}", header.id),
            format: header.format,
            version: Head::fetch(&*self.store)?.1.version,
            retention: header.retention,
            shapes: header.shapes,
        })
    }

    pub fn check_durability(&self) -> Result<()> {
        self.store.check_durability()
    }

    /// How long audit entries and verdicts are kept.
    pub fn set_retention(&self, retention: Duration) -> Result<()> {
        if retention.is_zero() {
            return Err(Error::Invalid(
                "a retention period must be longer than zero".into(),
            ));
        }
        self.change_header(|header, _| header.retention = retention)
    }

    /// Tells the followers that stopped at a replaced or restored store to go on with it.
    pub fn accept(&self) -> Result<()> {
        self.change_header(|header, now| header.accepted_at = now)
    }

    /// Runs `work` and commits all that it did, or nothing if it fails.
    ///
    /// If another writer changes something that `work` read, it is run again.
    pub fn transaction<T, E: From<Error>>(
        &self,
        work: impl FnMut(&mut Transaction) -> Result<T, E>,
    ) -> Result<T, E> {
        self.contest(Self::begin, work)
    }

    pub(crate) fn transaction_in_any_format<T, E: From<Error>>(
        &self,
        work: impl FnMut(&mut Transaction) -> Result<T, E>,
    ) -> Result<T, E> {
        self.contest(Self::begin_in_any_format, work)
    }

    /// Brings a store of an earlier format up to date. The first transaction on one does this too.
    pub fn upgrade(&self) -> Result<()> {
        let mark = |is_upgrading| {
            self.transaction_in_any_format(|tx| {
                let was_due = tx.header.is_out_of_date();
                if was_due {
                    tx.header.format = FORMAT;
                    tx.header.is_upgrading = is_upgrading;
                    for shape in review::shapes() {
                        tx.header.shapes.entry(shape.name.clone()).or_insert(shape);
                    }
                    tx.write(Space::Meta, HEADER.into(), Some(to_json(&tx.header)));
                }
                Ok::<_, Error>(was_due)
            })
        };
        if mark(true)? {
            self.upgrade_from_format_1()?;
            mark(false)?;
        }
        Ok(())
    }

    fn contest<T, E: From<Error>>(
        &self,
        begin: fn(&Self) -> Result<Transaction<'_>>,
        mut work: impl FnMut(&mut Transaction) -> Result<T, E>,
    ) -> Result<T, E> {
        let started = Instant::now();
        let mut pause = 500;
        loop {
            let mut transaction = begin(self)?;
            let result = work(&mut transaction)?;
            match transaction.commit() {
                Ok(_) => return Ok(result),
                Err(Error::Conflict) if started.elapsed() < LONGEST_CONTEST => {}
                Err(error) => return Err(error.into()),
            }
            std::thread::sleep(Duration::from_micros(fastrand::u64(..pause)));
            pause = (pause * 2).min(50_000);
        }
    }

    pub(crate) fn change_header(&self, change: impl Fn(&mut Header, i64)) -> Result<()> {
        self.transaction(|tx| {
            change(&mut tx.header, tx.now.as_microsecond());
            tx.write(Space::Meta, HEADER.into(), Some(to_json(&tx.header)));
            Ok(())
        })
    }

    pub(crate) fn header(&self) -> Result<Header> {
        self.own_header(get_one(&*self.store, Space::Meta, HEADER)?.as_deref())
    }

    pub(crate) fn own_header(&self, bytes: Option<&[u8]>) -> Result<Header> {
        let header = Header::read(&*self.store, bytes)?;
        match header.id == self.id() {
            true => Ok(header),
            false => Err(Error::Swapped(self.to_string())),
        }
    }

    pub(crate) fn id(&self) -> u64 {
        self.id.load(Ordering::Relaxed)
    }

    pub(crate) fn adopt(&self, id: u64) {
        self.id.store(id, Ordering::Relaxed);
    }

    /// Fails on a store that is gone, which would otherwise read as empty.
    pub(crate) fn walk(
        &self,
        space: Space,
        range: Range,
    ) -> Result<impl Iterator<Item = Result<(Bytes, Bytes)>> + use<>> {
        self.header()?;
        Ok(walk(Arc::clone(&self.store), space, range))
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.store.fmt(f)
    }
}
