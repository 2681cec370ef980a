//! Holds the two `.avsc` files to the Rust types.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use apache_avro::Schema;
use apache_avro::schema::ResolvedSchema;
use proptest::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use waybill_builtin::facts::Fields;
use waybill_schemas::avro::{CONSIGNMENT, ENRICHED, Reader, encode};
use waybill_schemas::*;

use crate::consignments::{consignment, seeded};
use crate::described::sample_decisions;
use crate::oracle;

pub const SAMPLE: &str = include_str!("samples/enriched.json");

fn parsed(schema: &str) -> Schema {
    Schema::parse_str(schema).unwrap()
}

pub fn to_json(reader: &Reader, datum: &[u8]) -> Value {
    let mut json = Vec::new();
    reader.to_json(datum, &mut json).unwrap();
    serde_json::from_slice(&json).unwrap()
}

/// The part of the sample at this pointer, as its Rust type.
fn part<T: DeserializeOwned>(pointer: &str) -> &'static T {
    let sample: Value = serde_json::from_str(SAMPLE).unwrap();
    let part = serde_json::from_value(sample.pointer(pointer).unwrap().clone());
    Box::leak(part.unwrap_or_else(|error| panic!("samples/enriched.json, {pointer}: {error}")))
}

type Event = Enriched<
    'static,
    Fields<'static>,
    &'static BTreeMap<String, Json<Value>>,
    Vec<TrailEntry<'static, Value>>,
>;

pub fn full_event() -> Event {
    let address = Some(part("/address"));
    let location = Some(part("/location"));
    let border = Border {
        declaration_required: Some(true),
        item_data_required: true,
        regime: "export".into(),
        from_territory: "GB".into(),
        to_territory: "US".into(),
        assumed: false,
    };
    let entry = TrailEntry {
        pass: 1,
        contributor: "score_delivery_risk",
        fact: "risk",
        key: Some("to".into()),
        confidence: 60,
        outcome: "revised",
        value: Some(Json(json!({"score": 40}))),
    };
    Enriched {
        id: "c-1001",
        status: Status::Partial,
        settled: true,
        supersedes: Some(part("/supersedes")),
        issues: vec![part("/issues/0")],
        ship_date: *part("/ship_date"),
        address,
        location,
        origin: Origin { address, location },
        customs: Some(Customs::new(
            Box::leak(border.into()),
            Some(part("/customs")),
            vec![part("/customs/items/0")],
        )),
        decisions: sample_decisions(),
        facts: part("/facts"),
        effects: vec![part("/effects/0")],
        passes: 3,
        trail: vec![entry],
        source: Some(part("/source")),
        versions: part("/versions"),
        consignment: Some(part("/consignment")),
    }
}

/// Every path in a JSON value, with the value at its end.
fn leaves(json: &Value, path: String, into: &mut BTreeMap<String, Value>) {
    match json {
        Value::Object(fields) if !fields.is_empty() => fields
            .iter()
            .for_each(|(name, inner)| leaves(inner, format!("{path}/{name}"), into)),
        Value::Array(entries) if !entries.is_empty() => (0..)
            .zip(entries)
            .for_each(|(n, inner)| leaves(inner, format!("{path}/{n}"), into)),
        _ => drop(into.insert(path, json.clone())),
    }
}

pub fn flat(json: &Value) -> BTreeMap<String, Value> {
    let mut all = BTreeMap::new();
    leaves(json, String::new(), &mut all);
    all
}

#[test]
fn enriched_avsc_has_the_names_order_and_types_of_the_event() {
    let event = full_event();
    let mut datum = Vec::new();
    let json = serde_json::to_value(&event).unwrap();
    for (path, value) in flat(&json) {
        assert!(
            ![json!(null), json!([]), json!({})].contains(&value),
            "give {path} a value in samples/enriched.json"
        );
    }
    encode(&event, &mut datum).unwrap();
    let schema = parsed(ENRICHED);
    assert_eq!(oracle::read(&schema, &datum), oracle::value(&schema, &json));
    assert_eq!(to_json(&Reader::new(ENRICHED, &[]).unwrap(), &datum), json);
}

#[test]
fn an_event_carries_the_input_schema_itself() {
    let event = parsed(ENRICHED);
    let input = parsed(CONSIGNMENT);
    let event = ResolvedSchema::new(&event).unwrap();
    let input = ResolvedSchema::new(&input).unwrap();
    let fields = |schema: &Schema| match schema {
        Schema::Record(record) => record
            .fields
            .iter()
            .map(|field| (field.name.clone(), field.doc.clone(), field.default.clone()))
            .collect(),
        _ => Vec::new(),
    };
    for (name, record) in input.get_names() {
        assert_eq!(fields(event.get_names()[name]), fields(record), "{name}");
    }
}

#[test]
fn every_field_is_documented_and_every_optional_one_has_a_default() {
    for schema in [parsed(CONSIGNMENT), parsed(ENRICHED)] {
        for (name, named) in ResolvedSchema::new(&schema).unwrap().get_names() {
            let Schema::Record(record) = named else {
                panic!("{name} would break readers as it grows")
            };
            for field in &record.fields {
                assert!(field.doc.is_some(), "{name}.{} has no doc", field.name);
                assert!(
                    !field.is_nullable() || field.default.is_some(),
                    "{name}.{} has no default",
                    field.name
                );
            }
        }
    }
}

#[test]
fn the_defaults_of_consignment_avsc_are_those_of_json() {
    let least = json!({"id": "q", "from": {"country": "GB"}, "to": {"country": "FR"}, "parcels": [{"weight": {"value": 1, "unit": "kg"}}], "items": [{}], "signals": {}, "billing": {}});
    let datum = oracle::write(&parsed(CONSIGNMENT), &least);
    assert_eq!(
        Reader::new(CONSIGNMENT, &[])
            .unwrap()
            .consignment(&datum)
            .unwrap(),
        crate::consignments::meant(&least)
    );
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn consignments_are_written_and_read_as_apache_avro_does(consignment in consignment()) {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| parsed(CONSIGNMENT));
        static READER: LazyLock<Reader> = LazyLock::new(|| Reader::new(CONSIGNMENT, &[]).unwrap());
        let json = serde_json::to_value(&consignment).unwrap();
let mut ours = Vec::new();
        encode(&consignment, &mut ours).unwrap();
        prop_assert_eq!(oracle::read(&SCHEMA, &ours), oracle::value(&SCHEMA, &json));

        let theirs = oracle::write(&SCHEMA, &json);
        prop_assert_eq!(READER.consignment(&theirs).unwrap(), consignment);
        prop_assert_eq!(to_json(&READER, &theirs), json);
    }
}
