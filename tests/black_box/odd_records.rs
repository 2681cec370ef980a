//! Input as the rest of the ecosystem writes it.

use waybill_tests::{Kafka, Pipeline, Record, Sender, consignment, wait_until};

use crate::worker::good;

#[test]
fn all_five_codecs_are_read() {
    let pipeline = Pipeline::new(Kafka::shared(), "codecs", 2);
    for codec in ["none", "gzip", "snappy", "lz4", "zstd"] {
        let sender = Sender::new(
            pipeline.kafka,
            &pipeline.input,
            &[("compression.type", codec)],
        );
        sender.send(pipeline.traffic().take(100));
    }
    // Meant for the producer, this must not trouble the consumer.
    let launch = pipeline.worker().set("message.max.bytes", "5000000");
    pipeline.work_through(&launch, []);
    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 495);
}

/// The hash of Kafka's Java producer, so that the expectation does not come from librdkafka.
fn murmur2(key: &[u8]) -> u32 {
    const M: u32 = 0x5bd1_e995;
    let (words, tail) = key.as_chunks();
    let mut hash = words
        .iter()
        .fold(0x9747_b28c ^ key.len() as u32, |hash, word| {
            let word = u32::from_le_bytes(*word).wrapping_mul(M);
            hash.wrapping_mul(M) ^ (word ^ word >> 24).wrapping_mul(M)
        });
    if !tail.is_empty() {
        let word = tail
            .iter()
            .rfold(0, |word, byte| word << 8 | u32::from(*byte));
        hash = (hash ^ word).wrapping_mul(M);
    }
    hash = (hash ^ hash >> 13).wrapping_mul(M);
    hash ^ hash >> 15
}

#[test]
fn each_key_lands_where_javas_producer_puts_it() {
    // As `org.apache.kafka.common.utils.Utils.murmur2` gives them.
    assert_eq!(
        [&b""[..], b"21", b"foobar"].map(|key| murmur2(key) as i32),
        [275646681, -973932308, -790332482]
    );
    let pipeline = Pipeline::new(Kafka::shared(), "keys", 7);
    let keys = (0..1_000)
        .map(|number| format!("é{number}"))
        .chain([String::new()]);
    let records = keys.map(|key| Record {
        partition: Some(0),
        ..Record::new(key, consignment("c-1"))
    });
    pipeline.work_through(&pipeline.worker(), records);

    let events = pipeline.events();
    assert_eq!(events.len(), 1_001);
    for event in events {
        let key = event.key.expect("an empty key is not a null one");
        assert_eq!(
            event.partition,
            Some((murmur2(&key) & 0x7fff_ffff) as i32 % 7),
            "{key:?}"
        );
    }
}

#[test]
fn a_tombstone_an_empty_value_and_headers_that_are_not_text() {
    let pipeline = Pipeline::new(Kafka::shared(), "odd", 1);
    let odd = [
        (b"\xff\xfe".to_vec(), Some(b"\x80".to_vec())),
        (b"null".to_vec(), None),
        (Vec::new(), Some(Vec::new())),
    ];
    let records = [
        Record {
            value: None,
            ..good("gone")
        },
        Record::new("empty", ""),
        Record {
            key: None,
            ..good("c-1")
        },
    ];
    pipeline.work_through(
        &pipeline.worker(),
        records.map(|record| Record {
            headers: odd.to_vec(),
            ..record
        }),
    );

    let events = pipeline.events();
    let letters = pipeline.dead_letters();
    assert_eq!(
        (events[0].key.as_deref(), &events[0].value),
        (Some(&b"gone"[..]), &None)
    );
    assert_eq!(
        (&events[1].key, &events[1].json()["id"]),
        (&None, &"c-1".into())
    );
    assert_eq!(letters[0].value, Some(Vec::new()));
    assert!(
        letters[0]
            .header("waybill.message")
            .unwrap()
            .contains("empty")
    );
    assert!(
        events
            .iter()
            .chain(&letters)
            .all(|record| record.headers.starts_with(&odd))
    );
    pipeline.audit().assert_exactly_once();
}

#[test]
fn lag_reaches_zero_on_input_that_ends_in_a_commit_marker_or_an_abort() {
    let pipeline = Pipeline::new(Kafka::shared(), "markers", 2);
    let sender = Sender::new(
        pipeline.kafka,
        &pipeline.input,
        &[("transactional.id", "upstream")],
    );
    let worker = pipeline.worker().start();
    for commit in [false, true, false, false, true] {
        sender.transaction(pipeline.traffic().take(20), commit);
        pipeline.wait_until_drained();
    }
    wait_until("the metric to agree", || {
        worker
            .metrics()
            .series("waybill_consumer_lag", &[("topic", "markers.in")])
            == [0., 0.]
    });
    assert_eq!(pipeline.audit().assert_exactly_once().inputs, 40);
}

#[test]
fn records_that_retention_removed_unread_are_reported() {
    let pipeline = Pipeline::new(Kafka::shared(), "expired-unread", 1);
    pipeline.work_through(&pipeline.worker(), [good("read")]);
    pipeline.send([good("never read")]);
    pipeline.kafka.expire(&pipeline.input);
    let log = pipeline.work_through(&pipeline.worker(), [good("after")]);
    assert!(
        log.lines()
            .any(|line| line.contains("WARN") && line.contains("offset reset")),
        "{log}"
    );
}
