//! Producing input, with a serial number on each record for the auditor.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{BaseRecord, DeliveryResult, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientContext, Offset, TopicPartitionList};

use crate::{Kafka, PATIENCE, Record, wait_until};

/// Input headers carry through to events and dead letters in any format, so this one names an input.
pub(crate) const SERIAL: &str = "test.serial";

static NEXT_SERIAL: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
struct Failures(Mutex<Vec<KafkaError>>);

impl ClientContext for Failures {}

impl ProducerContext for Failures {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult, (): ()) {
        if let Err((error, _)) = result {
            self.0.lock().unwrap().push(error.clone());
        }
    }
}

/// An idempotent producer for one topic.
pub struct Sender {
    producer: ThreadedProducer<Failures>,
    topic: String,
}

impl Sender {
    /// `settings` are librdkafka's. With a `transactional.id`, send inside [`Self::transaction`].
    pub fn new(kafka: &Kafka, topic: &str, settings: &[(&str, &str)]) -> Self {
        let mut config = kafka.client();
        config
            .set("enable.idempotence", "true")
            .set("partitioner", "murmur2_random")
            .set("compression.type", "lz4")
            .set("linger.ms", "20")
            .set("message.max.bytes", "20000000");
        for (key, value) in settings {
            config.set(*key, *value);
        }
        let producer: ThreadedProducer<_> =
            config.create_with_context(Failures::default()).unwrap();
        if config.get("transactional.id").is_some() {
            producer.init_transactions(PATIENCE).unwrap();
        }
        let topic = topic.to_owned();
        Self { producer, topic }
    }

    /// Returns once the broker has them all.
    pub fn send(&self, records: impl IntoIterator<Item = Record>) {
        for record in records {
            let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
            self.enqueue(&record.with_header(SERIAL, serial.to_string()));
        }
        // A longer flush would wait in steps of 100 ms.
        wait_until("deliveries", || self.producer.flush(Duration::ZERO).is_ok());
        let failure = self.producer.context().0.lock().unwrap().pop();
        assert_eq!(failure, None, "sending to {}", self.topic);
    }

    pub fn transaction(&self, records: impl IntoIterator<Item = Record>, commit: bool) {
        self.producer.begin_transaction().unwrap();
        self.send(records);
        match commit {
            true => self.producer.commit_transaction(PATIENCE).unwrap(),
            false => self.producer.abort_transaction(PATIENCE).unwrap(),
        }
    }

    /// Runs `scenario` while an open transaction holds the group's offset on this topic's first partition, then aborts.
    pub fn holding_offset<T>(&self, kafka: &Kafka, group: &str, scenario: impl FnOnce() -> T) -> T {
        let mut offsets = TopicPartitionList::new();
        offsets
            .add_partition_offset(&self.topic, 0, Offset::Offset(1))
            .unwrap();
        let group = kafka.observer(group).group_metadata().unwrap();
        self.producer.begin_transaction().unwrap();
        self.producer
            .send_offsets_to_transaction(&offsets, &group, PATIENCE)
            .unwrap();
        let outcome = scenario();
        self.producer.abort_transaction(PATIENCE).unwrap();
        outcome
    }

    fn enqueue(&self, record: &Record) {
        let mut next = BaseRecord::<[u8], [u8]>::to(&self.topic).headers(record.headers_to_send());
        next.key = record.key.as_deref();
        next.payload = record.value.as_deref();
        next.timestamp = record.timestamp;
        next.partition = record.partition;
        while let Err((error, unsent)) = self.producer.send(next) {
            let full = KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull);
            assert_eq!(error, full, "sending to {}", self.topic);
            std::thread::sleep(Duration::from_millis(5));
            next = unsent;
        }
    }
}
