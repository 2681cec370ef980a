//! A line for each open hold, kept in this process so that a long queue can be searched and counted.
//!
//! A refresh reads the queue's index, and then only the holds that are new to it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use serde_json::Value;
use waybill_memory::{Hold, HoldEntry, Memory, Millis};
use waybill_schemas::Text;

use super::failure::Result;

/// A request waits for a refresh only while the queue is as short as this.
const SHORT_QUEUE: usize = 2_000;
const PAUSE_AFTER_LONG_REFRESH: Duration = Duration::from_secs(1);
const PAUSE_WHILE_IDLE: Duration = Duration::from_secs(15);
const HOLDS_A_READ: usize = 1_000;
/// The reason of a hold that a rule asked for by posting to the queue.
pub const POSTED_BY_RULE: &str = "posted_by_rule";

pub type Lines = Arc<Vec<Arc<Line>>>;

pub struct Line {
    pub id: Text,
    pub account: Text,
    pub priority: i64,
    pub opened_at: Millis,
    pub reasons: Vec<Text>,
    /// The keys of the products whose codes it waits for.
    pub products: Vec<Text>,
    /// What a search looks through, in lower case.
    pub words: String,
}

pub struct HoldCache {
    pub memory: Memory,
    lines: ArcSwap<Vec<Arc<Line>>>,
    known: Mutex<HashMap<HoldEntry, Option<Arc<Line>>>>,
    /// Locked by the one thread that refreshes a long queue. It holds when that last began.
    refresher: Mutex<Option<Instant>>,
    is_loaded: OnceLock<()>,
}

impl HoldCache {
    pub fn new(memory: Memory) -> Arc<Self> {
        Arc::new(Self {
            memory,
            lines: ArcSwap::default(),
            known: Mutex::default(),
            refresher: Mutex::default(),
            is_loaded: OnceLock::new(),
        })
    }

    /// The highest priority first. For a long queue they are those of the last refresh, and this starts the next.
    pub fn lines(self: &Arc<Self>) -> Result<Lines> {
        if self.is_loaded.get().is_none() || self.lines.load().len() <= SHORT_QUEUE {
            self.refresh()?;
        } else if self.refresher.try_lock().is_ok() {
            let cache = self.clone();
            std::thread::spawn(move || cache.refresh_if_due());
        }
        Ok(self.lines.load_full())
    }

    /// Reads a long queue before anyone asks for it, and keeps up while nobody does.
    pub fn keep_fresh(&self) -> ! {
        loop {
            self.refresh_if_due();
            std::thread::sleep(PAUSE_WHILE_IDLE);
        }
    }

    fn refresh_if_due(&self) {
        let Ok(mut last) = self.refresher.try_lock() else {
            return;
        };
        if last.is_some_and(|last| last.elapsed() < PAUSE_AFTER_LONG_REFRESH) {
            return;
        }
        if let Err(error) = self.refresh() {
            tracing::warn!(cause = %error, "the list of holds could not be refreshed");
        }
        *last = Some(Instant::now());
    }

    fn refresh(&self) -> Result<()> {
        let mut known = self.known.lock().unwrap();
        let entries = self.memory.hold_entries()?;
        let new: Vec<_> = entries
            .iter()
            .filter(|entry| !known.contains_key(entry))
            .collect();
        for some in new.chunks(HOLDS_A_READ) {
            let ids: Vec<_> = some.iter().map(|entry| entry.id()).collect();
            for (&entry, hold) in some.iter().zip(self.memory.holds(&ids)?) {
                known.insert(entry.clone(), hold.map(|hold| Line::of(&hold).into()));
            }
        }
        let still_open = |entry: HoldEntry| known.remove_entry(&entry);
        let open: Vec<_> = entries.into_iter().filter_map(still_open).collect();
        let mut lines: Vec<_> = open.iter().filter_map(|(_, line)| line.clone()).collect();
        // The index has those that a reader has leased apart from the rest.
        lines.sort_by_key(|line| (std::cmp::Reverse(line.priority), line.opened_at));
        *known = open.into_iter().collect();
        self.lines.store(lines.into());
        self.is_loaded.get_or_init(|| ());
        Ok(())
    }
}

/// Each once.
pub fn reasons_of(hold: &Hold) -> Vec<Text> {
    let mut reasons: Vec<_> = hold
        .case
        .issues
        .iter()
        .map(|issue| issue.code.clone())
        .collect();
    reasons.extend(hold.case.posts.first().map(|_| POSTED_BY_RULE.into()));
    reasons.sort();
    reasons.dedup();
    reasons
}

impl Line {
    fn of(hold: &Hold) -> Self {
        let account = hold.case.account.clone().unwrap_or_default();
        let sent: Value = serde_json::from_str(hold.case.consignment.get()).unwrap_or_default();
        let recipient =
            ["name", "company", "city", "postcode", "country"].map(|field| &sent["to"][field]);
        let items = sent["items"].as_array().into_iter().flatten();
        let goods = items.flat_map(|item| [&item["description"], &item["sku"]]);
        let street = sent["to"]["lines"].as_array().into_iter().flatten();
        let fields = recipient.into_iter().chain(street).chain(goods);
        let texts = fields.filter_map(Value::as_str);
        let words: Vec<&str> = [&*hold.case.id, &*account]
            .into_iter()
            .chain(texts)
            .collect();
        let mut products: Vec<_> = hold
            .case
            .products
            .iter()
            .filter_map(|one| one.key(&account))
            .collect();
        products.sort();
        products.dedup();
        Self {
            id: hold.id.clone(),
            priority: hold.priority,
            opened_at: hold.opened_at,
            reasons: reasons_of(hold),
            words: words.join(" ").to_lowercase(),
            products,
            account,
        }
    }
}
