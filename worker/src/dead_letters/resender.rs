//! Sends letters to the retry topic, each in one transaction with its receipt.

use std::iter;

use anyhow::{Result, bail};
use waybill_schemas::header;

use super::receipts::{self, Receipts};
use super::{DeadLetters, Letter, Place};
use crate::kafka::{
    Fault, Outgoing, Shutdown, Topic, Transactor, fit_batches, make_room, record_size,
};
use crate::telemetry::Pulse;

/// A transaction holds up to this much. It opens only when its letters are at hand, since the
/// next one to pass the filter can be minutes away.
const TRANSACTION_LETTERS: usize = 1_000;
const TRANSACTION_BYTES: usize = 1 << 20;
const MOST_ABORTS: u32 = 5;

impl DeadLetters {
    /// Readies the topics that a redrive writes. Returns the largest record that the retry topic takes.
    pub fn prepare_topics(&mut self) -> Result<usize> {
        let Self {
            cluster,
            topics,
            receipts_topic,
            ..
        } = self;
        let retry = topics.retry();
        if [
            &topics.input,
            &topics.output,
            &topics.dead_letter,
            receipts_topic,
        ]
        .contains(&&retry)
        {
            bail!("the retry topic {retry:?} must be a topic of its own");
        }
        cluster.create_roomier(&retry, 1, &topics.dead_letter)?;
        cluster.refuse_compacted(&retry)?;
        cluster.create(receipts_topic, 1, &[("cleanup.policy", "compact")])?;
        if cluster
            .setting(receipts_topic, "cleanup.policy")
            .is_some_and(|policy| policy != "compact")
        {
            bail!(
                "the topic {receipts_topic:?} would forget which letters were sent back; set cleanup.policy=compact"
            );
        }
        Ok(cluster.record_bytes(&retry))
    }
}

pub struct Resender<'a> {
    dead_letters: &'a DeadLetters,
    retry: Topic,
    receipts: Topic,
    record_bytes: usize,
    pending: Vec<Letter>,
    pending_bytes: usize,
    transactor: Transactor,
}

impl<'a> Resender<'a> {
    pub fn start(dead_letters: &'a DeadLetters, record_bytes: usize) -> Result<Self> {
        // No worker's id has this form.
        let mut config = dead_letters
            .connection
            .producer(Some(&format!("{}.redrive", dead_letters.topics.group)));
        make_room(&mut config, record_bytes);
        fit_batches(
            &mut config,
            record_bytes.min(
                dead_letters
                    .cluster
                    .record_bytes(&dead_letters.receipts_topic),
            ),
        );
        let transactor =
            Transactor::start(&config, Shutdown::default(), Pulse::new("the redrive"))?;
        let retry = transactor.topic(&dead_letters.topics.retry())?;
        let receipts = transactor.topic(&dead_letters.receipts_topic)?;
        Ok(Self {
            dead_letters,
            retry,
            receipts,
            record_bytes,
            pending: Vec::new(),
            pending_bytes: 0,
            transactor,
        })
    }

    /// Says whether the retry topic took the letter.
    pub fn send(&mut self, letter: &Letter) -> Result<bool> {
        let bytes = record_size(
            letter.key.as_deref(),
            &letter.value,
            letter.headers_for_retry(),
        );
        if bytes > self.record_bytes {
            return self.send_alone(letter);
        }
        self.pending.push(letter.clone());
        self.pending_bytes += bytes + letter.header(header::BOARD).map_or(0, str::len);
        if self.pending.len() >= TRANSACTION_LETTERS || self.pending_bytes >= TRANSACTION_BYTES {
            self.send_pending()?;
        }
        Ok(true)
    }

    pub fn abandon(&mut self) {
        self.transactor.abandon();
    }

    fn send_pending(&mut self) -> Result<(), Fault> {
        self.pending_bytes = 0;
        let letters = std::mem::take(&mut self.pending);
        self.transact(|this| {
            letters
                .iter()
                .try_for_each(|letter| this.write_letter(letter))
        })
    }

    /// The broker's limit is on compressed bytes, so only trying tells. A refusal aborts the whole transaction.
    fn send_alone(&mut self, letter: &Letter) -> Result<bool> {
        self.send_pending()?;
        match self.transact(|this| this.write_letter(letter)) {
            Err(Fault::TooLarge) => Ok(self.transactor.abort().map(|()| false)?),
            outcome => Ok(outcome.map(|()| true)?),
        }
    }

    /// Commits what `write` sends. An abort is routine: a refused record leaves a gap in its
    /// partition's sequence numbers, which fails the next transaction once.
    ///
    /// A fenced producer is never replaced, since its receipts would be out of date.
    fn transact(&mut self, write: impl Fn(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        let mut aborts = 0;
        loop {
            match write(self).and_then(|()| self.transactor.commit_records()) {
                Err(Fault::Abort(_)) if aborts < MOST_ABORTS => self.transactor.abort()?,
                outcome => return outcome,
            }
            aborts += 1;
        }
    }

    fn write_letter(&mut self, letter: &Letter) -> Result<(), Fault> {
        let record = Outgoing {
            partition: None,
            key: letter.key.as_deref(),
            value: Some(&letter.value),
            headers: letter.headers_for_retry(),
        };
        self.transactor.send(&self.retry, record)?;
        self.write_receipt(letter.place, Some(&receipts::value(letter)))
    }

    fn write_receipt(&mut self, place: Place, value: Option<&[u8]>) -> Result<(), Fault> {
        let key = receipts::key(self.dead_letters, place);
        self.transactor.send(
            &self.receipts,
            Outgoing {
                partition: Some(0),
                key: Some(key.as_bytes()),
                value,
                headers: iter::empty(),
            },
        )
    }

    /// Sends the rest, then deletes the receipts of letters that are gone, so that their topic does not grow for ever.
    pub fn finish(&mut self) -> Result<()> {
        self.send_pending()?;
        for places in Receipts::read(self.dead_letters)?
            .spent(self.dead_letters)?
            .chunks(TRANSACTION_LETTERS)
        {
            self.transact(|this| {
                places
                    .iter()
                    .try_for_each(|place| this.write_receipt(*place, None))
            })?;
        }
        Ok(())
    }
}
