//! What the first release wrote, every later one reads. Nothing in `first-release/` ever changes.
//!
//! Each `.avro` file holds the records of its `.jsonl`, written by fastavro with its `.avsc`.

use apache_avro::Schema;
use apache_avro::schema_compatibility::{Compatibility, SchemaCompatibility};
use serde_json::Value;
use waybill_schemas::avro::{CONSIGNMENT, Container, ENRICHED};

use crate::avro_schemas::to_json;
use crate::consignments::meant;

fn lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn the_schemas_are_compatible_in_both_directions() {
    let pairs = [
        (include_str!("first-release/consignment.avsc"), CONSIGNMENT),
        (include_str!("first-release/enriched.avsc"), ENRICHED),
    ];
    for (first, now) in pairs {
        let [first, now] = [first, now].map(|schema| Schema::parse_str(schema).unwrap());
        assert_eq!(
            SchemaCompatibility::mutual_read(&first, &now).unwrap(),
            Compatibility::Full
        );
    }
}

#[test]
fn its_consignments_are_read() {
    let expected: Vec<_> = lines(include_str!("first-release/consignment.jsonl"))
        .map(|json| meant(&json))
        .collect();
    assert_eq!(
        crate::avro_files::read(include_bytes!("first-release/consignment.avro")).unwrap(),
        expected
    );
}

#[test]
fn its_events_are_read() {
    let mut file = Container::open(&include_bytes!("first-release/enriched.avro")[..]).unwrap();
    let reader = file.reader().clone();
    for expected in lines(include_str!("first-release/enriched.jsonl")) {
        assert_eq!(
            to_json(&reader, file.next_datum().unwrap().unwrap()),
            expected
        );
    }
    assert_eq!(file.next_datum().unwrap(), None);
}
