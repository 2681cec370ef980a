//! Checks the cluster and the topics at start-up, and creates those that are missing if asked.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode;
use waybill_schemas::spelling::did_you_mean;

use super::{Connection, Diagnostics, TopicOptions, create};
use crate::engine::runtime;

/// Kafka's own default for `max.message.bytes`.
const USUAL_RECORD_BYTES: usize = 1_048_588;
/// What a topic that we create has above the input's limit, for the event or the board.
const HEADROOM: usize = 4 << 20;

/// What the topics that we write will take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub event_bytes: usize,
    pub dead_letter_bytes: usize,
    pub dead_letter_partitions: i32,
    /// A compacted output refuses a record that has no key.
    pub event_needs_key: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            event_bytes: USUAL_RECORD_BYTES,
            dead_letter_bytes: USUAL_RECORD_BYTES,
            dead_letter_partitions: 1,
            event_needs_key: false,
        }
    }
}

impl Limits {
    pub(super) fn at_most(self, bytes: usize) -> Self {
        Self {
            event_bytes: self.event_bytes.min(bytes),
            dead_letter_bytes: self.dead_letter_bytes.min(bytes),
            ..self
        }
    }

    pub(super) fn rechecked(self, cluster: &Cluster, topics: &TopicOptions) -> Self {
        // Where we may not ask, compaction is by far the likeliest cause.
        let policy = cluster.setting(&topics.output, "cleanup.policy");
        Self {
            event_needs_key: policy.is_none() || cluster.is_compacted(&topics.output),
            ..self
        }
    }

    /// The limits after a refusal: the topics' own if they have fallen, and otherwise half.
    pub(super) fn lowered(self, cluster: &Cluster, topics: &TopicOptions) -> Self {
        let event_bytes = cluster.record_bytes(&topics.output).min(self.event_bytes);
        let dead_letter_bytes = cluster
            .record_bytes(&topics.dead_letter)
            .min(self.dead_letter_bytes);
        let halved = Self {
            event_bytes: event_bytes / 2,
            dead_letter_bytes: dead_letter_bytes / 2,
            ..self
        };
        Some(Self {
            event_bytes,
            dead_letter_bytes,
            ..self
        })
        .filter(|now| *now != self)
        .unwrap_or(halved)
    }
}

pub struct Cluster {
    pub(super) admin: AdminClient<Diagnostics>,
    pub connection: Connection,
    /// The partition count of each topic that we may see.
    pub topics: BTreeMap<String, i32>,
}

impl Cluster {
    /// Fails with the cause if no broker answers.
    pub fn reach(connection: &Connection) -> Result<Self> {
        let topics = list_topics(connection)?;
        Ok(Self {
            admin: create(&connection.config([]), Diagnostics::default())?,
            connection: connection.clone(),
            topics,
        })
    }

    /// Checks that the worker can use its topics. `create` is the partition count of those to be made.
    pub fn prepare(&mut self, topics: &TopicOptions, create: Option<i32>) -> Result<Limits> {
        let retry = topics.retry();
        let names = [&topics.input, &topics.output, &topics.dead_letter, &retry];
        if let Some((_, twice)) = names
            .iter()
            .enumerate()
            .find(|(n, name)| names[..*n].contains(name))
        {
            bail!(
                "the topic {twice:?} is named twice; input, output, dead-letter and retry must all differ"
            );
        }
        if let Some(partitions) = create {
            self.create(&topics.input, partitions, &[("cleanup.policy", "delete")])?;
            self.create_roomier(&topics.output, self.topics[&topics.input], &topics.input)?;
            self.create_roomier(&topics.dead_letter, 1, &topics.input)?;
            self.create_roomier(&retry, 1, &topics.input)?;
        }
        names[..3]
            .iter()
            .try_for_each(|name| self.require(name).map(drop))?;
        self.refuse_compacted(&topics.dead_letter)?;
        self.refuse_compacted(&retry)?;
        Ok(Limits {
            event_bytes: self.record_bytes(&topics.output),
            dead_letter_bytes: self.record_bytes(&topics.dead_letter),
            dead_letter_partitions: self.topics[&topics.dead_letter].max(1),
            event_needs_key: self.is_compacted(&topics.output),
        })
    }

    /// The topic's partition count, or an error that says what to do.
    pub fn require(&self, topic: &str) -> Result<i32> {
        self.topics.get(topic).copied().with_context(|| {
            let suggestion = did_you_mean(topic, self.topics.keys().map(String::as_str));
            let brokers = &self.connection.brokers;
            format!("the topic {topic:?} does not exist on {brokers}, or we may not see it: create it, or run with --create-topics{suggestion}")
        })
    }

