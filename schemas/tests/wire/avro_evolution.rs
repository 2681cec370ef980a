//! A writer changes its schema: the consignment is the one that it meant, or a dead letter.

use apache_avro::Schema;
use serde_json::{Value, json};
use waybill_schemas::avro::{CONSIGNMENT, Reader};
use waybill_schemas::{Consignment, Reason, Rejection};

use crate::avro_schemas::to_json;
use crate::consignments::{example, meant};
use crate::oracle;

/// A sender whose schema starts as ours.
pub struct Writer(pub Value);

impl Writer {
    pub fn new() -> Self {
        Self(serde_json::from_str(CONSIGNMENT).unwrap())
    }

    fn fields(&mut self, record: &str) -> &mut Vec<Value> {
        fn find<'a>(json: &'a mut Value, record: &str) -> Option<&'a mut Vec<Value>> {
            if json["name"] == record && json.get("fields").is_some() {
                return json["fields"].as_array_mut();
            }
            match json {
                Value::Array(entries) => entries.iter_mut().find_map(|inner| find(inner, record)),
                Value::Object(members) => {
                    members.values_mut().find_map(|inner| find(inner, record))
                }
                _ => None,
            }
        }
        find(&mut self.0, record).unwrap()
    }

    /// Replaces the field at `Record.field`, or adds it first.
    pub fn with(mut self, path: &str, field: Value) -> Self {
        let (record, name) = path.split_once('.').unwrap();
        let fields = self.fields(record);
        match fields.iter().position(|field| field["name"] == name) {
            Some(at) => fields[at] = field,
            None => fields.insert(0, field),
        }
        self
    }

    pub fn typed(self, path: &str, kind: Value) -> Self {
        self.with(
            path,
            json!({"name": path.split_once('.').unwrap().1, "type": kind}),
        )
    }

    fn without(mut self, record: &str, name: &str) -> Self {
        self.fields(record).retain(|field| field["name"] != name);
        self
    }

    pub fn reader(&self) -> Reader {
        Reader::new(&self.0.to_string(), &[]).unwrap()
    }

    pub fn write(&self, json: &Value) -> Vec<u8> {
        oracle::write(&Schema::parse(self.0.clone()).unwrap(), json)
    }

    fn send(&self, json: &Value) -> Result<Consignment, Rejection> {
        self.reader().consignment(&self.write(json))
    }

    #[track_caller]
    fn is_refused(&self, json: &Value, message: &str) {
        assert_eq!(
            self.send(json),
            Err(Rejection::new(Reason::Invalid, message))
        );
    }
}

/// The example, with one value put in.
fn but(pointer: &str, value: Value) -> Value {
    let (mut json, (parent, name)) = (example(), pointer.rsplit_once('/').unwrap());
    json.pointer_mut(parent).unwrap()[name] = value;
    json
}

fn decimal(scale: u32) -> Value {
    json!({"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": scale})
}

#[test]
fn added_fields_are_passed_over() {
    let tree = json!({"type": "record", "name": "Tree", "fields": [{"name": "kids", "type": {"type": "map", "values": "Tree"}}, {"name": "at", "type": "double"}]});
    let sent = but(
        "/tree",
        json!({"kids": {"a": {"kids": {}, "at": 1.5}}, "at": 2.5}),
    );
    let writer = Writer::new()
        .typed("Consignment.tree", tree)
        .typed("Party.door", json!(["null", "long"]));
    assert_eq!(writer.send(&sent).unwrap(), meant(&example()));
}

#[test]
fn removed_fields_take_their_defaults() {
    let writer = Writer::new()
        .without("Consignment", "contents")
        .without("Consignment", "services")
        .without("Party", "city");
    let mut expected = meant(&example());
    (expected.contents, expected.services, expected.to.city) = Default::default();
    assert_eq!(writer.send(&example()).unwrap(), expected);
}

