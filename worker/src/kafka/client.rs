//! The librdkafka properties of our clients.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;

use super::ConnectionOptions;
use super::diagnostics::without_value;
use super::oauth::Credentials;
use crate::settings::{ConfigFile, secret};

/// The guarantee rests on these, so users cannot set them.
pub const LOCKED: [&str; 10] = [
    "enable.auto.commit",
    "auto.commit.enable",
    "isolation.level",
    "enable.idempotence",
    "enable.partition.eof",
    "transactional.id",
    "group.id",
    "acks",
    "request.required.acks",
    "delivery.report.only.error",
];

const CONSUMER: &[(&str, &str)] = &[
    ("enable.auto.commit", "false"),
    ("enable.auto.offset.store", "false"),
    ("isolation.level", "read_committed"),
    ("auto.offset.reset", "earliest"),
    ("check.crcs", "true"),
    ("queued.max.messages.kbytes", "4096"),
    ("queued.min.messages", "20000"),
    ("fetch.max.bytes", "1048576"),
    ("max.partition.fetch.bytes", "524288"),
    ("fetch.queue.backoff.ms", "2"),
    ("fetch.wait.max.ms", "100"),
    // The retry topic may be created after the worker has started.
    ("topic.metadata.refresh.interval.ms", "10000"),
];

/// A broker limits a fetch in compressed bytes, and librdkafka expands all of it before it looks at
/// its queue's limit. A megabyte of repetitive input can be gigabytes, so others' topics are read
/// in small fetches. A batch that is larger still comes whole.
const SMALL_FETCHES: &[(&str, &str)] = &[("fetch.max.bytes", "65536")];

/// Under KIP-848 the broker decides these, and the client refuses them.
const CLASSIC_GROUP: &[(&str, &str)] = &[
    ("partition.assignment.strategy", "cooperative-sticky"),
    ("session.timeout.ms", "10000"),
    ("heartbeat.interval.ms", "1000"),
];

const TRANSACTIONS: &[(&str, &str)] = &[
    // A crashed producer holds readers back until its transaction times out.
    ("transaction.timeout.ms", "10000"),
    // When a broker closes idle connections, librdkafka would bootstrap again, and the next commit
    // would wait for ever on the coordinator that it had known. A fresh start bootstraps anyway.
    ("metadata.recovery.strategy", "none"),
];

const QUEUE_KBYTES: &str = "queue.buffering.max.kbytes";
const MESSAGE_BYTES: &str = "message.max.bytes";

const PRODUCER: &[(&str, &str)] = &[
    ("enable.idempotence", "true"),
    ("partitioner", "murmur2_random"),
    ("compression.type", "lz4"),
    // A batch goes when it is full, or at the commit. librdkafka spins through the last millisecond
    // of every linger that runs out, on every partition.
    ("linger.ms", "2000"),
    (QUEUE_KBYTES, "6144"),
    ("delivery.report.only.error", "true"),
    // We hold each record to its topic's own limit.
    (MESSAGE_BYTES, "33554432"),
    ("retry.backoff.ms", "10"),
    // They say when a quota throttles us.
    ("statistics.interval.ms", "1000"),
];

/// librdkafka's default for `message.max.bytes`.
const USUAL_MESSAGE_BYTES: usize = 1_000_000;
/// The most that librdkafka lets that be.
const MOST_MESSAGE_BYTES: usize = 1_000_000_000;
/// A broker serves one request of a connection at a time, so smaller batches leave the cores waiting.
const LARGEST_BATCH_BYTES: usize = 512 << 10;

/// How to reach the cluster.
#[derive(Clone)]
pub struct Connection {
    pub brokers: String,
    pub timeout: Duration,
    properties: BTreeMap<String, String>,
    pub(super) is_in_process: bool,
}

impl Connection {
    /// Properties come from `-X`, then `WAYBILL_X_*` variables, then the file's `[kafka]` table.
    pub fn new(options: &ConnectionOptions, file: &ConfigFile) -> Result<Self> {
        let mut properties = file.kafka.clone();
        for (name, value) in std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        {
            if let Some(key) = name.strip_prefix("WAYBILL_X_") {
                properties.insert(
                    key.to_lowercase().replace('_', "."),
                    secret::expand(&value)?,
                );
            }
        }
        for property in &options.properties {
            let (key, value) = property.split_once('=').context("-X takes KEY=VALUE")?;
            properties.insert(key.trim().into(), secret::expand(value)?);
        }
        if let Some(locked) = LOCKED.iter().find(|key| properties.contains_key(**key)) {
            bail!(
                "the Kafka property {locked} cannot be set: Waybill's guarantee rests on it (see --group, --instance and --guarantee)"
            );
        }
        refuse_idle_security(&properties)?;
        let brokers = options
            .brokers
            .clone()
            .or(properties.remove("bootstrap.servers"))
            .unwrap_or_else(|| "localhost:9092".into());
        Ok(Self {
            brokers,
            timeout: options.connect_timeout,
            properties,
            is_in_process: false,
        })
    }

    /// With no properties of the user's.
    pub fn plain(brokers: String) -> Self {
        Self {
            brokers,
            timeout: Duration::from_secs(10),
            properties: BTreeMap::new(),
            is_in_process: false,
        }
    }

    /// To librdkafka's own broker, whose markers at the end of a transaction fail the checksum.
    pub fn in_process(brokers: String) -> Self {
        Self {
            is_in_process: true,
            ..Self::plain(brokers)
        }
    }

