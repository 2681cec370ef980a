//! Sends each consignment that is due to the retry topic, once.
//!
//! It first waits until all that was on the input has been recorded, so that a verdict which a newer
//! version has overtaken is dropped, not published.
//!
//! No transaction spans Kafka and the store. So the one that sends some resubmissions also notes their
//! ids. Whoever comes next closes those before sending any other, which makes a crash between the two
//! steps harmless.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use metrics::{counter, describe_counter};
use waybill_memory::Resubmission;
use waybill_schemas::{Text, header};

use super::Context;
use super::notes::Note;
use super::offsets::behind;
use crate::kafka::edges::ByPartition;
use crate::kafka::{
    Cluster, Fault, Guarantee, Outgoing, Partition, Topic, Transactor, fit_batches,
};
use crate::telemetry::{Pulse, Throttle};

pub const EVERY: Duration = Duration::from_millis(100);
/// How long the job stays with a worker that has crashed. No guarantee rests on it.
const LEASE: Duration = Duration::from_secs(5);
const ASK_EVERY: Duration = Duration::from_millis(20);
const SLOW: Duration = Duration::from_secs(30);
const PREPARED_FOR: Duration = Duration::from_secs(60);
const A_ROUND: usize = 20_000;
/// As many ids as fit in a note, which brokers limit to 4,096 bytes.
const A_TRANSACTION: usize = 128;
/// Room for a record's key and headers.
const BESIDES_THE_VALUE: usize = 64 << 10;

pub struct Resubmitter {
    last_sent: Note,
    /// When the retry topic was last found in order, and the largest record that it took then.
    prepared: Option<(Instant, usize)>,
}

/// One round's producer.
struct Sender<'a> {
    context: &'a Context,
    last_sent: &'a Note,
    retry: Topic,
    transactor: Transactor,
}

pub fn describe_metrics() {
    describe_counter!(
        "waybill_resubmissions_total",
        "Consignments sent back through the retry topic, as after a verdict"
    );
    counter!("waybill_resubmissions_total").increment(0);
}

impl Resubmitter {
    pub fn new(context: &Context) -> Result<Self> {
        // Workers would take up to ten seconds to find a topic that the first verdict made.
        let prepared = prepare_retry_topic(context);
        if let Err(error) = &prepared {
            tracing::warn!(
                cause = format!("{error:#}"),
                "no verdict can be published without the retry topic"
            );
        }
        Ok(Self {
            last_sent: Note::beside(context.topics.retry(), context)?,
            prepared: prepared.ok(),
        })
    }

    pub fn run(&mut self, context: &Context) -> Result<()> {
        self.last_sent.serve_callbacks();
        let due = context.memory.due(&context.topics.group, A_ROUND)?;
        if due.is_empty() || context.closing.is_requested() {
            return Ok(());
        }
        lease(context, LEASE)?;
        wait_until_input_is_recorded(context)?;
        let outcome = self.send_all(context, &due);
        lease(context, Duration::ZERO)?;
        outcome
    }

    fn send_all(&mut self, context: &Context, due: &[Text]) -> Result<()> {
        // It is put back only if all goes well, so a topic that was deleted or resized is noticed.
        let prepared = self
            .prepared
            .take()
            .filter(|(at, _)| at.elapsed() < PREPARED_FOR);
        let prepared = prepared.map_or_else(|| prepare_retry_topic(context), Ok)?;
        let (_, record_bytes) = prepared;
        let mut sender = Sender::start(context, &self.last_sent, record_bytes)?;
        let sent: Vec<_> = self
            .last_sent
            .read()?
            .split_whitespace()
            .map(Text::from)
            .collect();
        context.memory.close_resubmissions(&sent)?;
        let is_large = |one: &Resubmission| {
            let bytes = one
                .consignment
                .as_ref()
                .map_or(0, |input| input.get().len());
            bytes + BESIDES_THE_VALUE > record_bytes
        };
        let mut large = Vec::new();
        for ids in due.chunks(A_TRANSACTION) {
            let mut resubmissions = context.memory.resubmissions(ids)?;
            large.extend(
                resubmissions
                    .extract_if(.., |one| is_large(one))
                    .map(|one| one.id),
            );
            sender.send(&resubmissions)?;
        }
        // One that is refused waits for a roomier topic, and must not hold up the others.
        for id in large.chunks(1) {
            sender.send(&context.memory.resubmissions(id)?)?;
        }
        self.prepared = Some(prepared);
        Ok(())
    }
}

fn lease(context: &Context, time: Duration) -> Result<()> {
    let name = context.topics.resubmitter();
    Ok(context
        .memory
        .transaction(|tx| tx.hold(&name, &context.instance, time))?)
}

