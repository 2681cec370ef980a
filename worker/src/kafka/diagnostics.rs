//! Creates clients, and keeps or logs what librdkafka reports about them.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, anyhow};
use rdkafka::admin::AdminClient;
use rdkafka::client::Client;
use rdkafka::config::{FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{DeliveryResult, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext};

use super::Listener;
use super::native::Attached;
use super::oauth::{Credentials, Login};
use super::quota::Throttling;
use crate::telemetry::Throttle;

/// Creates a client, with an error that holds no property's value.
pub fn create<C, T>(config: &ClientConfig, context: C) -> Result<T>
where
    C: ClientContext + AsRef<Login>,
    T: FromClientConfigAndContext<C> + HasClient<C>,
{
    let mut config = config.clone();
    let credentials = Credentials::take(&mut config)?;
    let created: T = config.create_with_context(context).map_err(without_value)?;
    if let Some(credentials) = credentials {
        let client = created.as_client();
        C::as_ref(client.context()).start(client, credentials)?;
    }
    Ok(created)
}

/// A consumer, a producer or an admin client.
pub trait HasClient<C: ClientContext> {
    fn as_client(&self) -> &Client<C>;
}

impl<C: ConsumerContext> HasClient<C> for BaseConsumer<C> {
    fn as_client(&self) -> &Client<C> {
        self.client()
    }
}

impl<C: ProducerContext + 'static> HasClient<C> for ThreadedProducer<C> {
    fn as_client(&self) -> &Client<C> {
        self.client()
    }
}

impl<C: ClientContext> HasClient<C> for AdminClient<C> {
    fn as_client(&self) -> &Client<C> {
        self.inner()
    }
}

pub(super) fn without_value(error: KafkaError) -> anyhow::Error {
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
pub struct Diagnostics {
    /// The most telling error so far.
    pub error: Mutex<Option<(RDKafkaErrorCode, String)>>,
    /// Why the first record that was not delivered was not.
    pub undelivered: Mutex<Option<RDKafkaErrorCode>>,
    pub throttling: Throttling,
    pub listener: Mutex<Option<Box<dyn Listener>>>,
    login: Login,
}

impl Diagnostics {
    pub(super) fn tell(&self, news: impl FnOnce(&mut dyn Listener)) {
        if let Some(listener) = &mut *self.listener.lock().unwrap() {
            news(&mut **listener);
        }
    }
}

impl AsRef<Login> for Diagnostics {
    fn as_ref(&self) -> &Login {
        &self.login
    }
}

impl ClientContext for Diagnostics {
    fn stats_raw(&self, statistics: &[u8]) {
        self.throttling.observe(statistics);
        self.login.refresh();
    }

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

impl ConsumerContext for Diagnostics {}

impl ProducerContext for Diagnostics {
    type DeliveryOpaque = Attached;

    fn delivery(&self, result: &DeliveryResult<'_>, attached: Attached) {
        use RDKafkaErrorCode::{Fail, PurgeInflight, PurgeQueue};

        let error = match result {
            Ok(message) => return self.tell(|listener| listener.delivered(message, attached.0)),
            Err((error, _)) => error,
        };
        let mut kept = self.undelivered.lock().unwrap();
        // One refusal purges all that is queued, and those reports can come ahead of its own.
        if matches!(*kept, None | Some(PurgeQueue | PurgeInflight)) {
            *kept = Some(error.rdkafka_error_code().unwrap_or(Fail));
        }
    }
}

/// librdkafka reports a batch that it cannot read, then skips it and goes on.
pub fn is_corruption(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::{BadCompression, BadMessage, InvalidMessage, NotImplemented};

    matches!(
        error.rdkafka_error_code(),
        Some(BadMessage | BadCompression | InvalidMessage | NotImplemented)
    )
}
