//! Avro in both directions, against Confluent's client and a real registry.

use serde_json::{Value, json};
use waybill_tests::{
    Kafka, Launch, Pipeline, Record, Registry, Scratch, confluent, consignment, run, waybill,
};

pub const CONSIGNMENT: &str = include_str!("../../schemas/consignment.avsc");
pub const ENRICHED: &str = include_str!("../../schemas/enriched.avsc");

/// A registry that has just started on a busy machine can be slow to answer.
pub const PATIENT: (&str, &str) = ("WAYBILL_SCHEMA_REGISTRY_TIMEOUT", "2m");

pub fn worker(pipeline: &Pipeline, url: &str) -> Launch {
    pipeline
        .worker()
        .args(["--format", "avro", "--schema-registry", url])
        .env(PATIENT.0, PATIENT.1)
}

/// Records as Confluent's serialiser makes them from the `schema` and the JSON `records` of `request`.
pub fn serialised(url: &str, topic: &str, mut request: Value) -> Vec<Record> {
    (request["url"], request["topic"]) = (url.into(), topic.into());
    let bytes = |list: &Value| serde_json::from_value::<Vec<u8>>(list.clone()).unwrap();
    let record = |sent: &Value| {
        let headers = sent["headers"].as_object().unwrap().iter();
        headers.fold(
            Record::new("key", bytes(&sent["value"])),
            |record, (name, value)| record.with_header(&**name, bytes(value)),
        )
    };
    confluent("serialise", request)
        .as_array()
        .unwrap()
        .iter()
        .map(record)
        .collect()
}

pub fn deserialised(topic: &str, records: &[Record]) -> Vec<Value> {
    let values: Vec<_> = records.iter().map(|record| &record.value).collect();
    let request = json!({"url": Registry::shared().url(), "topic": topic, "values": values});
    serde_json::from_value(confluent("deserialise", request)).unwrap()
}

fn generated(count: usize) -> Vec<String> {
    let lines = run(waybill().args(["generate", &count.to_string()]));
    let dated = |mut consignment: Value| {
        consignment["ship_date"] = "2027-01-02".into();
        consignment.to_string()
    };
    json_lines(&lines).into_iter().map(dated).collect()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// What both formats must agree on: numbers to Avro's nine places, and JSON held in strings opened.
fn comparable(json: &Value) -> Value {
    match json {
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, value)| *name != "source" || value.is_string())
            .map(|(name, value)| (name, comparable(value)))
            .collect(),
        Value::Array(entries) => entries.iter().map(comparable).collect(),
        Value::Number(number) => json!((number.as_f64().unwrap() * 1e6).round()),
        Value::String(text) => {
            serde_json::from_str(text).map_or(json.clone(), |inner| comparable(&inner))
        }
        _ => json.clone(),
    }
}

#[test]
fn confluents_client_gets_the_events_that_json_gives_in_both_framings() {
    let pipeline = Pipeline::new(Kafka::shared(), "avro-both-ways", 1);
    let proxy = Registry::shared().proxy();
    let inputs = generated(300);
    for (records, header) in inputs.chunks(150).zip([false, true]) {
        let records = serialised(
            &proxy.url,
            &pipeline.input,
            json!({"schema": CONSIGNMENT, "records": records, "header": header}),
        );
        assert_eq!(records[0].headers.len(), usize::from(header));
        pipeline.send(records);
    }
    let _worker = worker(&pipeline, &proxy.url).start();
    pipeline.wait_until_drained();
    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 300);

    let events = pipeline.events();
    assert!(
        events
            .iter()
            .flat_map(|event| &event.headers)
            .all(|(name, _)| name != b"__value_schema_id")
    );
    let folder = Scratch::default();
    let expected = json_lines(&run(
        waybill().args(["enrich", &folder.write("in.jsonl", inputs.join("\n"))])
    ));
    for (avro, json) in deserialised(&pipeline.output, &events)
        .iter()
        .zip(&expected)
    {
        assert_eq!(comparable(avro), comparable(json));
    }
}

