//! The schema registry: secured, strict, down, or failing for one record.

use serde_json::json;
use waybill_tests::{
    Kafka, Launch, PASSWORD, Pipeline, Record, Registry, Scratch, USER, confluent, consignment,
    get, waybill,
};

use crate::avro::{CONSIGNMENT, ENRICHED, PATIENT, serialised, worker};

/// A record for each of `count` schemas that no other test has.
fn of_new_schemas(pipeline: &Pipeline, count: usize) -> Vec<Record> {
    let url = Registry::shared().url();
    let versions = (0..count).map(|n| {
        CONSIGNMENT.replacen(
            "Consignment",
            &format!("{}{n}", pipeline.group.replace('-', "")),
            1,
        )
    });
    let versions: Vec<_> = versions.collect();
    serialised(
        &url,
        &pipeline.input,
        json!({"schemas": versions, "records": [consignment("c-1")]}),
    )
}

/// The log of a worker that must stop at start-up with this complaint.
#[track_caller]
fn refused(launch: Launch, complaint: &str) -> String {
    let mut worker = launch.start();
    assert!(!worker.wait().success());
    let log = worker.log();
    assert!(log.lines().last().unwrap().contains(complaint), "{log}");
    log
}

#[test]
fn every_kind_of_outage_pauses_the_worker_until_it_ends() {
    let pipeline = Pipeline::new(Kafka::shared(), "registry-outages", 2);
    let proxy = Registry::shared().proxy();
    let outages = [
        ("401", "401 Unauthorized"),
        ("429", "429 Too Many Requests"),
        ("500", "500 Internal Server Error"),
        ("503", "503 Service Unavailable"),
        ("html", "not with a schema"),
        ("close", "connection closed"),
        ("forgetful", "no such schema"),
    ];
    let records = of_new_schemas(&pipeline, outages.len());
    let mut worker = worker(&pipeline, &proxy.url).start();
    for ((fault, cause), record) in outages.into_iter().zip(records) {
        worker.wait_until_ready();
        let committed = pipeline.committed();
        proxy.fail(fault);
        pipeline.send(vec![record; 200]);
        let why = worker.wait_until_held("schema_registry is down");
        assert!(
            why.contains(cause) && worker.log().contains(&why),
            "{fault}: {why}"
        );
        assert_eq!(
            worker
                .metrics()
                .sum("waybill_provider_up", &[("provider", "schema_registry")]),
            0.
        );
        assert_eq!(
            (worker.probe("/healthz"), pipeline.committed()),
            (Some(200), committed)
        );
        proxy.fail("");
        pipeline.wait_until_drained();
    }
    assert_eq!(pipeline.audit().assert_exactly_once().dead_letters, 0);
}

#[test]
fn a_registry_that_never_answers_pauses_the_worker_too() {
    let pipeline = Pipeline::new(Kafka::shared(), "registry-silent", 1);
    let proxy = Registry::shared().proxy();
    let records = of_new_schemas(&pipeline, 1);
    let mut worker = worker(&pipeline, &proxy.url)
        .args(["--schema-registry-timeout", "2s", "--connect-timeout", "2m"])
        .start();
    worker.wait_until_ready();
    proxy.fail("hang");
    pipeline.send(records);
    worker.wait_for_log("schema_registry is down: no answer within 2s");
    proxy.fail("");
    pipeline.wait_until_drained();
    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 1);
}

#[test]
fn a_record_whose_schema_alone_fails_is_a_dead_letter() {
    let pipeline = Pipeline::new(Kafka::shared(), "registry-poison", 1);
    let proxy = Registry::shared().proxy();
    let [good, cursed] = of_new_schemas(&pipeline, 2).try_into().unwrap();
    let id = u32::from_be_bytes(cursed.value.as_ref().unwrap()[1..5].try_into().unwrap());
    let protobuf = json!({"url": proxy.url, "subject": "poison-proto", "type": "PROTOBUF", "schema": "syntax = \"proto3\"; message Order { string id = 1; }"});
    let protobuf = confluent("register", protobuf).as_u64().unwrap() as u32;
    proxy.fail(&format!("500 /ids/{id}"));
    let framed = |id: u32| Record::new("key", [&[0], &id.to_be_bytes()[..], b"\x02a"].concat());
    let unknown_guid = Record::new("key", "\x02a").with_header(
        "__value_schema_id",
        [&[1], &999_999u128.to_be_bytes()[..]].concat(),
    );
    pipeline.send([
        cursed,
        framed(999_999),
        framed(protobuf),
        unknown_guid.clone(),
        good,
    ]);
    let worker = worker(&pipeline, &proxy.url).start();
    pipeline.wait_until_drained();

    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 1);
    let letters = pipeline.dead_letters();
    for (letter, cause) in letters.iter().zip([
        "500 Internal Server Error, 4 times",
        "no such schema",
        "no message of its Protobuf schema",
        "no such schema",
    ]) {
        assert!(
            letter.header("waybill.message").unwrap().contains(cause),
            "{:?}",
            letter.header("waybill.message")
        );
    }
    assert!(letters[3].headers.contains(&unknown_guid.headers[0]));
    assert!(!worker.log().contains("is down"));
}

