//! The console in headless Chromium. The scripts are in `tests/console`.

use std::process::Command;

use serde_json::{Value, json};
use waybill_tests::{
    API_TOKEN, Port, Record, Server, cached, heavy, make_certificates, run, wait_until,
};

use crate::holds::{Site, order};
use crate::memory_commands::{Store, uncoded};
use crate::serve::{PASSWORD, add_user, kafka_flags};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/console");

fn in_browser(script: &str, request: Value) {
    let pinned = std::fs::read_to_string(format!("{SCRIPTS}/package.json")).unwrap();
    let packages = cached(
        &pinned.replace(|c: char| !c.is_ascii_alphanumeric(), ""),
        |folder| {
            std::fs::create_dir_all(folder).unwrap();
            std::fs::write(folder.join("package.json"), &pinned).unwrap();
            run(Command::new("npm")
                .args(["install", "--silent", "--ignore-scripts"])
                .current_dir(folder));
        },
    );
    let _busy = heavy();
    let mut node = Command::new("node");
    run(node
        .arg(format!("{SCRIPTS}/{script}"))
        .arg(request.to_string())
        .env("PACKAGES", packages));
}

fn orders() -> Vec<Value> {
    let abroad = |id: &str, item: Value| {
        let mut order = uncoded(id, "acme");
        order["items"] = json!([item]);
        order
    };
    let shirt =
        json!({"description": "cotton t-shirt", "sku": "TEE", "unit_value": 14, "origin": "PT"});
    let power_bank = json!({"description": "power bank", "sku": "PB", "unit_value": 20, "origin": "CN", "hs_code": "850760"});
    let mut no_postcode = order("no-postcode", "<b id=sent>Bold</b>", 1);
    no_postcode["to"]["postcode"].take();
    let mut no_unit = order("no-unit", "Ann", 2);
    no_unit["parcels"] = json!([{"weight": {"value": 750}}]);
    let mut orders = vec![no_postcode, no_unit, abroad("power-bank", power_bank)];
    for number in 1..=3 {
        orders.push(abroad(&format!("shirt-{number}"), shirt.clone()));
        orders.push(order(&format!("risky-{number}"), "Risky", number));
    }
    orders
}

#[test]
fn reviewers_clear_the_queue_in_a_browser() {
    let site = Site::new("console", 2);
    add_user(&site.store, "sam", "admin");
    add_user(&site.store, "kim", "reviewer");
    let _worker = site.start();
    let record = |order: &Value| Record::new(order["id"].as_str().unwrap(), order.to_string());
    site.pipeline.send(orders().iter().map(record));
    let flags = [
        site.store.flags.clone(),
        vec!["--rules".into(), site.rules.clone()],
        kafka_flags(&site.pipeline),
    ];
    let server = Server::start(&flags.concat());
    let get = |path: &str| server.call(API_TOKEN, &format!("GET {path}"), "").json();
    wait_until("the holds", || get("/v1/reviews")["total"] == 8);
    let page = get("/v1/reviews?reason=risky&limit=2");
    assert_eq!((&page["total"], &page["next"]), (&json!(3), &json!(2)));
    assert_eq!(site.store.column(&["queue", "products"], "/holds"), [3]);

    in_browser("jobs.mjs", json!({"url": server.url, "password": PASSWORD}));

    let held = || site.store.column(&["queue", "holds"], "/consignment_id");
    wait_until("only the reversed one to be held", || held() == ["risky-3"]);
    let last = |id: &str| get(&format!("/v1/consignments/history?id={id}"))[0]["outcome"].clone();
    for id in ["shirt-1", "shirt-2", "shirt-3"] {
        assert_eq!(last(id)["customs"]["items"][0]["hs_code"], "610910");
    }
    let corrected = last("no-postcode");
    assert_eq!(corrected["address"]["postcode"], "LS1 5HD");
    assert_eq!(corrected["consignment"]["to"]["postcode"], Value::Null);
    assert_eq!(corrected["facts"]["reviewer_verdict"]["reviewer"], "sam");
    assert_eq!(
        last("risky-1")["facts"]["reviewer_verdict"]["note"],
        "checked by phone"
    );
    assert_eq!(
        get("/v1/lists/confirmed_dangerous_goods")[0]["fields"]["product"],
        "PB"
    );
    let overview = get("/v1/overview");
    let hours = overview["hours"].as_object().unwrap().values();
    assert_eq!(
        hours
            .filter_map(|hour| hour["needs_review"].as_u64())
            .sum::<u64>(),
        8
    );
    wait_until("the letter to fail again", || {
        site.pipeline.dead_letters().len() == 2
    });
}

#[test]
fn people_sign_in_through_an_openid_provider_with_the_role_that_it_gives() {
    let store = Store::sqlite();
    let port = Port::free();
    let provider = Port::free();
    let issuer = format!("https://{provider}");
    make_certificates(store.folder.path());
    let file = |name: &str| store.folder.path().join(name).display().to_string();
    let secret = "a secret: with+signs";
    let flags = [
        format!("--public-url=http://{port}"),
        format!("--oidc-issuer={issuer}"),
        format!("--oidc-ca={}", file("ca.crt")),
        "--oidc-client-id=waybill".into(),
        format!("--oidc-client-secret={secret}"),
    ];
    let server = Server::on(port, &[&store.flags[..], &flags].concat());
    in_browser(
        "single_sign_on.mjs",
        json!({"url": server.url, "issuer": issuer, "secret": secret, "identity": file("server.pem")}),
    );
    assert_eq!(
        store.column(&["audit", "people"], "/who"),
        ["sam@example.com (SSO)"]
    );
}

#[test]
fn the_demo_prints_a_link_to_priced_and_screened_holds_whose_verdicts_are_published() {
    let port = Port::free();
    let mut command = waybill_tests::waybill();
    command.args(["demo", "--console", "--port", &port.number().to_string()]);
    let mut demo = waybill_tests::Process::start("the demo", &mut command);
    demo.wait_for_log("Ctrl-C");
    let log = demo.log();
    let link = log
        .split_whitespace()
        .find(|word| word.contains("/sign-in/link"))
        .unwrap();
    let (url, token) = link.split_once("/sign-in/link?token=").unwrap();
    let bearer = format!("Authorization: Bearer {token}");
    let get = |path: &str| {
        let url = format!("{url}{path}");
        run(Command::new("curl").args(["-sS", "--noproxy", "*", "-H", &bearer, &url]))
    };
    wait_until("the last of the mishaps", || {
        get("/v1/reviews?search=magnola").contains("Magnola")
    });
    let letters = get("/v1/dead-letters");
    assert!(letters.contains("missing field"), "{letters}");
    in_browser("demo.mjs", json!({"url": url, "link": link}));
    assert!(demo.terminate().success());
}
