//! One life of a consumer and a producer: poll, publish, commit, and answer rebalances.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context as _, anyhow};
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::client::{fit_batches, largest_record};
use super::diagnostics::{create, is_corruption, log};
use super::flow::Flow;
use super::lane::Partition;
use super::oauth::Login;
use super::options::Guarantee;
use super::publisher::Publisher;
use super::quota::Pace;
use super::{Fault, Limits, Transactor, Worker};
use crate::engine::Pool;
use crate::telemetry::{NotReady, Pulse};

/// Records taken in before the loop turns to publishing.
const POLLS_A_TURN: usize = 512;
/// How long a shutdown waits for work in flight. What is left is uncommitted, so it is redone.
const DRAIN: Duration = Duration::from_secs(5);
const LONGEST_NAP: Duration = Duration::from_millis(20);

pub type Consumer = BaseConsumer<Member>;

/// The consumer's context. Only the session's thread takes the lock, in the loop or in a callback.
pub struct Member {
    flow: Mutex<Flow>,
    login: Login,
    retry_topic: String,
    /// Why the group's offsets could not be fetched. librdkafka never starts those partitions.
    unstarted: OnceLock<String>,
}

/// What each session starts from. A fault can change the limits and the pace of the next.
pub struct Session<'a> {
    pub worker: &'a Worker,
    pub instance: String,
    pub pool: Arc<Pool>,
    pub pulse: Arc<Pulse>,
    pub limits: Limits,
    pub pace: Pace,
}

impl Session<'_> {
    pub fn run(&self, joining: NotReady) -> Result<(), Fault> {
        let consumer = self.join(self.publisher()?, joining)?;
        let outcome = turn_until_shutdown(&consumer, self.worker, &self.pulse);
        flow(&consumer).close();
        // Closing has no deadline of its own, and a broker that is down never answers.
        let closing = std::thread::spawn(move || drop(consumer));
        let deadline = Instant::now() + DRAIN;
        while !closing.is_finished() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        outcome
    }

    fn publisher(&self) -> Result<Publisher, Fault> {
        let worker = self.worker;
        let id = (worker.options.guarantee == Guarantee::ExactlyOnce)
            .then(|| format!("{}-{}", worker.topics.group, self.instance));
        let mut config = worker.connection.producer(id.as_deref());
        let limits = self.limits.at_most(largest_record(&config));
        fit_batches(
            &mut config,
            limits.event_bytes.min(limits.dead_letter_bytes),
        );
        self.pace.configure(&mut config);
        let listener = worker.headroom.as_ref().and_then(|room| room.listener());
        if listener.is_some() {
            config.set("delivery.report.only.error", "false");
        }
        let transactor = Transactor::start(&config, worker.shutdown.clone(), self.pulse.clone())?;
        Ok(Publisher::new(
            worker,
            transactor.at(self.pace).heard_by(listener),
            limits,
        )?)
    }

    fn join(&self, publisher: Publisher, joining: NotReady) -> Result<Consumer, Fault> {
        let worker = self.worker;
        let topics = &worker.topics;
        let mut config = worker.connection.input_consumer(&topics.group);
        if let Some(name) = &worker.options.instance {
            config.set("group.instance.id", name);
        }
        let member = Member {
            flow: Mutex::new(Flow::new(worker, self.pool.clone(), publisher, joining)?),
            login: Login::default(),
            retry_topic: topics.retry(),
            unstarted: OnceLock::new(),
        };
        let mut consumer: Consumer = create(&config, member)?;
        let this_thread = std::thread::current();
        consumer.set_nonempty_callback(move || this_thread.unpark());
        consumer
            .subscribe(&[&topics.input, &topics.retry()])
            .context("cannot subscribe")?;
        tracing::info!(
            group = topics.group,
            instance = self.instance,
            input = topics.input,
            output = topics.output,
            "started"
        );
        Ok(consumer)
    }
}

fn flow(consumer: &Consumer) -> MutexGuard<'_, Flow> {
    consumer.context().flow.lock().unwrap()
}