#[test]
fn an_incompatible_output_schema_stops_the_worker_before_it_reads() {
    let pipeline = Pipeline::new(Kafka::shared(), "registry-refuses", 1);
    let url = Registry::shared().url();
    let other =
        json!({"type": "record", "name": "Other", "fields": [{"name": "id", "type": "int"}]})
            .to_string();
    confluent(
        "register",
        json!({"url": url, "subject": format!("{}-value", pipeline.output), "schema": other, "level": "BACKWARD"}),
    );
    pipeline.load(10);
    assert!(
        refused(worker(&pipeline, &url), "not compatible").contains("registry-refuses.out-value")
    );
    assert!(check(&pipeline).unwrap_err().contains("not compatible"));
    assert_eq!(
        (pipeline.committed(), pipeline.dead_letters().len()),
        (0, 0)
    );
}

#[test]
fn losing_a_race_to_register_our_schema_is_no_incompatibility() {
    let pipeline = Pipeline::new(Kafka::shared(), "registry-raced", 1);
    let proxy = Registry::shared().proxy();
    proxy.fail("raced /versions");
    pipeline.work_through(&worker(&pipeline, &proxy.url), of_new_schemas(&pipeline, 1));
    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 1);
}

fn check(pipeline: &Pipeline) -> Result<String, String> {
    let mut check = waybill();
    check.args([
        "check",
        "--brokers",
        &pipeline.kafka.brokers(),
        "--format",
        "avro",
        "--schema-registry",
        &Registry::shared().url(),
    ]);
    check.args([
        "--group",
        &pipeline.group,
        "--input",
        &pipeline.input,
        "--output",
        &pipeline.output,
        "--dead-letter",
        &pipeline.dead_letter,
    ]);
    let output = check.envs([PATIENT]).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    output
        .status
        .success()
        .then(|| text(output.stdout))
        .ok_or_else(|| text(output.stderr))
}

#[test]
fn without_auto_registration_our_schema_must_be_there_already() {
    let pipeline = Pipeline::new(Kafka::shared(), "registry-by-hand", 1);
    let url = Registry::shared().url();
    let launch = worker(&pipeline, &url).args(["--auto-register", "false"]);
    refused(launch.clone(), "not registered");
    assert!(check(&pipeline).unwrap().contains("compatible with ours"));
    assert!(
        !get(&format!("{url}/subjects"))
            .unwrap()
            .1
            .contains(&pipeline.output)
    );

    let id = confluent(
        "register",
        json!({"url": url, "subject": format!("{}-value", pipeline.output), "schema": ENRICHED}),
    );
    pipeline.send(of_new_schemas(&pipeline, 1));
    confluent(
        "register",
        json!({"url": url, "subject": format!("{}-value", pipeline.input), "schema": CONSIGNMENT.replace("\"unit\"", "\"units\"")}),
    );
    let worker = launch.start();
    pipeline.wait_until_drained();
    assert_eq!(
        pipeline.events()[0].value.as_ref().unwrap()[..5],
        id.as_u64().unwrap().to_be_bytes()[3..]
    );
    for complaint in [worker.log(), check(&pipeline).unwrap_err()] {
        assert!(
            complaint.contains("parcels[0].weight: the writer's schema has no field `unit`"),
            "{complaint}"
        );
    }
}

#[test]
fn a_secured_registry_needs_the_right_secrets_and_no_log_shows_them() {
    let pipeline = Pipeline::new(Kafka::shared(), "registry-secured", 1);
    let proxy = Registry::shared().secured_proxy();
    let folder = Scratch::default();
    let launch = worker(&pipeline, &proxy.url)
        .args(["--log-level", "debug", "--schema-registry-user", USER])
        .args([
            "--schema-registry-password",
            &format!(
                "${{file:{}}}",
                folder.write("password", format!("{PASSWORD}\n"))
            ),
        ])
        .args([
            "--schema-registry-ca",
            &proxy.file("ca.crt"),
            "--schema-registry-certificate",
            &proxy.file("client.crt"),
        ])
        .args(["--schema-registry-key", &proxy.file("client.key")]);
    let but = |flag, value: &str| launch.clone().replace(flag, value);
    let with_login = proxy.url.replace("://", &format!("://{USER}:{PASSWORD}@"));
    let mut logs = vec![
        refused(
            but("--schema-registry-password", &format!("{PASSWORD}-2")),
            "401 Unauthorized",
        ),
        refused(
            but("--schema-registry-ca", &proxy.file("other-ca.crt")),
            "certificate verify failed",
        ),
        refused(
            but("--schema-registry-key", &proxy.file("client-locked.key")),
            "unencrypted",
        ),
        refused(
            but(
                "--schema-registry",
                &with_login.replace("/registry", "/wrong"),
            ),
            "check the URL",
        ),
    ];
    pipeline.send(of_new_schemas(&pipeline, 1));
    let worker = launch.start();
    pipeline.wait_until_drained();
    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 1);
    logs.extend([worker.log(), worker.metrics().0]);
    assert!(logs.iter().all(|log| !log.contains(PASSWORD)));
}
