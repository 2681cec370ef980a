//! Datums that are cut, padded, garbled or boastful are refused, and cost little.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;
use waybill_schemas::Reason;
use waybill_schemas::avro::{Reader, SchemaId};

use crate::avro_evolution::Writer;
use crate::consignments::{example, seeded};

static READER: LazyLock<Reader> = LazyLock::new(|| Writer::new().reader());
static DATUM: LazyLock<Vec<u8>> = LazyLock::new(|| Writer::new().write(&example()));

/// 2^62 - 1 as a count or a length.
const HUGE: [u8; 9] = [0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];

#[track_caller]
fn is_refused(reader: &Reader, datum: &[u8], cause: &str) {
    let mut json = Vec::new();
    for rejection in [
        reader.consignment(datum).unwrap_err(),
        reader.to_json(datum, &mut json).unwrap_err(),
    ] {
        assert!(rejection.message.contains(cause), "{rejection}");
    }
    assert!(json.is_empty() && json.capacity() < 1 << 20);
}

#[test]
fn a_datum_cut_at_any_byte_is_undecodable() {
    for length in 0..DATUM.len() {
        is_refused(&READER, &DATUM[..length], "ends too soon");
        assert_eq!(
            READER.consignment(&DATUM[..length]).unwrap_err().reason,
            Reason::Undecodable
        );
    }
}

#[test]
fn bytes_left_over_are_refused() {
    is_refused(
        &READER,
        &[&DATUM[..], &[0, 0]].concat(),
        "2 bytes are left over",
    );
}

#[test]
fn a_huge_claim_is_refused_before_anything_is_allocated() {
    is_refused(&READER, &HUGE, "id: it ends too soon");
    is_refused(
        &READER,
        &[&[2, b'a', 0, 0], &HUGE[..]].concat(),
        "services: it claims more values",
    );
    let nulls = Writer::new().typed(
        "Consignment.extra",
        json!({"type": "array", "items": "null"}),
    );
    is_refused(&nulls.reader(), &HUGE, "claims more values");
}

#[test]
fn empty_records_cannot_multiply_the_work() {
    let mut nest = json!({"type": "record", "name": "R0", "fields": []});
    for depth in 1..16 {
        let again =
            (0..20).map(|n| json!({"name": format!("f{n}"), "type": format!("R{}", depth - 1)}));
        let fields: Vec<_> = [json!({"name": "first", "type": nest})]
            .into_iter()
            .chain(again)
            .collect();
        nest = json!({"type": "record", "name": format!("R{depth}"), "fields": fields});
    }
    is_refused(
        &Writer::new().typed("Consignment.extra", nest).reader(),
        &DATUM,
        "claims more values",
    );
}

#[test]
fn deep_recursion_is_refused() {
    let list = json!({"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]});
    is_refused(
        &Writer::new().typed("Consignment.extra", list).reader(),
        &[2; 1_000_000],
        "deeper than the limit of 64",
    );
}

#[test]
fn blocks_may_state_their_size() {
    let reader = Writer(json!({"type": "array", "items": "int"})).reader();
    assert_eq!(
        crate::avro_schemas::to_json(&reader, &[3, 4, 2, 4, 2, 6, 0]),
        json!([1, 2, 3])
    );
}

#[test]
fn the_header_names_the_schema_before_the_value_does() {
    let value = [0, 0, 0, 1, 2, 9];
    let guid = [&[1], &[7; 16][..]].concat();
    assert_eq!(
        SchemaId::split(&value, None),
        Ok((SchemaId::Number(258), &value[5..]))
    );
    assert_eq!(
        SchemaId::split(&value, Some(&guid)),
        Ok((SchemaId::Guid([7; 16]), &value[..]))
    );
    for (value, header, cause) in [
        (&b""[..], None, "empty"),
        (b"{}", None, "--format json"),
        (&[0, 0], None, "no schema id"),
        (&value, Some(&guid[..9]), "__value_schema_id"),
    ] {
        assert!(
            SchemaId::split(value, header)
                .unwrap_err()
                .message
                .contains(cause),
            "{cause}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn a_garbled_datum_is_refused_or_read_alike_by_both_readers(changes in proptest::collection::vec(any::<(Index, u8)>(), 1..4)) {
        let mut datum = DATUM.clone();
let mut json = Vec::new();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut datum) = byte);
        let written = READER.to_json(&datum, &mut json);
        if let Ok(consignment) = READER.consignment(&datum) {
            prop_assert_eq!(written, Ok(()));
            prop_assert_eq!(waybill_schemas::json::decode(&json).unwrap().consignment, consignment);
        }
    }
}