fn turn_until_shutdown(consumer: &Consumer, worker: &Worker, pulse: &Pulse) -> Result<(), Fault> {
    let mut draining: Option<(Instant, NotReady)> = None;
    loop {
        pulse.beat();
        if draining.is_none() && worker.shutdown.is_requested() {
            draining = Some((Instant::now(), NotReady::new("shutting down")));
        }
        let took_any = draining.is_none() && take_in(consumer)?;
        let mut flow = flow(consumer);
        let did_any = flow.advance(consumer)?;
        if draining
            .as_ref()
            .is_some_and(|(since, _)| flow.lanes.is_empty() || since.elapsed() > DRAIN)
        {
            return flow.commit(consumer);
        }
        // Waiting for the broker can swallow a wake-up, so a commit is never followed by a nap.
        if !took_any && !did_any {
            let nap = flow
                .until_commit()
                .map_or(LONGEST_NAP, |time| time.min(LONGEST_NAP));
            drop(flow);
            std::thread::park_timeout(nap);
        }
    }
}

/// Polls for as long as there are records and room for them. Says whether there were any.
fn take_in(consumer: &Consumer) -> Result<bool, Fault> {
    let mut polls = 0;
    let mut has_room = flow(consumer).may_poll();
    while has_room && polls < POLLS_A_TURN {
        // A poll that serves a callback gives nothing, though records may wait behind it.
        let poll = || consumer.poll(Duration::ZERO);
        match poll().or_else(poll) {
            None => break,
            Some(Err(error)) => judge(consumer, error)?,
            Some(Ok(message)) => {
                let lanes = &mut flow(consumer).lanes;
                lanes.accept(&message);
                has_room = !lanes.is_full() && !lanes.has_pause_due();
            }
        }
        polls += 1;
    }
    flow(consumer).lanes.submit();
    Ok(polls > 0)
}

/// Most of a consumer's errors pass by themselves, and the context has logged them.
fn judge(consumer: &Consumer, error: KafkaError) -> Result<(), Fault> {
    match consumer.client().fatal_error() {
        Some((Code::FencedInstanceId, cause)) => return Err(Fault::Fenced(cause)),
        Some((_, cause)) => return Err(Fault::Restart(cause)),
        None => {}
    }
    if is_corruption(&error) {
        return Err(anyhow!("a batch on the input is corrupt ({error}); stopping, since going on would lose its records").into());
    }
    if let Some(
        Code::TopicAuthorizationFailed | Code::GroupAuthorizationFailed | Code::AutoOffsetReset,
    ) = error.rdkafka_error_code()
    {
        return Err(anyhow!(error).into());
    }
    match consumer.context().unstarted.get() {
        Some(cause) => Err(Fault::Restart(cause.clone())),
        None => Ok(()),
    }
}

/// The partition and the offset in librdkafka's warning that an offset is out of range, which is its only word of that.
fn offset_reset(warning: &str) -> Option<(Partition, i64)> {
    let (before, after) = warning.split_once("]: offset reset (at offset ")?;
    let (before, number) = before.rsplit_once(" [")?;
    let partition = Partition::new(before.rsplit(' ').next()?, number.parse().ok()?);
    let offset = after.split([' ', ',']).next()?.parse().ok()?;
    Some((partition, offset))
}

impl AsRef<Login> for Member {
    fn as_ref(&self) -> &Login {
        &self.login
    }
}

impl ClientContext for Member {
    fn stats_raw(&self, _: &[u8]) {
        self.login.refresh();
    }

    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        log(level, facility, message);
        if matches!(level, RDKafkaLogLevel::Warning)
            && let Some((partition, offset)) = offset_reset(message)
        {
            self.flow.lock().unwrap().note_reset(&partition, offset);
        }
        // A poll that serves a line looks idle, and with `debug` set, thousands can wait behind it.
        std::thread::current().unpark();
    }

    fn error(&self, error: KafkaError, reason: &str) {
        if reason.starts_with("Failed to fetch committed offset") {
            self.unstarted.get_or_init(|| reason.into());
        }
        let is_missing = error.rdkafka_error_code() == Some(Code::UnknownTopicOrPartition);
        let mut words = reason.split([' ', ':']);
        let level = if is_missing && words.any(|word| word == self.retry_topic) {
            RDKafkaLogLevel::Debug
        } else {
            RDKafkaLogLevel::Error
        };
        log(level, "ERROR", reason);
    }
}

impl ConsumerContext for Member {
    fn pre_rebalance(&self, consumer: &Consumer, rebalance: &Rebalance<'_>) {
        match rebalance {
            Rebalance::Assign(partitions) => flow(consumer).choose_starts(partitions),
            Rebalance::Revoke(partitions) => flow(consumer).revoke(consumer, partitions),
            Rebalance::Error(_) => {}
        }
    }

    fn post_rebalance(&self, consumer: &Consumer, rebalance: &Rebalance<'_>) {
        if let Rebalance::Assign(partitions) = rebalance {
            flow(consumer).assign(consumer, partitions);
        }
    }
}
