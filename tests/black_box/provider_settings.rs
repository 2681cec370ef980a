//! What the two providers send, claim and refuse, through `enrich`.

use std::process::Output;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};
use waybill_tests::{PLACE, Port, Provider, Response, Scratch, consignment, waybill};

use crate::avro::json_lines;
use crate::providers::{is_geocoded, went_without};

fn call(command: &str, settings: &str, inputs: &[String]) -> Output {
    let folder = Scratch::default();
    let config = folder.write("waybill.toml", settings);
    let input = folder.write("in.jsonl", inputs.join("\n"));
    waybill()
        .args([command, "--config", &config, &input])
        .env("TOKEN", "s3cret")
        .output()
        .unwrap()
}

#[track_caller]
fn enrich(settings: &str, inputs: &[String]) -> Vec<Value> {
    let output = call("enrich", settings, inputs);
    assert_ne!(
        output.status.code(),
        Some(2),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    json_lines(str::from_utf8(&output.stdout).unwrap())
}

fn nominatim(url: &str, more: &str) -> String {
    format!("[contributors.nominatim]\nurl = '{url}'\ntimeout = '1m'\n{more}")
}

fn credit(provider: &Provider, more: &str) -> String {
    format!(
        "[contributors.check_credit]\nurl = '{}/credit'\ntimeout = '1m'\nreads = ['consignment.id']\n{more}",
        provider.url()
    )
}

fn consignments(ids: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    ids.into_iter()
        .map(|id| consignment(&id.to_string()))
        .collect()
}

#[test]
fn nominatim_moves_the_location_and_keeps_what_else_is_known_of_it() {
    let provider = Provider::start(|_| Response::ok(PLACE));
    let settings = nominatim(&format!("{}/geo/?key=k1", provider.url()), "");
    let inputs = [consignment("c-1").replace("main street", "main street apt 2")];
    let built_in = &enrich("", &inputs)[0];
    let improved = &enrich(&settings, &inputs)[0];
    let mut expected = built_in["location"].clone();
    assert!(expected["rural"].is_boolean());
    (expected["lat"], expected["lon"], expected["precision"]) =
        (json!(40.180123), json!(-75.547456), json!("address"));
    assert_eq!(
        (&improved["location"], &improved["origin"]),
        (&expected, &built_in["origin"])
    );

    let sent = "/geo/search?key=k1&format=jsonv2&limit=1&addressdetails=1&street=135+n+main+st&city=spring+city&state=pa&postalcode=19475&countrycodes=us ";
    assert_eq!(
        provider
            .requests()
            .iter()
            .map(|request| request.text.to_lowercase())
            .collect::<Vec<_>>(),
        [sent]
    );
    assert!(
        String::from_utf8_lossy(&call("explain", &settings, &inputs).stdout).contains("nominatim")
    );
}

#[test]
fn nominatim_never_makes_a_location_worse() {
    let provider = Provider::start(|_| Response::ok("[]"));
    let inputs = consignments(["c-1"]);
    let settings = nominatim(&provider.url(), "retries = 0");
    let built_in = &enrich("", &inputs)[0]["location"];
    let answers = [
        ("[]".to_owned(), false),
        (PLACE.replace(":30", ":4"), false),
        (PLACE.replace(":30", ":16"), false),
        (
            PLACE.replace("40.180123", "44.5").replace("19475", "05401"),
            false,
        ),
        (PLACE.replace("40.180123", "400"), true),
        ("<html>".to_owned(), true),
        (" ".repeat(100_000) + PLACE, true),
    ];
    for (at, (answer, is_failure)) in answers.into_iter().enumerate() {
        provider.behave(move |_| Response::ok(&answer));
        let event = &enrich(&settings, &inputs)[0];
        assert_eq!(
            (&event["location"], went_without(event)),
            (built_in, is_failure),
            "answer {at}"
        );
    }
}

#[test]
fn equal_questions_share_one_call() {
    let provider = Provider::start(|_| Response::ok(PLACE).after(Duration::from_millis(20)));
    assert!(
        enrich(&nominatim(&provider.url(), ""), &consignments(0..1_000))
            .iter()
            .all(is_geocoded)
    );
    assert_eq!(provider.calls(""), 1);
}

#[test]
fn calls_keep_within_the_concurrency_and_the_rate() {
    let provider = Provider::start(|_| Response::status(204).after(Duration::from_millis(10)));
    enrich(
        &credit(&provider, "writes = 'credit'\nconcurrency = 3"),
        &consignments(0..60),
    );
    assert!(provider.calls("") == 60 && provider.most_at_once() <= 3);

    let began = std::time::Instant::now();
    enrich(
        &credit(&provider, "writes = 'credit'\nrate_per_second = 20"),
        &consignments(0..21),
    );
    for (request, earlier) in provider.requests()[60..].iter().zip(0..) {
        assert!(request.at >= began + Duration::from_millis(50) * earlier);
    }
}

#[test]
fn a_provider_that_asks_for_a_rest_gets_it() {
    let in_seconds: fn() -> String = || "1".into();
    let as_a_date = || {
        let end = jiff::Timestamp::now() + Duration::from_secs(4);
        end.strftime("%a, %d %b %Y %T GMT").to_string()
    };
    for (status, retry_after, seconds) in [(429, in_seconds, 1), (503, as_a_date, 3)] {
        let has_rested = AtomicBool::new(false);
        let provider = Provider::start(move |_| match has_rested.swap(true, SeqCst) {
            true => Response::ok(PLACE),
            false => Response {
                retry_after: retry_after(),
                ..Response::status(status)
            },
        });
        let settings = nominatim(&provider.url(), "required = true");
        assert!(is_geocoded(&enrich(&settings, &consignments(["c-1"]))[0]));
        let requests = provider.requests();
        assert!(requests[1].at >= requests[0].at + Duration::from_secs(seconds));
    }
}

/// What Nominatim is sent for this recipient, in lower case.
fn searched_for(to: Value) -> String {
    let provider = Provider::start(|_| Response::ok("[]"));
    let mut input: Value = serde_json::from_str(&consignment("c")).unwrap();
    input["to"] = to;
    enrich(&nominatim(&provider.url(), ""), &[input.to_string()]);
    provider.requests()[0].text.to_lowercase()
}

#[test]
fn nominatim_is_sent_no_name() {
    for lines in [
        json!(["Greta Okafor"]),
        json!(["Frau Okafor", "Hinterhaus"]),
        json!(["Greta Okafor Lindenweg 5"]),
        json!(["c/o Okafor Lindenweg 5"]),
        json!(["Greta Okafor", "Lindenweg 5"]),
    ] {
        let to =
            json!({"name": "Greta Okafor", "lines": lines, "postcode": "10115", "country": "DE"});
        let sent = searched_for(to);
        assert!(!sent.contains("okafor"), "{sent}");
    }
}

#[test]
fn nominatim_is_asked_for_a_territory_under_its_state() {
    for (city, country, state) in [
        ("San Juan", "PR", "us"),
        ("Baie-Mahault", "GP", "fr"),
        ("Kowloon", "HK", "cn"),
    ] {
        let sent = searched_for(json!({"city": city, "country": country}));
        assert!(
            sent.contains(&format!("countrycodes={state}&viewbox=")),
            "{sent}"
        );
    }
}

#[test]
fn the_middle_of_a_street_is_no_door() {
    let provider = Provider::start(|_| Response::ok(PLACE.replace(":30", ":26")));
    let event = &enrich(&nominatim(&provider.url(), ""), &consignments(["c-1"]))[0];
    assert!(is_geocoded(event));
    assert_eq!(event["location"]["precision"], "postcode");
}

#[test]
fn an_http_provider_gets_the_facts_that_it_reads_and_writes_its_own() {
    let provider = Provider::start(|text| match text {
        _ if text.contains("known") => {
            Response::ok(r#"{"value": {"limit": 1200}, "confidence": 70}"#)
        }
        _ if text.contains("stranger") => Response::status(204),
        _ if text.contains("null") => Response::ok(r#"{"value": null}"#),
        _ => Response::ok(r#"{"status": "ok"}"#),
    });
    let more = "writes = 'credit'\noptional_reads = ['address[from].postcode', 'consignment.parcels[0].weight.value']\nheaders = { Authorization = 'Bearer ${env:TOKEN}' }";
    let events = enrich(
        &credit(&provider, more),
        &consignments(["known", "stranger", "null", "odd"]),
    );
    let found: Vec<_> = events
        .iter()
        .map(|event| json!([event["facts"], went_without(event)]))
        .collect();
    assert_eq!(
        found,
        [
            json!([{"credit": {"limit": 1200}}, false]),
            json!([{}, false]),
            json!([{}, false]),
            json!([{}, true])
        ]
    );
    assert!(
        events[0]["trail"]
            .as_array()
            .unwrap()
            .iter()
            .any(|entry| entry["contributor"] == "check_credit" && entry["confidence"] == 70)
    );

    let body = json!({"consignment.id": "known", "address[from].postcode": "10001", "consignment.parcels[0].weight.value": 3.2});
    let request = provider
        .requests()
        .into_iter()
        .find(|request| request.text.contains("known"))
        .unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(request.text.strip_prefix("/credit ").unwrap()).unwrap(),
        body
    );
    assert_eq!(request.headers["authorization"], "Bearer s3cret");
}

#[test]
fn an_http_provider_can_contest_a_built_in_fact() {
    let place = json!({"lat": 40.180123, "lon": -75.5, "precision": "address", "rural": true, "remote": false, "zones": []});
    let provider = Provider::start(move |text| {
        Response::ok(
            json!({"value": if text.contains("good") { &place } else { &Value::Bool(true) }})
                .to_string(),
        )
    });
    let events = enrich(
        &credit(&provider, "writes = 'location'\nconfidence = 97"),
        &consignments(["good", "bad"]),
    );
    assert!(
        is_geocoded(&events[0]) && went_without(&events[1]),
        "{events:?}"
    );
}

#[test]
fn an_http_provider_can_add_to_a_set() {
    let provider = Provider::start(|_| {
        Response::ok(r#"{"value": [{"code": "stolen_card", "evidence": "the bank says so"}]}"#)
    });
    let event = &enrich(
        &credit(&provider, "writes = 'fraud_signal'"),
        &consignments(["c-1"]),
    )[0];
    assert_eq!(
        event["fraud"]["signals"],
        json!([{"code": "stolen_card", "evidence": "the bank says so"}])
    );
}

#[test]
fn a_rule_reads_what_an_http_provider_wrote() {
    let provider = Provider::start(|text| {
        Response::ok(
            json!({"value": {"limit": if text.contains("poor") { 0 } else { 900 }}}).to_string(),
        )
    });
    let folder = Scratch::default();
    let rule = "rules:\n  - name: no_credit\n    when: [{ match: credit, where: 'credit.limit == 0' }]\n    flag: { code: no_credit, message: \"'none left'\" }\n";
    let settings = format!(
        "rules = '{}'\n{}",
        folder.write("credit.yaml", rule),
        credit(&provider, "writes = 'credit'")
    );
    let events = enrich(&settings, &consignments(["poor", "rich"]));
    assert_eq!(
        [&events[0]["status"], &events[1]["status"]],
        ["needs_review", "complete"]
    );
}

#[test]
fn a_required_provider_can_refuse_a_record_and_a_first_bad_one_is_no_outage() {
    let provider = Provider::start(|text| match text {
        _ if text.contains("refused") => Response::status(422),
        _ if text.contains("cursed") => Response::status(500),
        _ => Response::ok(r#"{"value": 1}"#),
    });
    let settings = credit(
        &provider,
        "writes = 'credit'\nrequired = true\nconcurrency = 1",
    );
    let events = enrich(&settings, &consignments(["refused", "cursed", "fine"]));
    assert_eq!(
        events
            .iter()
            .map(|event| &event["reason"])
            .collect::<Vec<_>>(),
        [
            &json!("contributor_failed"),
            &json!("contributor_failed"),
            &Value::Null
        ]
    );
    assert_eq!(provider.calls("refused"), 1);

    let alone = enrich(
        &format!("{settings}\nprobe = {{ 'consignment.id' = 'fine' }}"),
        &consignments(["cursed"]),
    );
    assert!(
        alone[0]["message"]
            .as_str()
            .unwrap()
            .contains("while other calls succeeded")
    );
}

#[test]
fn enrich_does_not_wait_for_ever_for_a_required_provider() {
    let nobody = Port::free();
    let events = enrich(
        &nominatim(&format!("http://{nobody}"), "required = true"),
        &consignments(["c-1"]),
    );
    assert!(
        events[0]["message"]
            .as_str()
            .unwrap()
            .starts_with("nominatim failed: Connection refused"),
        "{events:?}"
    );
}

#[test]
fn wrong_settings_are_named_at_start_up() {
    let provider = Provider::start(|_| Response::status(204));
    let cases = [
        (nominatim("localhost:8080", ""), "must start with http://"),
        (
            nominatim(&provider.url(), "concurency = 4"),
            "did you mean `concurrency`",
        ),
        (nominatim(&provider.url(), "concurrency = 0"), "at least 1"),
        (
            nominatim(&provider.url(), "rate_per_second = 0"),
            "rate_per_second",
        ),
        (
            nominatim(&provider.url(), "cache_for = '5'"),
            "with its unit",
        ),
        (
            nominatim(&provider.url(), "headers = { Key = \"${env:TOKEN}\\n\" }"),
            "HTTP does not allow",
        ),
        (
            nominatim(&provider.url(), "").replace("nominatim", "nominatin"),
            "did you mean `nominatim`",
        ),
        (credit(&provider, ""), "writes: name the fact"),
        (credit(&provider, "writes = 'Location'"), "lower case"),
        (credit(&provider, "writes = 'risk.score'"), "a whole fact"),
        (
            credit(&provider, "writes = 'credit'\noptional_reads = ['adress']"),
            "`adress`, which does not exist",
        ),
        (
            credit(
                &provider,
                "writes = 'credit'\noptional_reads = ['address.postcod']",
            ),
            "did you mean `postcode`",
        ),
    ];
    for (settings, complaint) in cases {
        let output = call("enrich", &settings, &[]);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2)
                && stderr.contains(complaint)
                && !stderr.contains("s3cret"),
            "{settings}\n{stderr}"
        );
    }
    assert_eq!(provider.calls(""), 0);
}

#[test]
fn a_geocoded_location_keeps_its_surcharge_zones() {
    let provider = Provider::start(|_| Response::ok(PLACE));
    let folder = Scratch::default();
    let list = folder.write("dhl.csv", "country,postcode\nUS,19475\n");
    let zones = format!("[[contributors.mark_surcharge_zones.lists]]\nfile = '{list}'");
    let event = &enrich(&nominatim(&provider.url(), &zones), &consignments(["c-1"]))[0];
    assert!(is_geocoded(event), "{event}");
    assert_eq!(
        event["location"]["zones"],
        json!([{"carrier": "dhl", "zone": "surcharge"}])
    );
}