/// Gives the time, and the largest record that it takes.
fn prepare_retry_topic(context: &Context) -> Result<(Instant, usize)> {
    let mut cluster = Cluster::reach(&context.connection)?;
    let retry = context.topics.retry();
    cluster.create_roomier(&retry, 1, &context.topics.output)?;
    Ok((Instant::now(), cluster.record_bytes(&retry)))
}

fn wait_until_input_is_recorded(context: &Context) -> Result<()> {
    let Context {
        offsets, topics, ..
    } = context;
    let mut inputs = offsets.partitions(&topics.input)?;
    inputs.extend(offsets.partitions(&topics.retry())?);
    let config = context.connection.consumer(&topics.group);
    if matches!(
        config.get("auto.offset.reset"),
        Some("latest" | "largest" | "end")
    ) {
        // The group will never read what such a partition already has.
        inputs = offsets.committed(&inputs)?.into_keys().collect();
    }
    wait_until_read(context, &inputs, || offsets.committed(&inputs))?;
    let results = offsets.fresh_layout()?.results;
    wait_until_read(context, &results, || Ok(context.cursors(&results)?))
}

/// Until a reader has `reached` where the partitions end now.
fn wait_until_read(
    context: &Context,
    partitions: &[Partition],
    reached: impl Fn() -> Result<ByPartition>,
) -> Result<()> {
    static THROTTLE: Throttle = Throttle::new(1, SLOW);
    let ends = context.offsets.ends(partitions)?;
    let started = Instant::now();
    let mut renewed = started;
    let mut starts = context.offsets.starts(partitions)?;
    loop {
        let reached = reached()?;
        let Some(partition) = partitions
            .iter()
            .find(|one| behind(one, &reached, &starts, &ends) > 0)
        else {
            return Ok(());
        };
        ensure!(!context.closing.is_requested(), "the worker is stopping");
        if renewed.elapsed() > LEASE / 4 {
            lease(context, LEASE)?;
            starts = context.offsets.starts(partitions)?;
            renewed = Instant::now();
        }
        if started.elapsed() > SLOW && THROTTLE.allows() {
            tracing::warn!(%partition, "verdicts wait until what was sent before them has been recorded");
        }
        std::thread::sleep(ASK_EVERY);
    }
}

impl<'a> Sender<'a> {
    /// This fences any other sender, so what is read afterwards is final.
    fn start(context: &'a Context, last_sent: &'a Note, record_bytes: usize) -> Result<Self> {
        let is_transactional = context.options.guarantee == Guarantee::ExactlyOnce;
        let name = context.topics.resubmitter();
        let mut config = context
            .connection
            .producer(is_transactional.then_some(&name));
        fit_batches(&mut config, record_bytes);
        let transactor =
            Transactor::start(&config, context.closing.clone(), Pulse::new("resubmitting"))?;
        Ok(Self {
            context,
            last_sent,
            retry: transactor.topic(&context.topics.retry())?,
            transactor,
        })
    }

    fn send(&mut self, resubmissions: &[Resubmission]) -> Result<()> {
        if resubmissions.is_empty() {
            return Ok(());
        }
        let memory = &self.context.memory;
        lease(self.context, LEASE)?;
        let store_version = memory.info()?.version;
        let ids: Vec<_> = resubmissions.iter().map(|one| one.id.clone()).collect();
        let note = self.last_sent.saying(&ids.join(" "))?;
        let sent = resubmissions
            .iter()
            .try_for_each(|one| self.produce(one, store_version));
        let committed = sent.and_then(|()| self.transactor.commit(&self.last_sent.client, &note));
        committed.inspect_err(|_| self.transactor.abandon())?;
        counter!("waybill_resubmissions_total").increment(ids.len() as u64);
        Ok(memory.close_resubmissions(&ids)?)
    }

    fn produce(&mut self, resubmission: &Resubmission, store_version: u64) -> Result<(), Fault> {
        let envelope = &resubmission.envelope;
        let supersedes = serde_json::to_string(&resubmission.supersedes).unwrap_or_default();
        let ours = [
            (header::SUPERSEDES, supersedes),
            (header::STORE_VERSION, store_version.to_string()),
            (header::TIMESTAMP, envelope.version.time.0.to_string()),
            (header::VERSION, envelope.version.to_string()),
            (header::RESUBMISSION, resubmission.id.to_string()),
        ];
        let ours = ours
            .iter()
            .map(|(name, value)| (name.as_bytes(), Some(value.as_bytes())));
        let theirs = envelope.headers.iter();
        let theirs =
            theirs.map(|(name, value)| (&name.0[..], value.as_ref().map(|value| &value.0[..])));
        let record = Outgoing {
            partition: None,
            key: envelope.key.as_ref().map(|key| &key.0[..]),
            value: resubmission
                .consignment
                .as_ref()
                .map(|input| input.get().as_bytes()),
            headers: theirs.chain(ours),
        };
        self.transactor.send(&self.retry, record)
    }
}
