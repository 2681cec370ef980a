//! One life of a consumer and a producer: poll, publish, commit, and answer rebalances.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context as _, anyhow};
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::client::{self, create, fit_batches, is_corruption, largest_record};
use super::flow::Flow;
use super::options::Guarantee;
use super::prefetch::Prefetch;
use super::publisher::Publisher;
use super::transaction::{Fault, Transactor};
use super::{Limits, Worker};
use crate::engine::Pool;
use crate::telemetry::{Hold, Pulse};

/// Records taken in before the loop turns to publishing.
const POLLS_A_TURN: usize = 512;
/// How long a shutdown waits for work in flight. What is left is uncommitted, so it is redone.
const DRAIN: Duration = Duration::from_secs(5);
const LONGEST_NAP: Duration = Duration::from_millis(20);

pub type Consumer = BaseConsumer<Member>;

/// The consumer's context. Only the session's thread takes the locks, in the loop or in a callback.
pub struct Member {
    flow: Mutex<Flow>,
    prefetch: Mutex<Prefetch>,
    retry_topic: String,
    /// Why the group's offsets could not be fetched. librdkafka never starts those partitions.
    unstarted: OnceLock<String>,
}

pub fn run(
    worker: &Arc<Worker>,
    instance: &str,
    pool: &Arc<Pool>,
    pulse: &Arc<Pulse>,
    limits: Limits,
    joining: Hold,
) -> Result<(), Fault> {
    let consumer = join(worker, instance, pool, pulse, limits, joining)?;
    let outcome = turn_until_shutdown(&consumer, worker, pulse);
    flow(&consumer).close();
    // Closing has no deadline of its own, and a broker that is down never answers.
    let closing = std::thread::spawn(move || drop(consumer));
    let deadline = Instant::now() + DRAIN;
    while !closing.is_finished() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
    outcome
}

fn join(
    worker: &Arc<Worker>,
    instance: &str,
    pool: &Arc<Pool>,
    pulse: &Arc<Pulse>,
    limits: Limits,
    joining: Hold,
) -> Result<Consumer, Fault> {
    let Worker {
        connection,
        topics,
        options,
        shutdown,
    } = &**worker;
    let id = (options.guarantee == Guarantee::ExactlyOnce)
        .then(|| format!("{}-{instance}", topics.group));
    let mut config = connection.producer(id.as_deref());
    let limits = limits.at_most(largest_record(&config));
    fit_batches(
        &mut config,
        limits.event_bytes.min(limits.dead_letter_bytes),
    );
    let publisher = Publisher::new(
        worker,
        Transactor::start(&config, shutdown.clone(), pulse.clone())?,
        limits,
    )?;

    let mut config = connection.consumer(&topics.group);
    config.extend(
        options
            .instance
            .clone()
            .map(|name| ("group.instance.id".to_owned(), name)),
    );
    let member = Member {
        flow: Mutex::new(Flow::new(worker, pool.clone(), publisher, joining)?),
        prefetch: Mutex::new(Prefetch::new(&mut config)),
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
        instance,
        input = topics.input,
        output = topics.output,
        "started"
    );
    Ok(consumer)
}

fn flow(consumer: &Consumer) -> MutexGuard<'_, Flow> {
    consumer.context().flow.lock().unwrap()
}

fn turn_until_shutdown(consumer: &Consumer, worker: &Worker, pulse: &Pulse) -> Result<(), Fault> {
    let mut draining: Option<(Instant, Hold)> = None;
    loop {
        pulse.beat();
        if draining.is_none() && worker.shutdown.is_requested() {
            draining = Some((Instant::now(), Hold::new("shutting down")));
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
    consumer
        .context()
        .prefetch
        .lock()
        .unwrap()
        .apply(consumer.client());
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
                has_room = !lanes.is_full();
            }
        }
        polls += 1;
    }
    flow(consumer).lanes.submit();
    Ok(polls > 0)
}

/// Most of a consumer's errors pass by themselves, and the context has logged them.
fn judge(consumer: &Consumer, error: KafkaError) -> Result<(), Fault> {
    match (consumer.client().fatal_error(), error.rdkafka_error_code()) {
        (Some((Code::FencedInstanceId, cause)), _) => Err(Fault::Fenced(cause)),
        (Some((_, cause)), _) => Err(Fault::Restart(cause)),
        _ if is_corruption(&error) => {
            Err(anyhow!("a batch on the input is corrupt ({error}); stopping, since going on would lose its records").into())
        }
        (_, Some(Code::TopicAuthorizationFailed | Code::GroupAuthorizationFailed | Code::AutoOffsetReset)) => Err(anyhow!(error).into()),
        _ => consumer.context().unstarted.get().cloned().map(Fault::Restart).map_or(Ok(()), Err),
    }
}

impl ClientContext for Member {
    fn stats_raw(&self, statistics: &[u8]) {
        self.prefetch.lock().unwrap().observe(statistics);
    }

    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        client::log(level, facility, message);
        // A poll that serves a line looks idle, and with `debug` set, thousands can wait behind it.
        std::thread::current().unpark();
    }

    fn error(&self, error: KafkaError, reason: &str) {
        if reason.starts_with("Failed to fetch committed offset") {
            self.unstarted.get_or_init(|| reason.into());
        }
        let is_missing_retry_topic = error.rdkafka_error_code()
            == Some(Code::UnknownTopicOrPartition)
            && reason
                .split([' ', ':'])
                .any(|word| word == self.retry_topic);
        client::log(
            if is_missing_retry_topic {
                RDKafkaLogLevel::Debug
            } else {
                RDKafkaLogLevel::Error
            },
            "ERROR",
            reason,
        );
    }
}

impl ConsumerContext for Member {
    fn pre_rebalance(&self, consumer: &Consumer, rebalance: &Rebalance<'_>) {
        if let Rebalance::Revoke(partitions) = rebalance {
            flow(consumer).revoke(consumer, partitions);
        }
    }

    fn post_rebalance(&self, consumer: &Consumer, rebalance: &Rebalance<'_>) {
        if let Rebalance::Assign(partitions) = rebalance {
            flow(consumer).assign(consumer, partitions);
        }
    }
}