    /// Finds a property that librdkafka does not know, without connecting.
    pub fn check_properties(&self) -> Result<()> {
        let mut config = self.config([]);
        Credentials::take(&mut config)?;
        config.create_native_config().map_err(without_value)?;
        Ok(())
    }

    /// `defaults` give way to the user's properties.
    pub fn config<'a>(
        &self,
        defaults: impl IntoIterator<Item = &'a (&'a str, &'a str)>,
    ) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set_log_level(if self.sets("debug") {
            RDKafkaLogLevel::Debug
        } else {
            RDKafkaLogLevel::Warning
        });
        config
            .set("bootstrap.servers", &self.brokers)
            .set("client.id", "waybill")
            .set("allow.auto.create.topics", "false");
        config.set("reconnect.backoff.max.ms", "2000");
        for (key, value) in defaults {
            // librdkafka has two names for this, and which of them wins is left to chance.
            if !(*key == "compression.type" && self.sets("compression.codec")) {
                config.set(*key, *value);
            }
        }
        config.extend(self.properties.clone());
        config
    }

    /// Whether the user has set this property.
    pub fn sets(&self, property: &str) -> bool {
        self.properties.contains_key(property)
    }

    /// For topics that we write ourselves.
    pub fn consumer(&self, group: &str) -> ClientConfig {
        self.consumer_with(group, &[])
    }

    /// For topics that others write, which may be compressed to any degree.
    pub fn input_consumer(&self, group: &str) -> ClientConfig {
        self.consumer_with(group, SMALL_FETCHES)
    }

    fn consumer_with(&self, group: &str, fetches: &[(&str, &str)]) -> ClientConfig {
        let is_classic = self
            .properties
            .get("group.protocol")
            .is_none_or(|protocol| protocol == "classic");
        let membership = if is_classic { CLASSIC_GROUP } else { &[] };
        let mut config = self.config(CONSUMER.iter().chain(membership).chain(fetches));
        if self.is_in_process {
            config.set("check.crcs", "false");
        }
        config.set("group.id", group);
        within_fetch_size(config)
    }

    /// For a consumer that only asks about the cluster.
    pub fn probe(&self) -> ClientConfig {
        within_fetch_size(self.config([]))
    }

    pub fn producer(&self, transactional_id: Option<&str>) -> ClientConfig {
        let Some(id) = transactional_id else {
            return self.config(PRODUCER.iter().chain(&[("message.timeout.ms", "30000")]));
        };
        let mut config = self.config(PRODUCER.iter().chain(TRANSACTIONS));
        config.set("transactional.id", id);
        config
    }
}

/// Users set the size of a message for the producer, and a consumer refuses one that is over its fetch size.
fn within_fetch_size(mut config: ClientConfig) -> ClientConfig {
    let message_bytes = number(&config, "fetch.max.bytes")
        .unwrap_or(USUAL_MESSAGE_BYTES)
        .clamp(1_000, USUAL_MESSAGE_BYTES);
    config.set(MESSAGE_BYTES, message_bytes.to_string());
    config
}

/// librdkafka would ignore such properties, and send every record in the clear.
fn refuse_idle_security(properties: &BTreeMap<String, String>) -> Result<()> {
    let protocol = properties.get("security.protocol");
    let protocol = protocol.map_or("plaintext".into(), |name| name.to_lowercase());
    let is_idle = |key: &&String| {
        key.starts_with("ssl.") && !protocol.ends_with("ssl")
            || key.starts_with("sasl.") && protocol == "plaintext"
    };
    if let Some(idle) = properties.keys().find(is_idle) {
        bail!(
            "the Kafka property {idle} does nothing unless security.protocol uses it; set that to SSL or SASL_SSL"
        );
    }
    Ok(())
}

/// Keeps a producer's batches under a topic's `max.message.bytes`, which is a limit on a whole batch.
pub fn fit_batches(config: &mut ClientConfig, record_bytes: usize) {
    let bytes = number(config, "batch.size")
        .unwrap_or(LARGEST_BATCH_BYTES)
        .min(record_bytes * 9 / 10);
    config.set("batch.size", bytes.to_string());
}

/// The largest record that a producer takes. One that is larger than its queue would wait for room for ever.
pub fn largest_record(config: &ClientConfig) -> usize {
    let queue = number(config, QUEUE_KBYTES).map(|kbytes| kbytes << 10);
    let limits = queue.into_iter().chain(number(config, MESSAGE_BYTES));
    limits.min().unwrap_or(USUAL_MESSAGE_BYTES)
}

/// Has a producer take records of this size.
pub fn make_room(config: &mut ClientConfig, record_bytes: usize) {
    let bytes = record_bytes.max(largest_record(config));
    config
        .set(QUEUE_KBYTES, bytes.div_ceil(1 << 10).to_string())
        .set(MESSAGE_BYTES, bytes.min(MOST_MESSAGE_BYTES).to_string());
}

pub(super) fn number(config: &ClientConfig, property: &str) -> Option<usize> {
    config.get(property)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use rdkafka::consumer::BaseConsumer;

    use super::*;
    use crate::kafka::{Diagnostics, create};

    #[test]
    fn a_consumer_takes_any_size_of_fetch_and_of_message() {
        for (key, bytes) in [
            ("fetch.max.bytes", "65536"),
            ("message.max.bytes", "9000000"),
        ] {
            let mut connection = Connection::plain(String::new());
            connection.properties.insert(key.into(), bytes.into());
            for config in [connection.consumer("group"), connection.probe()] {
                let consumer =
                    create::<_, BaseConsumer<Diagnostics>>(&config, Diagnostics::default());
                assert_eq!(consumer.err().map(|error| error.to_string()), None);
            }
        }
    }
}