#[test]
fn a_unit_is_never_guessed() {
    Writer::new().without("Mass", "unit").is_refused(
        &example(),
        "parcels[0].weight: the writer's schema has no field `unit`",
    );
    Writer::new().is_refused(
        &but("/parcels/0/weight/unit", json!(" ")),
        "parcels[0].weight.unit: missing or blank",
    );
    Writer::new()
        .typed("Mass.unit", json!(["null", "string"]))
        .is_refused(
            &but("/parcels/0/weight/unit", json!(null)),
            "parcels[0].weight.unit: the writer gives null where text is needed",
        );
}

#[test]
fn a_schema_that_cannot_be_read_is_known_before_any_datum() {
    assert_eq!(Writer::new().reader().check(), Ok(()));
    let unreadable = Writer::new()
        .typed("Item.quantity", json!(["null", "bytes"]))
        .reader()
        .check();
    assert!(
        unreadable
            .unwrap_err()
            .message
            .starts_with("items[0].quantity: the writer gives plain bytes")
    );
}

#[test]
fn fields_and_branches_may_come_in_any_order() {
    let mut writer = Writer::new().typed("Party.city", json!(["string", "null"]));
    for record in ["Party", "Parcel", "Size", "Item"] {
        writer.fields(record).reverse();
    }
    writer.fields("Consignment").rotate_left(4);
    assert_eq!(writer.send(&example()).unwrap(), meant(&example()));
}

#[test]
fn a_renamed_field_is_found_by_its_alias() {
    let writer = Writer::new().with(
        "Consignment.account",
        json!({"name": "shipper", "aliases": ["account"], "type": "string"}),
    );
    assert_eq!(
        writer.send(&but("/shipper", json!("acme"))).unwrap(),
        meant(&example())
    );
}

#[test]
fn a_field_of_our_own_name_beats_an_alias() {
    let datum = Writer::new()
        .typed("Consignment.old", json!("string"))
        .write(&but("/old", json!("other")));
    let aliased = json!({"name": "old", "aliases": ["account"], "type": "string"});
    let reader = Writer::new().with("Consignment.old", aliased).reader();
    assert_eq!(reader.consignment(&datum).unwrap(), meant(&example()));
}

#[test]
fn a_mistyped_field_is_an_issue() {
    let reader = Writer::new()
        .with(
            "Consignment.ship_date",
            json!({"name": "shipDate", "type": "string"}),
        )
        .reader();
    let [issue] = reader.issues() else {
        panic!("{:?}", reader.issues())
    };
    assert_eq!(
        (&*issue.code, issue.path.as_deref()),
        ("unknown_field", Some("shipDate"))
    );
}

#[test]
fn a_number_of_any_type_or_scale_is_the_number_meant() {
    let fixed = json!({"type": "fixed", "name": "Units", "size": 6, "logicalType": "decimal", "precision": 12, "scale": 3});
    for kind in [
        decimal(1),
        decimal(2),
        decimal(18),
        decimal(36),
        fixed,
        json!("float"),
        json!("double"),
        json!("string"),
        json!(["null", "double"]),
    ] {
        assert_eq!(
            Writer::new()
                .typed("Mass.value", kind.clone())
                .send(&example())
                .unwrap(),
            meant(&example()),
            "{kind}"
        );
    }
    for kind in [decimal(0), json!("int"), json!("long"), json!("double")] {
        let writer = Writer::new()
            .typed("Size.length", kind.clone())
            .typed("Parcel.count", kind.clone());
        assert_eq!(
            writer.send(&example()).unwrap(),
            meant(&example()),
            "{kind}"
        );
    }
}

#[test]
fn a_number_that_cannot_be_known_is_refused() {
    let weighing = |value| but("/parcels/0/weight/value", value);
    Writer::new()
        .typed("Mass.value", json!("bytes"))
        .is_refused(
            &weighing(json!("1")),
            "parcels[0].weight.value: the writer gives plain bytes where a number is needed",
        );
    Writer::new()
        .typed("Mass.value", json!("double"))
        .is_refused(
            &weighing(json!("NaN")),
            "parcels[0].weight.value: \"NaN\" is not a number",
        );
    Writer::new().is_refused(
        &weighing(json!(-3.2)),
        "parcels[0].weight.value: must be more than zero, not -3.2",
    );
}

