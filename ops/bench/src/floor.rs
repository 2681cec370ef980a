//! The floor: rdkafka in transactions, sending ready-made bytes for each record that it reads.

use std::time::{Duration, Instant};

use rdkafka::ClientConfig;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::Message;
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};

const COMMIT_EVERY: Duration = Duration::from_millis(100);
const TIMEOUT: Duration = Duration::from_secs(30);

/// Takes the brokers, group, input, output and events file, and runs until it is killed.
pub fn run(arguments: &[String]) -> ! {
    let [brokers, group, input, output, events] = arguments else {
        panic!("five arguments, not {arguments:?}")
    };
    let file = std::fs::read(events).unwrap();
    let mut events = split(&file).into_iter().cycle();
    let client = |settings: &[(&str, &str)]| {
        let settings = settings
            .iter()
            .copied()
            .chain([("bootstrap.servers", brokers.as_str())]);
        settings
            .map(|(key, value)| (key.to_owned(), value.to_owned()))
            .collect::<ClientConfig>()
    };
    let consumer = [
        ("group.id", &**group),
        ("enable.auto.commit", "false"),
        ("auto.offset.reset", "earliest"),
        ("fetch.queue.backoff.ms", "10"),
        ("check.crcs", "true"),
    ];
    let consumer: BaseConsumer = client(&consumer).create().unwrap();
    let producer = [
        ("transactional.id", &**group),
        ("compression.type", "lz4"),
        ("partitioner", "murmur2_random"),
        ("queue.buffering.max.messages", "1000000"),
        ("retry.backoff.ms", "10"),
    ];
    let producer: ThreadedProducer<DefaultProducerContext> = client(&producer).create().unwrap();
    producer.init_transactions(TIMEOUT).unwrap();
    consumer.subscribe(&[input]).unwrap();
    loop {
        let started = Instant::now();
        let mut sent = 0;
        while let Some(left) = COMMIT_EVERY.checked_sub(started.elapsed()) {
            let Some(message) = consumer.poll(left) else {
                continue;
            };
            if sent == 0 {
                producer.begin_transaction().unwrap();
            }
            let message = message.unwrap();
            producer
                .send(
                    BaseRecord::to(output)
                        .key(message.key().unwrap())
                        .payload(events.next().unwrap()),
                )
                .unwrap();
            sent += 1;
        }
        if sent > 0 {
            producer
                .send_offsets_to_transaction(
                    &consumer.position().unwrap(),
                    &consumer.group_metadata().unwrap(),
                    TIMEOUT,
                )
                .unwrap();
            // The commit's own flush would wait in steps of 100 ms.
            while producer.flush(Duration::ZERO).is_err() {
                std::thread::sleep(Duration::from_micros(200));
            }
            producer.commit_transaction(TIMEOUT).unwrap();
        }
    }
}

fn split(mut file: &[u8]) -> Vec<&[u8]> {
    let next = || {
        let length = u32::from_be_bytes(file.split_off(..4)?.try_into().ok()?);
        file.split_off(..length as usize)
    };
    std::iter::from_fn(next).collect()
}
