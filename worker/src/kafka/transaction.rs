//! Sends records and commits them with their offsets, and says what to do when that fails.

use std::cell::Cell;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rdkafka::consumer::{
    BaseConsumer, CommitMode, Consumer, ConsumerContext, ConsumerGroupMetadata,
};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::{Producer, PurgeConfig, ThreadedProducer};
use rdkafka::{ClientConfig, TopicPartitionList};

use super::client::largest_record;
use super::fault::Failure;
use super::native::{self, Header, Outgoing, Topic};
use super::queue::Queue;
use super::quota::Pace;
use super::{Diagnostics, Fault, Listener, Shutdown, Summary, create, record_size};
use crate::engine::runtime;
use crate::telemetry::{NotReady, Pulse};

/// One try at a call to the broker. Between tries the loop shows that it is alive.
const TRY: Duration = Duration::from_secs(2);
/// A try that has lasted this long will not return.
const HUNG: Duration = Duration::from_secs(8);
/// After this long, a call that is still being retried is given up for a fresh start.
const PATIENCE: Duration = Duration::from_secs(120);

/// A producer, in transactions if its configuration has a `transactional.id`.
pub struct Transactor {
    producer: ThreadedProducer<Diagnostics>,
    is_transactional: bool,
    largest_record: usize,
    opened: Option<Instant>,
    pace: Pace,
    queue: Queue,
    shutdown: Shutdown,
    pulse: Arc<Pulse>,
}

impl Transactor {
    /// Fences any earlier producer with the same id, and ends the transaction that it left open.
    pub fn start(
        config: &ClientConfig,
        shutdown: Shutdown,
        pulse: Arc<Pulse>,
    ) -> Result<Self, Fault> {
        let is_transactional = config.get("transactional.id").is_some();
        let this = Self {
            producer: create(config, Diagnostics::default())?,
            is_transactional,
            largest_record: largest_record(config),
            opened: None,
            pace: Pace::Fixed,
            queue: Queue::default(),
            shutdown,
            pulse,
        };
        if is_transactional {
            this.insist("starting transactions", || {
                this.producer.init_transactions(TRY)
            })?;
        }
        Ok(this)
    }

    pub(super) fn at(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    pub(super) fn heard_by(self, listener: Option<Box<dyn Listener>>) -> Self {
        *self.producer.context().listener.lock().unwrap() = listener;
        self
    }

    /// Whether the open transaction holds all that a quota leaves time for.
    pub(super) fn is_full(&self) -> bool {
        self.opened.is_some() && self.pace.is_spent()
    }

    pub fn topic(&self, name: &str) -> anyhow::Result<Topic> {
        Topic::new(&self.producer, name)
    }

    /// When the open transaction began.
    pub fn opened(&self) -> Option<Instant> {
        self.opened
    }

    pub fn begin(&mut self) -> Result<(), Fault> {
        if self.opened.is_none() && self.is_transactional {
            self.insist("beginning a transaction", || {
                self.producer.begin_transaction()
            })?;
        }
        if self.opened.is_none() {
            self.opened = Some(Instant::now());
            self.pace.begin();
            self.queue = Queue::default();
        }
        Ok(())
    }

    /// Waits while the producer's queue is full, which bounds its memory and keeps the order.
    pub fn send<'a>(
        &mut self,
        topic: &Topic,
        record: Outgoing<'_, impl Iterator<Item = Header<'a>> + Clone>,
    ) -> Result<(), Fault> {
        self.send_summarised(topic, record, &None)
    }

