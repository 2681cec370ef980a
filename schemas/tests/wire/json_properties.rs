//! Properties of the JSON decoder.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use waybill_schemas::json::decode;
use waybill_schemas::{Decimal, Reason};

use crate::avro_schemas::flat;
use crate::consignments::{consignment, example, seeded};

/// Every number and boolean in quotes, and every null left out.
fn as_a_form_sends_it(json: Value) -> Value {
    match json {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, as_a_form_sends_it(value)))
            .collect(),
        Value::Array(entries) => entries.into_iter().map(as_a_form_sends_it).collect(),
        Value::String(_) => json,
        other => other.to_string().into(),
    }
}

#[test]
fn a_record_cut_at_any_byte_is_undecodable() {
    let text = example().to_string();
    for length in 0..text.len() {
        assert_eq!(
            decode(&text.as_bytes()[..length]).unwrap_err().reason,
            Reason::Undecodable,
            "{length}"
        );
    }
}

#[test]
fn an_odd_value_anywhere_is_read_or_refused_by_its_path() {
    let odd = [
        json!(null),
        json!(""),
        json!("x"),
        json!(-1),
        json!(1e300),
        json!(true),
        json!([]),
        json!([[null]]),
        json!({"a": 1}),
    ];
    for pointer in flat(&example()).into_keys() {
        let field = pointer
            .rsplit('/')
            .find(|part| part.parse::<u8>().is_err())
            .unwrap();
        for value in &odd {
            let mut json = example();
            *json.pointer_mut(&pointer).unwrap() = value.clone();
            if let Err(rejection) = decode(json.to_string().as_bytes()) {
                assert!(
                    rejection.reason == Reason::Invalid && rejection.message.contains(field),
                    "{pointer} = {value}: {rejection:?}"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn what_we_write_we_read(consignment in consignment()) {
        let json = serde_json::to_value(&consignment).unwrap();
        let in_our_order = [serde_json::to_string(&consignment).unwrap(), serde_json::to_string_pretty(&consignment).unwrap()];
        for text in in_our_order.into_iter().chain([json.to_string(), format!("\u{feff}{json:#}\r\n"), as_a_form_sends_it(json).to_string()]) {
            let decoded = decode(text.as_bytes()).unwrap();
            prop_assert_eq!((&decoded.consignment, decoded.issues), (&consignment, vec![]));
        }
    }
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn only_json_is_accepted_and_only_other_text_is_undecodable(is_in_our_order in any::<bool>(), changes in proptest::collection::vec((any::<Index>(), select(&b"{}[]\",:\\ u0e-.9n\xff\0"[..])), 1..4)) {
        let sorted = example().to_string().into_bytes();
        let mut bytes = match is_in_our_order {
            true => serde_json::to_vec(&decode(&sorted).unwrap().consignment).unwrap(),
            false => sorted,
        };
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        let is_json = str::from_utf8(&bytes).is_ok_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok());
        let undecodable = decode(&bytes).is_err_and(|rejection| rejection.reason == Reason::Undecodable);
        prop_assert_eq!(is_json, !undecodable);
    }

    #[test]
    fn no_spelling_of_a_number_or_a_date_panics(typed in proptest::collection::vec(select(&['0', '1', '9', ',', '.', ' ', '\u{a0}', '-', '+', 'e', '/', 'é', '\''][..]), 0..34)) {
        let typed: String = typed.into_iter().collect();
        if let Ok(number) = typed.parse::<Decimal>() {
            prop_assert_eq!(number.to_string().parse(), Ok(number));
        }
        if let Ok(date) = typed.parse::<waybill_schemas::Date>() {
            prop_assert_eq!(date.to_string().parse(), Ok(date));
        }
    }
}
