//! The commands that need no broker, as a user calls them.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use waybill_tests::{Outcome, Scratch, call, consignment, example, run, waybill};

/// A watch to a remote address with no house number, ordered from a disposable mailbox.
pub const RISKY: &str = r#"{"id": "risky", "from": {"country": "GB", "postcode": "M1 1AE"}, "currency": "GBP", "to": {"country": "GB", "postcode": "IV27", "lines": ["Shore Road"], "email": "x@mailinator.com"}, "parcels": [{"weight": {"value": 1, "unit": "kg"}}], "items": [{"description": "wristwatch", "unit_value": 300}]}"#;

fn enrich(flags: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    call(waybill().arg("enrich").args(flags), input)
}

#[test]
fn the_demo_shows_results_a_dead_letter_and_metrics() {
    let shown = run(waybill()
        .arg("demo")
        .env("WAYBILL_BROKERS", "127.0.0.1:1")
        .env("WAYBILL_MAX_PASSES", "1"));
    let expected = [
        "leeds-t-shirt: complete",
        "fedex_us: 40 lb by minimum weight",
        "0.1 in off parcels[0].size.length saves 44.29",
        "parcels[0].weight: missing field `unit`",
        "waybill_contributions_total{pass=\"2\",contributor=\"score_delivery_risk\",outcome=\"revised\"}",
    ];
    expected
        .iter()
        .for_each(|words| assert!(shown.contains(words), "{words} in {shown}"));
}

#[test]
fn enrich_keeps_the_order_and_exits_by_what_it_found() {
    let lines: Vec<_> = (1..=1000)
        .map(|n| {
            if n == 500 {
                "{\"id\": \"c-500\"".into()
            } else {
                consignment(&format!("c-{n}"))
            }
        })
        .collect();
    let outcome = enrich(&["--threads", "4"], lines.join("\n"));
    let events = outcome.lines();
    assert!(
        (1..=1000)
            .map(|n| json!(format!("c-{n}")))
            .eq(events.iter().map(|event| event["id"].clone()))
    );
    assert_eq!(
        (outcome.code, &events[499]["line"], &events[499]["reason"]),
        (1, &json!(500), &json!("undecodable"))
    );
    assert_eq!(
        (
            enrich(&[], &lines[0]).code,
            enrich(&[], "").code,
            enrich(&["missing.jsonl"], "").code
        ),
        (0, 0, 2)
    );
}

#[test]
fn enrich_reads_a_file_however_it_was_saved() {
    let records: Vec<Value> = ["a", "b"]
        .map(|id| serde_json::from_str(&consignment(id)).unwrap())
        .into();
    let plain = format!("{}\n{}\n", records[0], records[1]);
    let expected = enrich(&[], &plain).lines();
    let saved: [Vec<u8>; 5] = [
        format!("\u{feff}\r\n{}\r\n\r\n{}", records[0], records[1]).into(),
        json!(records).to_string().into(),
        format!("{:#}", json!(records)).into(),
        format!("{:#}\n{:#}\n", records[0], records[1]).into(),
        format!("\u{feff}{plain}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    ];
    saved
        .iter()
        .for_each(|file| assert_eq!(enrich(&[], file).lines(), expected));
    assert_eq!(expected.len(), 2);
}

#[test]
fn enrich_answers_each_line_before_the_input_ends() {
    let mut child = waybill()
        .arg("enrich")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for id in ["first", "second"] {
        writeln!(input, "{}", consignment(id)).unwrap();
        assert!(
            answers
                .next()
                .unwrap()
                .unwrap()
                .starts_with(&format!("{{\"id\":\"{id}\""))
        );
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_unsettled_board_fails_unless_partial_is_chosen() {
    let letter = &enrich(&["--max-passes", "2"], RISKY).lines()[0];
    assert_eq!(
        (&letter["reason"], &letter["board"]["passes"]),
        (&json!("unsettled"), &json!(2))
    );
    assert!(
        letter["board"]["changing"]
            .as_array()
            .unwrap()
            .contains(&json!("risk"))
    );
    let event = &enrich(&["--max-passes", "2", "--on-unsettled", "partial"], RISKY).lines()[0];
    assert_eq!(
        (&event["settled"], &event["issues"][0]["code"]),
        (&json!(false), &json!("unsettled"))
    );
    assert_ne!(event["status"], "complete");
}

#[test]
fn generate_makes_varied_valid_consignments_from_its_seed() {
    let generate = |seed| run(waybill().args(["generate", "3000", "--seed", seed]));
    let made = generate("5");
    assert!(made == generate("5") && made != generate("6"));
    let outcome = enrich(&[], made);
    let events = outcome.lines();
    let distinct = |pointer| {
        events
            .iter()
            .map(|event| event.pointer(pointer))
            .collect::<HashSet<_>>()
            .len()
    };
    assert_eq!((outcome.code, distinct("/id")), (0, 3000));
    assert!(
        distinct("/address") > 2900
            && distinct("/address/country") > 30
            && distinct("/consignment/items/0/description") > 2500
    );
    let declared = events
        .iter()
        .filter(|event| event["customs"]["declaration_required"] == true)
        .count();
    assert!((850..1150).contains(&declared), "{declared}");
}

#[test]
fn a_users_own_crate_adds_a_contributor() {
    let folder = Scratch::default();
    let lift = |settings: &str| {
        let config = folder.write(
            "waybill.toml",
            format!("[contributors.plan_lifting]\n{settings}"),
        );
        call(
            Command::new(example("own_contributor")).args(["enrich", "--config", &config]),
            consignment("c"),
        )
        .lines()[0]["facts"]
            .clone()
    };
    assert_eq!(lift(""), json!({"two_person_lift": false}));
    assert_eq!(lift("kilograms = 3"), json!({"two_person_lift": true}));
    assert_eq!(lift("enabled = false"), json!({}));
}

#[test]
fn check_draws_the_wiring_and_names_what_is_wrong_with_it() {
    let graph = run(waybill().args(["check", "--graph"]));
    assert!(
        graph.starts_with("flowchart LR\n")
            && graph.contains("[\"score_delivery_risk\"]")
            && graph.contains("([\"risk\"])")
    );
    let outcome = call(
        waybill().args(["check", "--disable", "normalise_address"]),
        "",
    );
    assert_eq!(outcome.code, 2);
    assert!(
        outcome
            .stderr
            .contains("needs the fact `address`, which nobody writes"),
        "{}",
        outcome.stderr
    );
}