#[test]
fn other_types_are_read_where_their_meaning_is_plain() {
    let units = json!({"type": "enum", "name": "Unit", "symbols": ["LB", "KG"]});
    let cases = [
        (
            "Mass.unit",
            units,
            but("/parcels/0/weight/unit", json!("KG")),
        ),
        ("Party.country", json!("bytes"), example()),
        (
            "Party.lines",
            json!(["null", {"type": "array", "items": ["null", "string"]}]),
            but("/to/lines", json!(["135 north main street", null, "apt 2"])),
        ),
        ("Consignment.ship_date", json!("string"), example()),
        (
            "Consignment.ship_date",
            json!({"type": "long", "logicalType": "timestamp-millis"}),
            but("/ship_date", json!(1_798_934_399_999i64)),
        ),
        (
            "Consignment.metadata",
            json!({"type": "map", "values": "long"}),
            but("/metadata/order", json!(77)),
        ),
    ];
    for (path, kind, sent) in cases {
        assert_eq!(
            Writer::new().typed(path, kind).send(&sent).unwrap(),
            meant(&example()),
            "{path}"
        );
    }
    let id = "123e4567-e89b-12d3-a456-426614174000";
    let writer = Writer::new().typed(
        "Consignment.id",
        json!({"type": "fixed", "name": "Id", "size": 16, "logicalType": "uuid"}),
    );
    assert_eq!(writer.send(&but("/id", json!(id))).unwrap().id, id);
}

#[test]
fn records_in_a_union_are_told_apart_by_name() {
    let mut cancelled = Writer::new().0;
    (cancelled["name"], cancelled["namespace"]) = (json!("Cancelled"), json!("shop"));
    let writer = Writer(json!([cancelled, Writer::new().0]));
    writer.is_refused(
        &but("/$branch", json!(0)),
        "the writer gives the record `Cancelled` where `Consignment` is needed",
    );
    assert_eq!(
        writer.send(&but("/$branch", json!(1))).unwrap(),
        meant(&example())
    );
    assert_eq!(
        Writer(cancelled).send(&example()).unwrap(),
        meant(&example())
    );
}

#[test]
fn references_define_named_types() {
    let mut writer = Writer::new();
    let datum = writer.write(&example());
    let mut party = std::mem::replace(
        &mut writer.fields("Consignment")[4]["type"],
        json!("waybill.Party"),
    );
    party["namespace"] = json!("waybill");
    let reader = Reader::new(&writer.0.to_string(), &[party.to_string()]).unwrap();
    assert_eq!(reader.consignment(&datum).unwrap(), meant(&example()));
    assert!(
        Reader::new(&writer.0.to_string(), &[])
            .unwrap_err()
            .to_string()
            .contains("Party")
    );
}

#[test]
fn a_default_that_only_registries_accept_does_no_harm() {
    let writer = Writer::new().with(
        "Consignment.id",
        json!({"name": "id", "type": "string", "default": null}),
    );
    assert_eq!(
        writer
            .reader()
            .consignment(&Writer::new().write(&example()))
            .unwrap(),
        meant(&example())
    );
}

#[test]
fn any_datum_becomes_json_with_exact_decimals() {
    let field = |name, kind| json!({"name": name, "type": kind});
    let writer = Writer(json!({"type": "record", "name": "Order", "fields": [
        field("total", decimal(4)),
        field("grams", json!("float")),
        field("at", json!({"type": "long", "logicalType": "timestamp-millis"})),
        field("tags", json!({"type": "array", "items": ["null", "string"]})),
    ]}));
    let datum = writer.write(&json!({"total": "12345678901234567.8901", "grams": 0.1, "at": 1_500, "tags": [null, "a\n\"b"]}));
    let mut text = Vec::new();
    writer.reader().to_json(&datum, &mut text).unwrap();
    assert_eq!(
        str::from_utf8(&text).unwrap(),
        r#"{"total":12345678901234567.8901,"grams":0.1,"at":"1970-01-01T00:00:01.5Z","tags":[null,"a\n\"b"]}"#
    );
    assert_eq!(to_json(&Writer(json!("long")).reader(), &[3]), json!(-2));
}