    /// The listener is given `summary` with the record.
    pub(super) fn send_summarised<'a>(
        &mut self,
        topic: &Topic,
        record: Outgoing<'_, impl Iterator<Item = Header<'a>> + Clone>,
        summary: &Summary,
    ) -> Result<(), Fault> {
        self.begin()?;
        self.pace.spend(|| {
            record_size(
                record.key,
                record.value.unwrap_or_default(),
                record.headers.clone(),
            )
        });
        loop {
            match topic.send(record.clone(), summary) {
                Ok(()) => return Ok(()),
                Err(Code::QueueFull)
                    if record.value.unwrap_or_default().len() > self.largest_record =>
                {
                    return Err(Fault::TooLarge);
                }
                Err(Code::QueueFull) => {
                    self.pulse.beat();
                    self.yield_to_quota()?;
                    self.queue.make_room(&self.producer);
                }
                Err(code) => return Err(self.fault("sending", code, code.to_string(), false)),
            }
        }
    }

    /// Commits what was sent, together with the consumer's next offsets.
    pub fn commit<C: ConsumerContext>(
        &mut self,
        consumer: &BaseConsumer<C>,
        offsets: &TopicPartitionList,
    ) -> Result<(), Fault> {
        self.commit_if(consumer, offsets, || Ok(()))
    }

    /// The same, unless `last_check` fails. It runs when nothing but the commit itself is left to do.
    pub fn commit_if<C: ConsumerContext>(
        &mut self,
        consumer: &BaseConsumer<C>,
        offsets: &TopicPartitionList,
        last_check: impl FnOnce() -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        // Without its membership, a consumer's commit would pass unchecked. So this is read
        // before the test for that, never after.
        let membership = consumer
            .group_metadata()
            .ok_or_else(|| Fault::Restart("the consumer has no group".into()))?;
        if consumer.assignment_lost() {
            return Err(Fault::Abort("the group gave our partitions away".into()));
        }
        if self.is_transactional {
            self.send_offsets(offsets, membership)?;
        }
        self.deliver()?;
        last_check()?;
        self.end()?;
        if !self.is_transactional {
            self.pulse.rest();
            consumer
                .commit(offsets, CommitMode::Sync)
                .map_err(|error| Fault::Abort(format!("committing offsets: {error}")))?;
        }
        Ok(())
    }

    /// librdkafka ignores this call's timeout while it looks for the group's coordinator, and can
    /// wait for ever if a connection drops then. So another thread makes the call, and is left behind if need be.
    fn send_offsets(
        &self,
        offsets: &TopicPartitionList,
        membership: ConsumerGroupMetadata,
    ) -> Result<(), Fault> {
        let membership = Arc::new(membership);
        let is_hung = Cell::new(false);
        // These share a connection with the records, and running out of time aborts the transaction.
        let muted = self.pace.muted_for();
        self.insist("sending offsets", || {
            let producer = self.producer.clone();
            let offsets = offsets.clone();
            let membership = membership.clone();
            let (done, answer) = mpsc::channel();
            runtime::get().spawn_blocking(move || {
                done.send(producer.send_offsets_to_transaction(&offsets, &membership, TRY + muted))
                    .is_ok()
            });
            self.pulse.rest();
            answer.recv_timeout(HUNG + muted).unwrap_or_else(|_| {
                is_hung.set(true);
                Ok(())
            })
        })?;
        if !is_hung.get() {
            return Ok(());
        }
        // The look-up may have waited on a connection that a quota has muted.
        self.yield_to_quota()?;
        Err(Fault::Restart(
            "sending offsets: the group's coordinator cannot be reached".into(),
        ))
    }

    /// Commits what was sent, with no offsets.
    pub fn commit_records(&mut self) -> Result<(), Fault> {
        self.deliver()?;
        self.end()
    }

    fn deliver(&self) -> Result<(), Fault> {
        self.queue.wait_for_full_batches(&self.producer);
        self.insist("delivering", || {
            native::flush(&self.producer, TRY).map_err(KafkaError::Flush)
        })?;
        let undelivered = *self.producer.context().undelivered.lock().unwrap();
        match undelivered {
            Some(code) => Err(self.fault("delivering", code, code.to_string(), false)),
            None => Ok(()),
        }
    }

    fn end(&mut self) -> Result<(), Fault> {
        if self.is_transactional && self.opened.is_some() {
            self.insist("committing", || self.producer.commit_transaction(TRY))?;
        }
        if let Some(opened) = self.opened.take() {
            self.pace.committed(opened.elapsed());
            self.producer
                .context()
                .tell(|listener| listener.committed(self.is_transactional));
        }
        Ok(())
    }

    pub fn abort(&mut self) -> Result<(), Fault> {
        if self.opened.take().is_some() && self.is_transactional {
            self.insist("aborting", || self.producer.abort_transaction(TRY))?;
        } else {
            self.producer.purge(PurgeConfig::default().queue());
            self.insist("aborting", || {
                native::flush(&self.producer, TRY).map_err(KafkaError::Flush)
            })?;
        }
        self.producer.context().undelivered.lock().unwrap().take();
        self.producer.context().tell(|listener| listener.aborted());
        Ok(())
    }

    /// One try at an abort. If it fails, the broker ends the transaction when it times out.
    pub fn abandon(&mut self) {
        self.producer.context().listener.lock().unwrap().take();
        if self.opened.take().is_some() && self.is_transactional {
            drop(self.producer.abort_transaction(TRY));
        }
    }

    /// Repeats a call for as long as Kafka says that this is right.
    fn insist(&self, doing: &str, call: impl Fn() -> KafkaResult<()>) -> Result<(), Fault> {
        let started = Instant::now();
        let mut hold = None;
        let mut next_look = started;
        loop {
            self.pulse.beat();
            let cause = match call() {
                Ok(()) => return Ok(()),
                Err(KafkaError::Transaction(error))
                    if error.txn_requires_abort() || !error.is_retriable() =>
                {
                    return Err(self.fault(
                        doing,
                        error.code(),
                        error.string(),
                        !error.txn_requires_abort(),
                    ));
                }
                Err(error) => format!("{doing}: {error}"),
            };
            if started.elapsed() > PATIENCE
                || self.shutdown.is_requested() && started.elapsed() > 2 * TRY
            {
                return Err(Fault::Restart(cause));
            }
            self.yield_to_quota()?;
            if hold.is_none() && !self.is_throttled() {
                tracing::warn!(cause, "waiting for Kafka");
                hold = Some(NotReady::new("waiting for Kafka"));
            }
            if Instant::now() >= next_look {
                if self.is_stranded() {
                    return Err(Fault::Restart(format!("{doing}: no broker answers")));
                }
                next_look = Instant::now() + TRY;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Whether a transaction is open and the whole cluster is away. It must not go on afterwards: if
    /// the cluster returns with our last commit half done, this one's abort would undo the rest of that.
    fn is_stranded(&self) -> bool {
        if !self.is_transactional || self.opened.is_none() {
            return false;
        }
        match native::ping(self.producer.client(), 2 * TRY) {
            Ok(_) => false,
            // A broker reads nothing from a connection that it throttles.
            Err(Code::OperationTimedOut) => !self.is_throttled(),
            Err(_) => true,
        }
    }

    fn is_throttled(&self) -> bool {
        self.producer.context().throttling.is_current()
    }

    /// Gives up a transaction that a quota would keep open past its timeout.
    fn yield_to_quota(&self) -> Result<(), Fault> {
        let is_late = |opened: Instant| self.pace.is_too_slow(opened.elapsed());
        if self.opened.is_some_and(is_late) && self.is_throttled() {
            return Err(Fault::Throttled);
        }
        Ok(())
    }

    fn fault(&self, doing: &str, code: Code, cause: String, is_fatal: bool) -> Fault {
        // The report of the record that caused this may still be on its way.
        let _ = native::flush(&self.producer, TRY);
        let first = self
            .producer
            .context()
            .undelivered
            .lock()
            .unwrap()
            .unwrap_or(code);
        let fatal = self.producer.client().fatal_error();
        let cause = format!(
            "{doing}: {}",
            fatal.as_ref().map_or(&cause, |(_, cause)| cause)
        );
        let failure = Failure {
            first,
            fatal: fatal.map(|(code, _)| code).or(is_fatal.then_some(first)),
            is_transactional: self.is_transactional,
            may_slow_down: self.is_throttled() && !matches!(self.pace, Pace::Fixed),
        };
        failure.into_fault(cause)
    }
}