#[test]
fn confluents_client_reads_what_generate_writes() {
    let pipeline = Pipeline::new(Kafka::shared(), "avro-generate", 1);
    let url = Registry::shared().url();
    let to_topic = [
        "--brokers",
        &pipeline.kafka.brokers(),
        "--topic",
        &pipeline.input,
        "--format",
        "avro",
        "--schema-registry",
        &url,
    ];
    run(waybill()
        .args(["generate", "100"])
        .args(to_topic)
        .envs([PATIENT]));
    let read = deserialised(&pipeline.input, &pipeline.kafka.read(&pipeline.input));
    assert_eq!(read, json_lines(&run(waybill().args(["generate", "100"]))));
}

/// A shop's own schema: fields in another order, some left out, one added, one renamed, and other types.
fn shop_schemas() -> [Value; 3] {
    let decimal = json!({"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2});
    let field = |name: &str, kind: Value| json!({"name": name, "type": kind});
    let record = |name: &str, fields: Vec<Value>| json!({"type": "record", "name": name, "namespace": "shop", "fields": fields});
    let weight = record(
        "Weight",
        vec![
            field(
                "unit",
                json!({"type": "enum", "name": "Unit", "symbols": ["lb", "kg"]}),
            ),
            field("value", decimal),
        ],
    );
    let parcel = record("Box", vec![field("weight", json!("shop.Weight"))]);
    let zip = json!({"name": "zip", "aliases": ["postcode"], "type": ["string", "null"]});
    let order = record(
        "Order",
        vec![
            field("channel", json!("string")),
            field("parcels", json!({"type": "array", "items": "shop.Box"})),
            field(
                "to",
                record("Place", vec![zip, field("country", json!("string"))]),
            ),
            field("from", json!("shop.Place")),
            field("id", json!("long")),
        ],
    );
    [weight, parcel, order]
}

#[test]
fn a_changed_schema_with_references_gives_the_values_that_the_writer_meant() {
    let pipeline = Pipeline::new(Kafka::shared(), "avro-evolved", 1);
    let url = Registry::shared().url();
    let [weight, parcel, order] = shop_schemas().map(|schema| schema.to_string());
    confluent(
        "register",
        json!({"url": url, "subject": "shop.Weight", "schema": weight}),
    );
    confluent(
        "register",
        json!({"url": url, "subject": "shop.Box", "schema": parcel, "references": ["shop.Weight"]}),
    );
    let sent = json!({"id": 7, "channel": "web", "from": {"country": "US", "zip": null}, "to": {"country": "US", "zip": "19475"}, "parcels": [{"weight": {"value": 3.25, "unit": "kg"}}]});
    pipeline.send(serialised(
        &url,
        &pipeline.input,
        json!({"schema": order, "references": ["shop.Box"], "records": [sent.to_string()]}),
    ));
    let _worker = worker(&pipeline, &url).start();
    pipeline.wait_until_drained();

    let read = &deserialised(&pipeline.output, &pipeline.events())[0]["consignment"];
    let found = json!([
        read["id"],
        read["to"]["postcode"],
        read["parcels"][0]["weight"],
        read["contents"]
    ]);
    assert_eq!(
        found,
        json!(["7", "19475", {"value": 3.25, "unit": "kg"}, "merchandise"])
    );
}

#[test]
fn a_mapping_reads_avro_of_any_shape() {
    let pipeline = Pipeline::new(Kafka::shared(), "avro-mapped", 1);
    let url = Registry::shared().url();
    let folder = Scratch::default();
    let schema = json!({"type": "record", "name": "Packed", "fields": [
        {"name": "number", "type": "long"},
        {"name": "zip", "type": ["null", "string"]},
        {"name": "value", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 3}},
    ]});
    let mapping = r#"[consignment]
        id = "number"
        from = { country = "'US'" }
        to = { country = "'US'", postcode = "zip" }
        parcels = { weight = { value = "value", unit = "kg" } }"#;
    pipeline.send(serialised(&url, &pipeline.input, json!({"schema": schema.to_string(), "records": [r#"{"number": 7, "zip": "19475", "value": 1.125}"#]})));
    let _worker = worker(&pipeline, &url)
        .args(["--mapping", &folder.write("packed.toml", mapping)])
        .start();
    pipeline.wait_until_drained();
    let event = &deserialised(&pipeline.output, &pipeline.events())[0];
    assert_eq!(
        json!([
            event["id"],
            event["address"]["region"],
            event["weights"][0]["actual"]
        ]),
        json!(["7", "PA", 1.125])
    );
}

#[test]
fn damaged_datums_are_dead_letters_and_cost_no_memory() {
    let pipeline = Pipeline::new(Kafka::shared(), "avro-damaged", 1);
    let url = Registry::shared().url();
    let good = serialised(
        &url,
        &pipeline.input,
        json!({"schema": CONSIGNMENT, "records": [consignment("c-1")]}),
    )
    .remove(0);
    let mut worker = worker(&pipeline, &url).start();
    pipeline.send([good.clone()]);
    pipeline.wait_until_drained();
    let before = worker.memory();
    let value = good.value.clone().unwrap();

    // An id of one letter, two nulls, then 2^40 services.
    let boastful = [
        &value[..5],
        &[2, b'a', 0, 0, 0x80, 0x80, 0x80, 0x80, 0x80, 0x40],
    ]
    .concat();
    let mut damaged: Vec<_> = (0..value.len())
        .map(|length| value[..length].to_vec())
        .collect();
    damaged.extend(
        [[&value[..], b"!"].concat(), consignment("c-2").into()]
            .into_iter()
            .chain(vec![boastful; 100]),
    );
    pipeline.send(
        damaged
            .iter()
            .map(|value| Record::new("key", value.clone()))
            .chain([good]),
    );
    pipeline.wait_until_drained();

    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 2);
    for (letter, sent) in pipeline.dead_letters().into_iter().zip(damaged) {
        assert_eq!(
            (letter.header("waybill.reason"), &letter.value),
            (Some("undecodable"), &Some(sent))
        );
    }
    assert!(
        worker.memory() < before + 50,
        "{before} MiB grew to {}",
        worker.memory()
    );
    worker.assert_running();
}

#[test]
fn enrich_explain_and_diff_read_a_container_file() {
    let folder = Scratch::default();
    let mut inputs = generated(300);
    inputs[4] = consignment("weightless").replace("3.2", "0");
    let avro = folder.write("in.avro", "");
    let json = folder.write("in.jsonl", inputs.join("\n"));
    confluent(
        "write_file",
        json!({"path": avro, "schema": CONSIGNMENT, "records": inputs}),
    );
    let enrich = |file: &str| waybill().args(["enrich", file]).output().unwrap();
    let from_avro = enrich(&avro);
    let from_json = enrich(&json);
    assert_eq!(
        (from_avro.status.code(), from_json.status.code()),
        (Some(1), Some(1))
    );
    let lines = |stdout: &[u8]| json_lines(str::from_utf8(stdout).unwrap());
    assert_eq!(lines(&from_avro.stdout), lines(&from_json.stdout));
    assert_eq!(
        run(waybill().args(["explain", &avro])),
        run(waybill().args(["explain", &json]))
    );

    let after = folder.write("after.toml", "disable = ['decide_signature']");
    let diff = |file: &str| {
        waybill()
            .args(["diff", "--json", "--after", &after, file])
            .output()
            .unwrap()
            .stdout
    };
    assert!(
        diff(&avro) == diff(&json) && String::from_utf8_lossy(&diff(&avro)).contains("signature")
    );

    let whole = std::fs::read(&avro).unwrap();
    let cut = enrich(&folder.write("cut.avro", &whole[..whole.len() - 20]));
    let kept = lines(&cut.stdout).len();
    let complaint = String::from_utf8_lossy(&cut.stderr);
    assert!(cut.status.code() == Some(2) && kept > 250, "{kept}");
    assert!(
        complaint.contains(&format!("after record {kept}: the Avro file is cut short")),
        "{complaint}"
    );
}
