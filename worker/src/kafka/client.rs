//! The librdkafka properties of our clients, and what becomes of their logs.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rdkafka::config::{FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{DeliveryResult, ProducerContext};
use rdkafka::{ClientConfig, ClientContext};

use super::ConnectionOptions;
use crate::settings::{ConfigFile, secret};
use crate::telemetry::Throttle;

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
        // librdkafka would ignore them, and send every record in the clear.
        let is_security = |key: &&String| key.starts_with("ssl.") || key.starts_with("sasl.");
        if let Some(unused) = properties
            .keys()
            .find(is_security)
            .filter(|_| !properties.contains_key("security.protocol"))
        {
            bail!(
                "the Kafka property {unused} does nothing without security.protocol; set that to SSL or SASL_SSL"
            );
        }
        let brokers = options
            .brokers
            .clone()
            .or(properties.remove("bootstrap.servers"))
            .unwrap_or_else(|| "localhost:9092".into());
        Ok(Self {
            brokers,
            timeout: options.connect_timeout,
            properties,
        })
    }

    /// With no properties of the user's.
    pub fn plain(brokers: String) -> Self {
        Self {
            brokers,
            timeout: Duration::from_secs(10),
            properties: BTreeMap::new(),
        }
    }

    /// Finds a property that librdkafka does not know, without connecting.
    pub fn check_properties(&self) -> Result<()> {
        self.config([])
            .create_native_config()
            .map(drop)
            .map_err(without_value)
    }

    /// `defaults` give way to the user's properties.
    pub fn config<'a>(
        &self,
        defaults: impl IntoIterator<Item = &'a (&'a str, &'a str)>,
    ) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set_log_level(if self.properties.contains_key("debug") {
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
            if !(*key == "compression.type" && self.properties.contains_key("compression.codec")) {
                config.set(*key, *value);
            }
        }
        config.extend(self.properties.clone());
        config
    }

    pub fn consumer(&self, group: &str) -> ClientConfig {
        let is_classic = self
            .properties
            .get("group.protocol")
            .is_none_or(|protocol| protocol == "classic");
        let mut config =
            self.config(
                CONSUMER
                    .iter()
                    .chain(if is_classic { CLASSIC_GROUP } else { &[] }),
            );
        // Users set this for the producer, and a consumer refuses one that is over its fetch size.
        let message_bytes = number(&config, "fetch.max.bytes")
            .unwrap_or(USUAL_MESSAGE_BYTES)
            .clamp(1_000, USUAL_MESSAGE_BYTES);
        config
            .set("group.id", group)
            .set(MESSAGE_BYTES, message_bytes.to_string());
        config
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

fn number(config: &ClientConfig, property: &str) -> Option<usize> {
    config.get(property)?.parse().ok()
}

/// librdkafka reports a batch that it cannot read, then skips it and goes on.
pub fn is_corruption(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::{BadCompression, BadMessage, InvalidMessage, NotImplemented};

    matches!(
        error.rdkafka_error_code(),
        Some(BadMessage | BadCompression | InvalidMessage | NotImplemented)
    )
}

/// Creates a client, with an error that holds no property's value.
pub fn create<C: ClientContext, T: FromClientConfigAndContext<C>>(
    config: &ClientConfig,
    context: C,
) -> Result<T> {
    config.create_with_context(context).map_err(without_value)
}

fn without_value(error: KafkaError) -> anyhow::Error {
    match error {
        KafkaError::ClientConfig(_, cause, key, value) if value.is_empty() => {
            anyhow!("the Kafka property {key}: {cause}")
        }
        KafkaError::ClientConfig(_, cause, key, value) => anyhow!(
            "the Kafka property {key}: {}",
            cause.replace(&format!("\"{value}\""), "(hidden)")
        ),
        other => anyhow!(other),
    }
}

/// Passes on librdkafka's complaints while the worker runs, a few at a time.
pub fn log(level: RDKafkaLogLevel, facility: &str, message: &str) {
    static THROTTLE: Throttle = Throttle::new(5, Duration::from_secs(10));
    // Connection failures also come as errors, and every client is given both kinds of property.
    let is_trouble =
        level as i32 <= RDKafkaLogLevel::Warning as i32 && !matches!(facility, "FAIL" | "CONFWARN");
    // An offset reset skips or repeats records, so it is never held back.
    if is_trouble && (facility == "OFFSET" || THROTTLE.allows()) {
        tracing::warn!(facility, "{message}");
    } else {
        tracing::debug!(facility, "{message}");
    }
}

/// The context of a client that keeps its troubles for its owner to report.
#[derive(Default)]
pub struct Quiet {
    /// The most telling error so far.
    pub error: Mutex<Option<(RDKafkaErrorCode, String)>>,
    /// Why the first record that was not delivered was not.
    pub undelivered: Mutex<Option<RDKafkaErrorCode>>,
}

impl ClientContext for Quiet {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(facility, "{message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        tracing::debug!("{reason}");
        let mut kept = self.error.lock().unwrap();
        match error.rdkafka_error_code() {
            None | Some(RDKafkaErrorCode::AllBrokersDown) => {}
            Some(RDKafkaErrorCode::BrokerTransportFailure) if kept.is_some() => {}
            Some(code) => *kept = Some((code, reason.into())),
        }
    }
}

impl ConsumerContext for Quiet {}

impl ProducerContext for Quiet {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        use RDKafkaErrorCode::{Fail, PurgeInflight, PurgeQueue};

        let Err((error, _)) = result else { return };
        let mut kept = self.undelivered.lock().unwrap();
        // One refusal purges all that is queued, and those reports can come ahead of its own.
        if matches!(*kept, None | Some(PurgeQueue | PurgeInflight)) {
            *kept = Some(error.rdkafka_error_code().unwrap_or(Fail));
        }
    }
}

#[cfg(test)]
mod tests {
    use rdkafka::consumer::BaseConsumer;

    use super::*;

    #[test]
    fn a_consumer_takes_any_size_of_fetch_and_of_message() {
        for (key, bytes) in [
            ("fetch.max.bytes", "65536"),
            ("message.max.bytes", "9000000"),
        ] {
            let mut connection = Connection::plain(String::new());
            connection.properties.insert(key.into(), bytes.into());
            let consumer =
                create::<_, BaseConsumer<Quiet>>(&connection.consumer("group"), Quiet::default());
            assert_eq!(consumer.err().map(|error| error.to_string()), None);
        }
    }
}
