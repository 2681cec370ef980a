//! The auditor: did every input come out exactly once, in order per key?
//!
//! It believes only the broker. It streams the input, retry, output and dead-letter topics as a
//! `read_committed` reader, and keeps a few bytes for each record and each key.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::sender::SERIAL;
use crate::{Pipeline, Record};

/// What the auditor counted.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Audit {
    /// On the input and retry topics: a redriven record is a new input.
    pub inputs: u64,
    pub enriched: u64,
    /// One split over several records counts once.
    pub dead_letters: u64,
    pub lost: u64,
    /// Results beyond one for each input, those of inputs that were never committed among them.
    pub duplicated: u64,
    /// Results that follow a later one of their key, or lie in another partition than it.
    pub out_of_order: u64,
    /// How far the group's committed offsets are from the ends of its topics.
    pub lag: i64,
}

#[derive(Default, Clone, Copy)]
struct Account {
    /// Inputs less results.
    owed: i32,
    /// A record that came back has left its key's order, by design.
    retried: bool,
}

#[derive(Default)]
struct Ledger {
    accounts: Vec<Account>,
    audit: Audit,
}

impl Pipeline<'_> {
    pub fn audit(&self) -> Audit {
        Audit::of(self)
    }
}

impl Audit {
    fn of(pipeline: &Pipeline) -> Self {
        let mut ledger = Ledger::default();
        ledger.enter_inputs(pipeline, &pipeline.input);
        ledger.enter_inputs(pipeline, &pipeline.retry);
        ledger.audit.enriched = ledger.enter_results(pipeline, &pipeline.output);
        ledger.audit.dead_letters = ledger.enter_results(pipeline, &pipeline.dead_letter);
        let owed = || ledger.accounts.iter().map(|account| account.owed);
        Self {
            lost: owed().map(|owed| owed.max(0) as u64).sum(),
            duplicated: owed().map(|owed| (-owed).max(0) as u64).sum(),
            lag: pipeline.lag(),
            ..ledger.audit
        }
    }

    #[track_caller]
    pub fn assert_exactly_once(self) -> Self {
        assert!(self.inputs > 0, "there was nothing to audit");
        let faults = (self.lost, self.duplicated, self.out_of_order, self.lag);
        assert!(faults == (0, 0, 0, 0), "the audit failed: {self:#?}");
        self
    }
}

impl Ledger {
    fn enter_inputs(&mut self, pipeline: &Pipeline, topic: &str) {
        pipeline.kafka.scan(topic, |record| {
            let Some(serial) = serial(&record) else {
                return;
            };
            let account = self.account(serial);
            account.owed += 1;
            account.retried |= topic == pipeline.retry;
            self.audit.inputs += 1;
        });
    }

    fn enter_results(&mut self, pipeline: &Pipeline, topic: &str) -> u64 {
        let hasher = RandomState::new();
        let mut latest = HashMap::new();
        let mut results = 0;
        pipeline.kafka.scan(topic, |record| {
            let Some(serial) = serial(&record) else {
                return;
            };
            results += 1;
            let account = self.account(serial);
            account.owed -= 1;
            if let (Some(key), false) = (&record.key, account.retried) {
                let before = latest.insert(hasher.hash_one(key), (record.partition, serial));
                let misplaced = |(partition, last)| partition != record.partition || last > serial;
                self.audit.out_of_order += u64::from(before.is_some_and(misplaced));
            }
        });
        results
    }

    fn account(&mut self, serial: usize) -> &mut Account {
        if serial >= self.accounts.len() {
            self.accounts.resize(serial + 1, Account::default());
        }
        &mut self.accounts[serial]
    }
}

/// `None` for the later parts of a split record.
fn serial(record: &Record) -> Option<usize> {
    let part = record.header("waybill.part");
    part.is_none_or(|part| part.starts_with("1/")).then(|| {
        let serial = record.header(SERIAL).and_then(|text| text.parse().ok());
        serial.unwrap_or_else(|| panic!("offset {} has no {SERIAL} header", record.offset))
    })
}
