//! `waybill dlq`: looking at dead letters, and sending them back.

use serde_json::{Value, json};
use waybill_tests::{
    Kafka, Launch, Pipeline, Process, Record, Registry, heavy, run, wait_until, waybill,
};

use crate::avro::PATIENT;
use crate::dead_letters::{noise, padded};
use crate::worker::good;

fn dlq(pipeline: &Pipeline, call: &str) -> String {
    let mut words = call.split_whitespace();
    run(pipeline
        .dlq(words.next().unwrap())
        .args(words)
        .envs([PATIENT]))
}

fn lines(pipeline: &Pipeline, call: &str) -> Vec<Value> {
    let output = dlq(pipeline, &format!("{call} --json"));
    output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn retried(pipeline: &Pipeline) -> Vec<Record> {
    pipeline.kafka.read(&pipeline.retry)
}

/// A worker for which no board settles.
fn hasty(pipeline: &Pipeline) -> Launch {
    pipeline.worker().args(["--max-passes", "1"])
}

/// Three unsettled, two invalid and one undecodable, mixed.
fn with_letters(group: &str) -> Pipeline<'static> {
    let pipeline = Pipeline::new(Kafka::shared(), group, 1);
    let first = Record {
        timestamp: Some(1_700_000_000_000),
        ..good("c-1").with_header("tenant", "acme")
    };
    let invalid = |id| Record::new(id, format!(r#"{{"id": "{id}"}}"#));
    let records = [
        invalid("c-0"),
        first,
        Record::new("\x1b[2J", "\x1b[2J"),
        good("c-3"),
        invalid("c-4"),
        good("c-5"),
    ];
    pipeline.work_through(&hasty(&pipeline), records);
    pipeline
}

#[test]
fn list_groups_by_reason_and_show_explains() {
    let pipeline = with_letters("inspect");
    let counts: Vec<_> = lines(&pipeline, "list")
        .iter()
        .map(|group| json!([group["reason"], group["waiting"]]))
        .collect();
    assert_eq!(
        json!(counts),
        json!([["invalid", 2], ["undecodable", 1], ["unsettled", 3]])
    );
    let table = dlq(&pipeline, "list");
    assert!(
        table.contains("2 like 0:0") && table.contains("3 like 0:1"),
        "{table}"
    );

    let story = dlq(&pipeline, "show 0:1");
    for words in [
        "c-1: dead letter (unsettled)",
        "from inspect.in:0:1",
        "Pass 1",
    ] {
        assert!(story.contains(words), "{story}");
    }
    assert!(!story.contains("c-3") && !(dlq(&pipeline, "show") + &table).contains('\x1b'));
    assert_eq!(
        dlq(&pipeline, "show --id c-3 --raw").into_bytes(),
        good("c-3").value.unwrap()
    );
    assert_eq!(
        lines(&pipeline, "show --reason unsettled --limit 2").len(),
        2
    );
    assert_eq!(dlq(&pipeline, "show --until 1d"), "");
}

#[test]
fn a_redriven_record_keeps_its_first_source_and_time() {
    let pipeline = with_letters("recover");
    assert!(dlq(&pipeline, "redrive").starts_with("Sent 6 dead letters to recover.retry"));
    pipeline.work_through(&pipeline.worker(), []);

    let audit = pipeline.audit().assert_exactly_once();
    assert_eq!(
        (audit.inputs, audit.enriched, audit.dead_letters),
        (12, 3, 9)
    );
    let event = &pipeline.events()[0];
    assert_eq!(
        event.json()["source"],
        json!({"topic": "recover.in", "partition": 0, "offset": 1})
    );
    assert_eq!(
        (event.header("tenant"), event.header("waybill.attempts")),
        (Some("acme"), None)
    );
    assert_eq!(
        retried(&pipeline)[1].header("waybill.timestamp"),
        Some("1700000000000")
    );
    let again = lines(&pipeline, "show");
    assert_eq!(again.len(), 3);
    assert_eq!(
        (&again[0]["attempts"], &again[0]["source"]["offset"]),
        (&json!(2), &json!(0))
    );
    assert_eq!(
        again[0]["timestamp"],
        lines(&pipeline, "show 0:0")[0]["timestamp"]
    );
    assert!(dlq(&pipeline, "redrive --max-attempts 1").starts_with("Sent 0"));
}

#[test]
fn filtered_dry_and_repeated_runs_send_each_letter_once() {
    let pipeline = with_letters("filtered");
    for (call, says, total) in [
        ("redrive --dry-run", "Would send 6", 0),
        ("redrive --reason unsettled --limit 2", "Sent 2", 2),
        ("redrive --reason unsettled", "Sent 1", 3),
        ("redrive 0:4 0:1", "Sent 1", 4),
        ("redrive --dry-run", "Would send 2", 4),
        ("redrive", "Sent 2", 6),
        ("redrive", "Sent 0", 6),
    ] {
        let said = dlq(&pipeline, call);
        assert!(said.starts_with(says), "{call}: {said}");
        assert_eq!(retried(&pipeline).len(), total, "{call}");
    }
    let sources: Vec<_> = retried(&pipeline)
        .iter()
        .map(|one| one.header("waybill.offset").unwrap().to_owned())
        .collect();
    assert_eq!(sources, ["1", "3", "5", "4", "0", "2"]);
    assert!(
        lines(&pipeline, "list")
            .iter()
            .all(|group| group["waiting"] == 0 && group["sent_back"] != 0)
    );
}

#[test]
fn killed_midway_or_run_twice_at_once_it_sends_each_letter_once() {
    const LETTERS: usize = 20_000;
    let pipeline = Pipeline::new(Kafka::shared(), "interrupted", 2);
    let _turn = heavy();
    let poison = (0..LETTERS).map(|number| Record::new(format!("key-{number}"), "{}"));
    let launch = pipeline.worker().args(["--storm-after", "1000000"]);
    pipeline.work_through(&launch, poison);

    let start = || Process::start("a redrive", &mut pipeline.dlq("redrive"));
    let written = || pipeline.kafka.ends(&pipeline.retry)[0];
    for _ in 0..3 {
        let before = written();
        let mut redrive = start();
        wait_until("it to send", || {
            written() > before + 1_100 || redrive.exit_status().is_some()
        });
        redrive.kill();
    }
    let mut rivals = [start(), start()];
    let statuses = rivals.each_mut().map(Process::wait);
    assert!(
        statuses
            .iter()
            .all(|status| matches!(status.code(), Some(0 | 2)))
    );
    dlq(&pipeline, "redrive");

    let keys: Vec<_> = retried(&pipeline)
        .into_iter()
        .map(|record| record.key)
        .collect();
    let distinct: std::collections::HashSet<_> = keys.iter().collect();
    assert_eq!((keys.len(), distinct.len()), (LETTERS, LETTERS));
}

#[test]
fn poison_near_the_size_limit_goes_round_whole_and_does_not_grow() {
    let pipeline = Pipeline::new(Kafka::shared(), "round", 1);
    pipeline
        .kafka
        .alter_topic(&pipeline.dead_letter, &[("max.message.bytes", "20000")]);
    let originals = [
        padded("fits", 18_500),
        padded("split", 70_000),
        Record {
            key: None,
            ..padded("keyless", 30_000)
        },
        good("packed").with_header(b"\xff", noise(25_000)),
        Record::new(noise(21_000), ""),
    ];
    pipeline.send(originals.clone());
    let _worker = hasty(&pipeline).start();
    for _ in 0..4 {
        pipeline.wait_until_drained();
        pipeline.kafka.read(&pipeline.dead_letter);
        assert!(dlq(&pipeline, "redrive").starts_with("Sent 5"));
    }
    pipeline.wait_until_drained();

    let rounds = retried(&pipeline);
    for (place, (record, original)) in rounds.iter().zip(originals.iter().cycle()).enumerate() {
        assert!(
            record.key == original.key
                && record.value == original.value
                && record.headers.starts_with(&original.headers)
        );
        assert_eq!(
            record.header("waybill.attempts"),
            Some(&*(place / 5 + 1).to_string())
        );
        assert_eq!(record.headers.len(), rounds[place % 5].headers.len());
    }
    assert_eq!(
        (rounds.len(), lines(&pipeline, "show --all").len()),
        (20, 25)
    );
}

#[test]
fn a_record_larger_than_the_producers_queue_goes_round_whole() {
    let pipeline = Pipeline::new(Kafka::shared(), "giant", 1);
    for topic in [&pipeline.input, &pipeline.dead_letter, &pipeline.retry] {
        pipeline
            .kafka
            .alter_topic(topic, &[("max.message.bytes", "20000000")]);
    }
    let giant = Record::new("giant", "x".repeat(9_000_000));
    pipeline.work_through(&pipeline.worker(), [giant.clone(), good("c-1")]);
    let audit = pipeline.audit().assert_exactly_once();
    assert_eq!((audit.enriched, audit.dead_letters), (1, 1));

    assert!(dlq(&pipeline, "redrive").starts_with("Sent 1"));
    assert!(retried(&pipeline)[0].value == giant.value);
}

#[test]
fn a_letter_too_large_for_the_retry_topic_waits_and_holds_nothing_up() {
    let pipeline = Pipeline::new(Kafka::shared(), "narrow", 1);
    pipeline
        .kafka
        .alter_topic(&pipeline.retry, &[("max.message.bytes", "20000")]);
    let compressible = Record::new("c-3", " ".repeat(50_000));
    pipeline.work_through(
        &hasty(&pipeline),
        [good("c-1"), padded("c-2", 50_000), compressible],
    );

    let output = pipeline.dlq("redrive").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        said.starts_with("Sent 2") && said.contains("Left 0:1, which is too large"),
        "{said}"
    );
    assert_eq!(output.status.code(), Some(1));
    pipeline
        .kafka
        .alter_topic(&pipeline.retry, &[("max.message.bytes", "100000")]);
    assert!(dlq(&pipeline, "redrive").starts_with("Sent 1"));
    assert_eq!(retried(&pipeline).len(), 3);
}

#[test]
fn a_running_worker_finds_a_retry_topic_that_the_redrive_made() {
    let pipeline = Pipeline::without_topics(Kafka::shared(), "unprepared");
    for topic in [&pipeline.input, &pipeline.output, &pipeline.dead_letter] {
        pipeline.kafka.create_topic(topic, 1, &[]);
    }
    assert_eq!(dlq(&pipeline, "list"), "");
    let worker = pipeline.worker().start();
    pipeline.send([Record::new("c-1", "{}")]);
    wait_until("the dead letter", || pipeline.dead_letters().len() == 1);
    assert!(dlq(&pipeline, "redrive").starts_with("Sent 1"));
    pipeline.wait_until_drained();
    assert_eq!(pipeline.audit().assert_exactly_once().dead_letters, 2);
    assert!(!worker.log().contains("ERROR"), "{}", worker.log());
}

#[test]
fn receipts_go_with_their_letters_and_do_not_cover_a_new_topic() {
    let pipeline = with_letters("receipts");
    let kafka = pipeline.kafka;
    dlq(&pipeline, "redrive");
    kafka.delete_topic(&pipeline.dead_letter);
    kafka.create_topic(&pipeline.dead_letter, 1, &[]);
    pipeline.work_through(&hasty(&pipeline), []);
    assert!(dlq(&pipeline, "redrive").starts_with("Sent 6"));

    kafka.expire(&pipeline.dead_letter);
    dlq(&pipeline, "redrive");
    let receipts = kafka
        .read("receipts.redriven")
        .into_iter()
        .map(|receipt| (receipt.key, receipt.value));
    let latest: std::collections::HashMap<_, _> = receipts.collect();
    assert!(
        latest.len() >= 6 && latest.values().all(Option::is_none),
        "{latest:?}"
    );
}

#[test]
fn records_of_other_groups_and_other_programs_are_left_alone() {
    let ours = with_letters("sharing");
    waybill_tests::Sender::new(ours.kafka, &ours.dead_letter, &[])
        .send([good("not a dead letter")]);
    let mut theirs = Pipeline::without_topics(ours.kafka, "neighbour");
    theirs.dead_letter = ours.dead_letter.clone();

    let said = dlq(&theirs, "redrive");
    assert!(
        said.starts_with("Sent 0") && said.contains(r#""sharing", which wrote them: 6"#),
        "{said}"
    );
    assert!(dlq(&theirs, "redrive --any-group").starts_with("Sent 6"));
}

#[test]
fn avro_letters_are_found_by_id_and_go_back_as_they_came() {
    let pipeline = Pipeline::new(Kafka::shared(), "avro-letters", 1);
    let url = Registry::shared().url();
    let launch = crate::avro::worker(&pipeline, &url);
    let format = ["--format", "avro", "--schema-registry", &url];
    let brokers = pipeline.kafka.brokers();
    run(waybill()
        .args([
            "generate",
            "3",
            "--brokers",
            &brokers,
            "--topic",
            &pipeline.input,
        ])
        .args(format)
        .envs([PATIENT]));
    pipeline.work_through(&launch.clone().args(["--max-passes", "1"]), []);

    let shown = lines(&pipeline, &format!("show --schema-registry {url}"));
    let id = shown[1]["id"].as_str().unwrap();
    assert!(
        dlq(
            &pipeline,
            &format!("redrive --id {id} --schema-registry {url}")
        )
        .starts_with("Sent 1")
    );
    assert_eq!(
        retried(&pipeline)[0].value,
        pipeline.dead_letters()[1].value
    );
    pipeline.work_through(&launch, []);
    assert_eq!(pipeline.events().len(), 1);
}
