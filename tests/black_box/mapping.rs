//! A mapping in `enrich` and on real Kafka.

use std::fs;

use serde_json::{Value, json};
use waybill_tests::{Kafka, Pipeline, Record, Registry, Scratch, wait_for, wait_until, waybill};

use crate::avro;
use crate::memory_commands::Store;
use crate::shared_memory::{resolve, under_review};

fn sample(name: &str) -> String {
    format!(
        "{}/../worker/tests/mappings/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}

/// What it prints as JSON, and what it says besides.
fn enrich(arguments: &[&str]) -> (Vec<Value>, String) {
    let done = waybill().arg("enrich").args(arguments).output().unwrap();
    let lines = serde_json::Deserializer::from_slice(&done.stdout).into_iter();
    (
        lines.map(Result::unwrap).collect(),
        String::from_utf8(done.stderr).unwrap(),
    )
}

#[test]
fn enrich_does_what_the_manual_shows() {
    let (lines, said) = enrich(&["--mapping", &sample("orders.toml"), &sample("orders.jsonl")]);
    let weight = &lines[0]["weights"][0];
    assert_eq!(
        json!([
            weight["actual"],
            weight["chargeable"],
            lines[0]["customs"]["total_value"]
        ]),
        json!([1.25, 5.5, 25])
    );
    assert_eq!(lines[1], json!({"status": "skipped", "line": 2}));
    assert_eq!(
        [&lines[2]["status"], &lines[2]["id"]],
        ["dead_letter", "79"]
    );
    let manual = include_str!("../../docs/mapping.md");
    assert!(said.contains("never matched"));
    for shown in [
        &said,
        &fs::read_to_string(sample("orders.toml")).unwrap(),
        lines[2]["message"].as_str().unwrap(),
    ] {
        assert!(manual.contains(shown), "{shown}");
    }
}

#[test]
fn a_configuration_file_can_name_a_built_in_mapping() {
    let folder = Scratch::default();
    let config = folder.write("waybill.toml", "mapping = 'easypost'");
    let (events, said) = enrich(&["--config", &config, &sample("easypost.jsonl")]);
    assert_eq!(events.len(), 2, "{said}");
    assert_eq!(
        json!([
            events[0]["weights"][0]["chargeable"],
            events[0]["customs"]["total_value"]
        ]),
        json!([10, 50])
    );
}

#[test]
fn the_worker_maps_skips_and_keeps_original_bytes() {
    let pipeline = Pipeline::new(Kafka::shared(), "mapping", 1);
    let text = fs::read_to_string(sample("orders.jsonl")).unwrap();
    let orders: Vec<_> = text.lines().collect();
    let data = serde_json::from_str::<Value>(orders[0]).unwrap()["data"].to_string();
    let binary = |kind: &str| {
        Record::new("k", &*data)
            .with_header("ce_specversion", "1.0")
            .with_header("ce_type", kind)
    };
    pipeline.send(
        orders
            .iter()
            .map(|order| Record::new("k", *order))
            .chain([binary("order.packed")]),
    );
    let worker = pipeline
        .worker()
        .args(["--mapping", &sample("orders.toml")])
        .start();
    pipeline.wait_until_drained();
    // A transaction that holds nothing but a skipped record must commit too.
    pipeline.send([binary("order.paid")]);
    pipeline.wait_until_drained();

    let ids: Vec<_> = pipeline
        .events()
        .iter()
        .map(|event| event.json()["id"].clone())
        .collect();
    assert_eq!(ids, ["77", "77"]);
    let dead: Vec<_> = pipeline
        .dead_letters()
        .into_iter()
        .map(|letter| letter.value.unwrap())
        .collect();
    assert_eq!(dead, [orders[2].as_bytes()]);
    wait_until("the skips to be counted", || {
        worker.metrics().sum("waybill_skipped_total", &[]) == 2.0
    });
}

#[test]
fn mapping_every_field_to_itself_changes_no_decision() {
    let folder = Scratch::default();
    let generated = waybill().args(["generate", "300"]).output().unwrap();
    let input = folder.write("input.jsonl", generated.stdout);
    let (plain, _) = enrich(&[&input]);
    let (mapped, _) = enrich(&["--mapping", &sample("every_field.toml"), &input]);
    assert_eq!([plain.len(), mapped.len()], [300; 2]);
    for (mut plain, mut mapped) in plain.into_iter().zip(mapped) {
        // The mapped input leaves out nulls, and the mapping is part of the configuration.
        for event in [&mut plain, &mut mapped] {
            event["consignment"].take();
            event["versions"].take();
        }
        assert_eq!(plain, mapped);
    }
}

/// The sample was written by fastavro, under a schema that shares nothing with ours.
#[test]
fn avro_of_a_foreign_schema_is_mapped_like_json() {
    let (lines, said) = enrich(&["--mapping", &sample("orders.toml"), &sample("orders.avro")]);
    assert_eq!(lines.len(), 2, "{said}");
    let weight = &lines[0]["weights"][0];
    let customs = &lines[0]["customs"];
    let found = json!([
        weight["service"],
        weight["actual"],
        customs["total_value"],
        lines[1]["status"]
    ]);
    assert_eq!(found, json!(["dhl_express", 1.25, 25, "skipped"]));
}

#[test]
fn registry_avro_is_mapped_once_though_a_reviewer_resubmits_it() {
    let pipeline = Pipeline::new(Kafka::shared(), "mapped-avro", 1);
    let store = Store::sqlite();
    let field = |name: &str, kind: Value| json!({"name": name, "type": kind});
    let record =
        |name: &str, fields: &[Value]| json!({"type": "record", "name": name, "fields": fields});
    let text = |name| field(name, "string".into());
    let line = record("Line", &[text("title"), field("cents", "long".into())]);
    let order = record(
        "Order",
        &[
            field("number", "long".into()),
            field("kilos", json!(["null", "double"])),
            field(
                "customer",
                record("Customer", &[text("zip"), text("country")]),
            ),
            field("lines", json!({"type": "array", "items": line})),
        ],
    );
    let schema = record("OrderEvent", &[text("type"), field("data", order)]);
    let data = json!({
        "number": 77, "kilos": 1.25, "customer": {"zip": "8001", "country": "CH"},
        "lines": [{"title": "Zorblax 3000", "cents": 1250}],
    });
    let records =
        ["order.paid", "order.packed"].map(|kind| json!({"type": kind, "data": data}).to_string());
    let registry = Registry::shared().url();
    let request = json!({"schema": schema.to_string(), "records": records});
    pipeline.send(avro::serialised(&registry, &pipeline.input, request));
    let launch = avro::worker(&pipeline, &registry).args(&store.flags);
    let _worker = launch.args(["--mapping", &sample("orders.toml")]).start();

    resolve(&store, &under_review(&store, 1)[0], &["--code", "0=950300"]);
    let events = wait_for("the second event", || {
        Some(pipeline.events()).filter(|events| events.len() == 2)
    });
    let decided = |event: &Value| {
        json!([
            event["id"],
            event["weights"][0]["actual"],
            event["customs"]["total_value"],
            event["customs"]["items"][0]["hs_code"],
        ])
    };
    let events: Vec<_> = avro::deserialised(&pipeline.output, &events)
        .iter()
        .map(decided)
        .collect();
    assert_eq!(
        events,
        [
            json!(["77", 1.25, 12.5, null]),
            json!(["77", 1.25, 12.5, "950300"])
        ]
    );
    assert!(pipeline.dead_letters().is_empty());
}
