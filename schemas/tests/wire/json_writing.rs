//! The JSON writer gives the bytes that serde_json does.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde::Serialize;
use serde_json::value::RawValue;
use waybill_schemas::{Ready, avro, json};

use crate::consignments::{consignment, seeded};

#[derive(Debug, Serialize)]
enum Shape {
    Bare,
    One(Option<char>),
    Pair(f32, f64),
    Named {
        #[serde(rename = "a \"quoted\" name")]
        text: String,
        a_name_that_is_too_long_to_be_written_in_one_piece: (),
    },
    Keyed(BTreeMap<i64, Vec<u128>>, BTreeMap<bool, [u8; 0]>),
}

fn written(value: &impl Serialize) -> String {
    let mut out = Vec::new();
    json::write(value, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_consignment_is_written_as_serde_json_writes_it(consignment in consignment()) {
        prop_assert_eq!(written(&consignment), serde_json::to_string(&consignment).unwrap());
    }

    #[test]
    fn so_is_any_shape_of_fact(letters in any::<Vec<char>>(), short in any::<u32>(), long in any::<u64>(), keyed in any::<BTreeMap<i64, Vec<u128>>>()) {
        let text: String = letters.iter().collect();
        let raw = RawValue::from_string(format!("[{long}, 1.50]")).unwrap();
        let shapes = [
            Shape::Bare,
            Shape::One(letters.first().copied()),
            Shape::Pair(f32::from_bits(short), f64::from_bits(long)),
            Shape::Pair(f32::NAN, f64::INFINITY),
            Shape::Named { text, a_name_that_is_too_long_to_be_written_in_one_piece: () },
            Shape::Keyed(keyed, [(true, [])].into()),
        ];
        let value = (shapes, raw);
        prop_assert_eq!(written(&value), serde_json::to_string(&value).unwrap());
    }

    #[test]
    fn a_ready_piece_stands_for_its_value(consignment in consignment()) {
        let piece = written(&consignment);
        prop_assert_eq!(written(&vec![Ready(piece.as_bytes())]), written(&vec![&consignment]));
        let [mut piece, mut copied, mut encoded] = [const { Vec::new() }; 3];
        avro::encode(&consignment, &mut piece).unwrap();
        avro::encode(&vec![Ready(&piece)], &mut copied).unwrap();
        avro::encode(&vec![&consignment], &mut encoded).unwrap();
        prop_assert_eq!(copied, encoded);
    }
}

#[test]
fn a_key_that_is_a_list_is_refused() {
    let map = BTreeMap::from([([1], 2)]);
    let refusal = json::write(&map, &mut Vec::new()).unwrap_err();
    assert_eq!(refusal.to_string(), "key must be a string");
}
