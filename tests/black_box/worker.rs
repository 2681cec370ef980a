//! The worker on a good day, and at a bad start.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use waybill_tests::{Cluster, Kafka, Launch, Pipeline, Port, Record, consignment, run, wait_until};

/// The one error with which a worker that is started this way ends.
#[track_caller]
pub fn refusal(launch: &Launch) -> String {
    let mut worker = launch.clone().args(["--log-level", "warn"]).start();
    assert_eq!(worker.wait().code(), Some(2));
    let log = worker.log();
    assert!(
        log.starts_with("error: ") && log.lines().count() == 1,
        "{log}"
    );
    log
}

pub fn good(id: &str) -> Record {
    Record::new(id, consignment(id))
}

#[test]
fn an_event_keeps_its_key_and_headers_and_names_its_source() {
    let pipeline = Pipeline::new(Kafka::shared(), "event", 1);
    let record = good("c-1")
        .with_header("tenant", "acme")
        .with_header("waybill.topic", "forged")
        .with_header("content-length", "7");
    pipeline.work_through(&pipeline.worker(), [good("c-0"), record]);

    let event = &pipeline.events()[1];
    assert_eq!(event.key.as_deref(), Some(&b"c-1"[..]));
    let headers = ["tenant", "waybill.topic", "content-length"].map(|name| event.header(name));
    assert_eq!(headers, [Some("acme"), None, None]);
    let source = json!({"topic": "event.in", "partition": 0, "offset": 1});
    assert_eq!(event.json()["source"], source);
    assert_eq!(event.json()["address"]["region"], "PA");
}

#[test]
#[cfg(target_os = "linux")]
fn only_the_threads_that_enrich_give_way() {
    let pipeline = Pipeline::new(Kafka::shared(), "give-way", 1);
    let worker = pipeline.worker().args(["--threads", "1"]).start();
    pipeline.send([good("c-1")]);
    pipeline.wait_until_drained();

    let id = worker.id().to_string();
    let listing = run(Command::new("ps").args(["-L", "-o", "ni=,comm=", "-p", &id]));
    let threads = listing.lines().flat_map(|line| line.trim().split_once(' '));
    let threads: Vec<(i32, &str)> = threads
        .map(|(niceness, name)| (niceness.parse().unwrap(), name))
        .collect();
    let (usual, _) = threads[0];
    for (niceness, name) in threads {
        let extra = if name == "enrich-0" { 5 } else { 0 };
        assert_eq!(niceness, (usual + extra).min(19), "{name}");
    }
}

#[test]
fn the_result_of_a_cloud_event_is_a_cloud_event_of_its_own() {
    let pipeline = Pipeline::new(Kafka::shared(), "cloud", 1);
    let as_cloud_event = |record: Record| {
        Record {
            timestamp: Some(1_700_000_000_000),
            ..record
        }
        .with_header("ce_specversion", "1.0")
        .with_header("ce_id", "e-1")
        .with_header("ce_source", "/shop")
        .with_header("ce_type", "order.placed")
        .with_header("ce_time", "2023-11-14T22:13:20Z")
        .with_header("ce_tenant", "acme")
    };
    let records = [good("c-1"), Record::default(), Record::new("c-3", "{}")];
    pipeline.work_through(&pipeline.worker(), records.map(as_cloud_event));

    let events = pipeline.events();
    let headers = events[0]
        .headers
        .iter()
        .filter(|(name, _)| name != b"test.serial");
    let text = |bytes| str::from_utf8(bytes).unwrap();
    let headers: Vec<_> = headers
        .map(|(name, value)| (text(name), text(value.as_ref().unwrap())))
        .collect();
    let expected = [
        ("ce_specversion", "1.0"),
        ("ce_tenant", "acme"),
        ("ce_id", "cloud.in:0:0:1700000000000"),
        ("ce_source", "/waybill/cloud"),
        ("ce_type", "waybill.consignment.enriched"),
        ("ce_causationid", "e-1"),
        ("content-type", "application/json"),
    ];
    assert_eq!(headers, expected);
    assert_eq!(
        events[1].header("ce_type"),
        Some("waybill.consignment.deleted")
    );
    assert_eq!(pipeline.dead_letters()[0].header("ce_id"), Some("e-1"));
}

#[test]
fn traceparent_carries_through_and_appears_in_the_spans_of_the_log() {
    const TRACE: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let pipeline = Pipeline::new(Kafka::shared(), "trace", 1);
    let records = [good("c-1"), Record::new("c-2", "A. Sample")];
    let launch = pipeline
        .worker()
        .args(["--log-format", "json", "--log-level", "debug"]);
    let log = pipeline.work_through(
        &launch,
        records.map(|one| one.with_header("traceparent", TRACE)),
    );

    assert_eq!(pipeline.events()[0].header("traceparent"), Some(TRACE));
    assert_eq!(
        pipeline.dead_letters()[0].header("traceparent"),
        Some(TRACE)
    );
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).expect(line));
    let traced = lines.filter(|line| line["span"]["traceparent"] == TRACE);
    let messages: Vec<_> = traced.map(|line| line["message"].clone()).collect();
    assert_eq!(messages, ["enriched", "dead letter"]);
    for personal in ["Sample", "north main", "19475"] {
        assert!(!log.contains(personal), "{log}");
    }
}