    fn is_compacted(&self, name: &str) -> bool {
        let policy = self
            .topics
            .get(name)
            .and_then(|_| self.setting(name, "cleanup.policy"));
        policy.is_some_and(|policy| policy.contains("compact"))
    }

    pub fn refuse_compacted(&self, name: &str) -> Result<()> {
        if self.is_compacted(name) {
            bail!(
                "the topic {name:?} is compacted, which would drop records that share a key; set cleanup.policy=delete"
            );
        }
        Ok(())
    }

    /// Creates the topic if it is missing, with room for any record of `than` and what we add to it.
    pub fn create_roomier(&mut self, name: &str, partitions: i32, than: &str) -> Result<()> {
        if self.topics.contains_key(name) {
            return Ok(());
        }
        let bytes = (self.record_bytes(than) + HEADROOM)
            .min(i32::MAX as usize)
            .to_string();
        self.create(
            name,
            partitions,
            &[("cleanup.policy", "delete"), ("max.message.bytes", &bytes)],
        )
    }

    /// Creates the topic if it is missing, with the cluster's default replication.
    pub fn create(&mut self, name: &str, partitions: i32, settings: &[(&str, &str)]) -> Result<()> {
        if self.topics.contains_key(name) {
            return Ok(());
        }
        let mut topic = NewTopic::new(name, partitions, TopicReplication::Fixed(-1));
        topic.config.extend(settings);
        let results =
            runtime::get().block_on(self.admin.create_topics([&topic], &self.admin_options()));
        match results
            .with_context(|| format!("cannot create the topic {name:?}"))?
            .pop()
        {
            Some(Err((_, RDKafkaErrorCode::TopicAlreadyExists))) => {}
            Some(Err((_, code))) => bail!("cannot create the topic {name:?}: {code}"),
            _ => tracing::info!(topic = name, partitions, "created a topic"),
        }
        // The controller answers before every broker has heard.
        let deadline = Instant::now() + self.connection.timeout;
        while !self.topics.contains_key(name) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
            self.topics = list_topics(&self.connection)?;
        }
        self.require(name).map(drop)
    }

    /// The largest record that the topic takes; Kafka's default where we may not ask.
    pub fn record_bytes(&self, topic: &str) -> usize {
        self.setting(topic, "max.message.bytes")
            .and_then(|bytes| bytes.parse().ok())
            .unwrap_or(USUAL_RECORD_BYTES)
    }

    /// None where we may not ask.
    pub fn setting(&self, topic: &str, name: &str) -> Option<String> {
        // That broker never answers this.
        if self.connection.is_in_process {
            return None;
        }
        let topic = ResourceSpecifier::Topic(topic);
        let described = self.admin.describe_configs([&topic], &self.admin_options());
        runtime::get()
            .block_on(described)
            .ok()?
            .pop()?
            .ok()?
            .get(name)?
            .value
            .clone()
    }

    fn admin_options(&self) -> AdminOptions {
        AdminOptions::new()
            .request_timeout(Some(self.connection.timeout))
            .operation_timeout(Some(self.connection.timeout))
    }
}

fn list_topics(connection: &Connection) -> Result<BTreeMap<String, i32>> {
    let probe: BaseConsumer<Diagnostics> = create(&connection.probe(), Diagnostics::default())?;
    let started = Instant::now();
    loop {
        // Short tries first, since a refused password need not wait for the timeout.
        let patience = started
            .elapsed()
            .clamp(Duration::from_millis(500), Duration::from_secs(3));
        let error = match probe.fetch_metadata(None, patience) {
            Ok(metadata) => {
                return Ok(metadata
                    .topics()
                    .iter()
                    .map(|topic| (topic.name().into(), topic.partitions().len() as i32))
                    .collect());
            }
            Err(error) => error,
        };
        while probe.poll(Duration::from_millis(10)).is_some() {}
        let (code, cause) = probe
            .context()
            .error
            .lock()
            .unwrap()
            .clone()
            .unwrap_or((RDKafkaErrorCode::Fail, error.to_string()));
        if matches!(
            code,
            RDKafkaErrorCode::Authentication | RDKafkaErrorCode::SSL
        ) || started.elapsed() >= connection.timeout
        {
            bail!(
                "cannot reach Kafka at {}: {cause}; check --brokers and the security properties",
                connection.brokers
            );
        }
    }
}
