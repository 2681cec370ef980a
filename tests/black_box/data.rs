//! Reference data as users list, import and configure it.

use std::process::Output;

use serde_json::{Value, json};
use waybill_tests::{Scratch, waybill};

pub fn succeed(arguments: &[&str]) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = waybill().args(arguments).output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

pub fn enrich(scratch: &Scratch, from: Value, to: Value, flags: &[&str]) -> Value {
    let parcel = json!({"weight": {"value": 1, "unit": "kg"}, "size": {"length": 9, "width": 9, "height": 9, "unit": "cm"}});
    let items = [json!({"description": "cotton t-shirt", "quantity": 1, "unit_value": 10})];
    let consignment = json!({"id": "c", "ship_date": "2027-01-02", "from": from, "to": to, "parcels": [parcel], "currency": "GBP", "items": items});
    let file = scratch.write("consignment.json", consignment.to_string());
    serde_json::from_str(&succeed(&[&["enrich", &file], flags].concat())).unwrap()
}

fn in_britain(postcode: &str) -> Value {
    json!({"country": "GB", "postcode": postcode})
}

fn has_issue(event: &Value, code: &str) -> bool {
    event["issues"]
        .as_array()
        .unwrap()
        .iter()
        .any(|issue| issue["code"] == code)
}

#[test]
fn the_list_of_data_agrees_with_the_credits_in_the_manual() {
    let manual = include_str!("../../docs/data-sources.md");
    let rows = manual
        .lines()
        .filter_map(|line| line.strip_prefix("| ")?.strip_suffix(" |"))
        .skip(1);
    let credit = |row: &str| match row.split(" | ").collect::<Vec<_>>()[..] {
        [name, source, licence, date] => format!("  {name} ({licence}; {date})\n      {source}\n"),
        _ => panic!("{row} is not a credit"),
    };
    let listed = succeed(&["data", "list"]);
    assert_eq!(
        listed.split_once("\nVersion").unwrap().0,
        format!("Built in\n{}", rows.map(credit).collect::<String>())
    );
}

#[test]
fn imported_postcodes_are_listed_used_and_versioned() {
    let scratch = Scratch::default();
    let file = scratch.write(
        "LI.txt",
        "LI\t9499\tNeudorf\tVaduz\t11\t\t\t\t\t47.2\t9.6\t4\n",
    );
    let folder = scratch.path().join("data");
    let data_dir = ["--data-dir", folder.to_str().unwrap()];
    assert!(
        succeed(&[&["data", "import", &file][..], &data_dir].concat())
            .starts_with("LI: 1 postcodes")
    );
    assert!(
        succeed(&[&["data", "list"][..], &data_dir].concat())
            .contains("Postcodes of LI, from LI.txt")
    );
    let event = |flags| {
        enrich(
            &scratch,
            in_britain("M1 1AE"),
            json!({"country": "LI", "postcode": "9499"}),
            flags,
        )
    };
    let before = event(&[]);
    let after = event(&data_dir);
    assert_eq!(
        (&after["address"]["city"], &after["location"]["lat"]),
        (&json!("Neudorf"), &json!(47.2))
    );
    assert_ne!(before["versions"], after["versions"]);
}

#[test]
fn an_imported_nomenclature_is_listed() {
    let scratch = Scratch::default();
    let file = scratch.write(
        "tariff.csv",
        "code,description\n6109,T-shirts\n610910,Of cotton\n",
    );
    let data_dir = scratch.path().to_str().unwrap();
    succeed(&[
        "data",
        "import",
        &file,
        "--edition",
        "HS 2028",
        "--data-dir",
        data_dir,
    ]);
    let listed = succeed(&["data", "list", "--data-dir", data_dir]);
    assert!(
        listed.split_once("Imported").unwrap().1.contains("HS 2028"),
        "{listed}"
    );
}

#[test]
fn surcharge_zones_show_at_both_ends_and_are_not_lost_with_the_location() {
    let scratch = Scratch::default();
    scratch.write(
        "acme.csv",
        "postcode,zone\nIV,highlands\nPA20-78,islands\nZZ99,far\n",
    );
    let config = scratch.write(
        "waybill.toml",
        "[[contributors.mark_surcharge_zones.lists]]\nfile = \"acme.csv\"\ncountry = \"GB\"\n",
    );
    let event = |to| {
        enrich(
            &scratch,
            in_britain("IV1 1AA"),
            in_britain(to),
            &["--config", &config],
        )
    };
    let located = event("PA75 6NT");
    assert_eq!(
        located["origin"]["location"]["zones"],
        json!([{"carrier": "acme", "zone": "highlands"}])
    );
    assert_eq!(
        located["location"]["zones"],
        json!([{"carrier": "acme", "zone": "islands"}])
    );
    assert!(has_issue(&event("ZZ99 9ZZ"), "surcharge_zone_unlocated"));
}

#[test]
fn only_a_destination_that_is_in_doubt_changes_the_status() {
    let scratch = Scratch::default();
    let misdirected =
        json!({"country": "GB", "postcode": "LS1 4AP", "lines": ["1 High St"], "city": "Glasgow"});
    let status = |from, to| enrich(&scratch, from, to, &[])["status"].clone();
    assert_eq!(status(in_britain("M1"), in_britain("IV27")), "complete");
    assert_eq!(
        status(misdirected.clone(), in_britain("M1 1AE")),
        "complete"
    );
    assert_eq!(status(in_britain("M1"), in_britain("ZZ99 9ZZ")), "partial");
    assert_eq!(status(in_britain("M1"), misdirected), "needs_review");
}