#[test]
fn metrics_start_at_zero_and_count_what_is_committed() {
    let pipeline = Pipeline::new(Kafka::shared(), "metrics", 2);
    let mut worker = pipeline.worker().start();
    worker.wait_until_ready();
    assert_eq!(worker.probe("/healthz"), Some(200));
    let at_start = worker.metrics();
    assert_eq!(at_start.series("waybill_consignments_total", &[]), [0.; 3]);
    assert_eq!(at_start.series("waybill_dead_letters_total", &[]), [0.; 5]);
    assert_eq!(at_start.series("waybill_transactions_total", &[]), [0.; 2]);

    pipeline.load(400);
    wait_until("the counts", || {
        let metrics = worker.metrics();
        metrics.sum("waybill_end_to_end_seconds_count", &[]) == 400.
            && metrics.sum("waybill_consignments_total", &[]) == 396.
            && metrics.series("waybill_consumer_lag", &[("topic", "metrics.in")]) == [0., 0.]
    });
    let metrics = worker.metrics();
    for reason in ["invalid", "undecodable"] {
        assert_eq!(
            metrics.sum("waybill_dead_letters_total", &[("reason", reason)]),
            2.
        );
    }
    for (name, labels) in [
        ("waybill_passes_bucket", &[][..]),
        ("waybill_pass_duration_seconds_bucket", &[("pass", "1")]),
        (
            "waybill_contributions_total",
            &[("pass", "1"), ("outcome", "accepted")],
        ),
        ("waybill_transactions_total", &[("outcome", "committed")]),
        ("waybill_rebalances_total", &[("kind", "assigned")]),
    ] {
        assert!(metrics.sum(name, labels) > 0., "{name}\n{}", metrics.0);
    }
}

#[test]
fn a_missing_topic_is_one_clear_error() {
    let pipeline = Pipeline::new(Kafka::shared(), "missing", 1);
    for flag in ["--input", "--output", "--dead-letter"] {
        let error = refusal(&pipeline.worker().replace(flag, "missing.on"));
        assert!(
            error.contains(r#""missing.on" does not exist"#) && error.contains("--create-topics"),
            "{error}"
        );
    }
}

#[test]
fn an_unreachable_broker_is_one_clear_error() {
    let pipeline = Pipeline::without_topics(Kafka::shared(), "unreachable");
    let nobody = Port::free();
    let launch = pipeline.worker().replace("--brokers", &nobody.to_string());
    let error = refusal(&launch.args(["--connect-timeout", "2s"]));
    assert!(
        error.contains(&format!("cannot reach Kafka at {nobody}")) && error.contains("refused"),
        "{error}"
    );
}

#[test]
fn create_topics_makes_those_missing_with_headroom() {
    let pipeline = Pipeline::without_topics(Kafka::shared(), "create");
    let kafka = pipeline.kafka;
    kafka.create_topic(&pipeline.input, 3, &[("max.message.bytes", "2000000")]);
    pipeline.work_through(&pipeline.worker().args(["--create-topics"]), [good("c-1")]);

    assert_eq!(kafka.ends(&pipeline.output).len(), 3);
    for topic in [&pipeline.output, &pipeline.dead_letter, &pipeline.retry] {
        let limit: u32 = kafka
            .topic_setting(topic, "max.message.bytes")
            .parse()
            .unwrap();
        assert!(limit > 3_000_000, "{topic} takes {limit}");
    }
    pipeline.audit().assert_exactly_once();
}

#[test]
fn a_compacted_dead_letter_topic_is_refused() {
    let pipeline = Pipeline::new(Kafka::shared(), "compacted", 1);
    pipeline.kafka.alter_topic(
        &pipeline.dead_letter,
        &[("cleanup.policy", "compact,delete")],
    );
    assert!(refusal(&pipeline.worker()).contains("is compacted"));
}

#[test]
fn after_an_idle_minute_a_record_needs_no_recovery() {
    // Brokers close idle connections, by default after ten minutes.
    let kafka = Cluster {
        settings: vec!["connections.max.idle.ms=8000".into()],
        ..Cluster::default()
    }
    .start();
    let pipeline = Pipeline::new(&kafka, "idle", 1);
    let worker = pipeline.worker().start();
    pipeline.send([good("before")]);
    pipeline.wait_until_drained();
    let since = Instant::now();
    wait_until("a minute to pass", || {
        since.elapsed() > Duration::from_secs(60)
    });
    assert_eq!(worker.probe("/healthz"), Some(200));

    pipeline.send([good("after")]);
    pipeline.wait_until_drained();
    let metrics = worker.metrics();
    assert_eq!(
        metrics.sum("waybill_transactions_total", &[("outcome", "aborted")]),
        0.
    );
    assert_eq!(metrics.sum("waybill_rebalances_total", &[]), 1.);
    pipeline.audit().assert_exactly_once();
}
