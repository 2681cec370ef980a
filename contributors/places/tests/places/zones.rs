use waybill_places::zones::{ListDefaults, SurchargeLists, Visit};

use crate::{address, check};

fn load(csv: &str) -> Result<SurchargeLists, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("acme.csv");
    std::fs::write(&path, csv).unwrap();
    let mut lists = SurchargeLists::default();
    let defaults = ListDefaults {
        country: Some("US".into()),
        ..ListDefaults::default()
    };
    lists
        .add_file(&path, &defaults)
        .map(|()| lists)
        .map_err(|error| error.to_string())
}

fn zones(lists: &SurchargeLists, typed: &str, visit: Visit, day: &str) -> String {
    let zones = lists.zones(&address(typed), visit, day.parse().unwrap());
    zones
        .iter()
        .map(|zone| format!("{}:{}", zone.carrier, zone.zone))
        .collect::<Vec<_>>()
        .join(" ")
}

fn delivery(lists: &SurchargeLists, typed: &str) -> String {
    zones(lists, typed, Visit::Delivery, "2027-01-02")
}

#[test]
fn codes_prefixes_and_ranges_cover_what_they_say_and_no_more() {
    let lists = load(
        "country,postcode,zone
        GB,PA7,a
        GB,PA20-78,b
        GB,\"H, ZE, EC1\",c
        GB,LS1 4,d
        US,995-999,e
        US,59645,f
        US,10001-10005,g
        PL,31-042,h
        PL,80-0*,i
        DE,D-27498,j
        MT,*,k"
            .replace("        ", "")
            .as_str(),
    )
    .unwrap();
    let table = "
        GB||||PA7 5AA => acme:a
        GB||||PA75 6NT => acme:b
        GB||||PA2 6AA =>
        GB||||PA79 1AA =>
        GB||||HS1 2AA =>
        GB||||ZE1 => acme:c
        GB||||EC1A 1BB => acme:c
        GB||||LS1 4AP => acme:d
        GB||||LS14 4AP =>
        GB||||LS1 =>
        GB =>
        US||||99950 => acme:e
        US||||996 => acme:e
        US||||59645-1234 => acme:f
        US||||10005 => acme:g
        US||||10006 =>
        PL||||31042 => acme:h
        PL||||35-001 =>
        PL||||80-001 => acme:i
        DE||||27498 => acme:j
        MT => acme:k";
    check(table, |typed| delivery(&lists, typed));
}

#[test]
fn a_zone_applies_from_its_first_day_to_its_last() {
    let lists =
        load("zip,zone,valid from,valid until\n59645,old,,2026-12-31\n59645,new,2027-01-01,\n")
            .unwrap();
    let on = |day| zones(&lists, "US||||59645", Visit::Delivery, day);
    assert_eq!(
        [on("2026-12-31"), on("2027-01-01")],
        ["acme:old", "acme:new"]
    );
}

#[test]
fn a_list_may_tell_the_ends_apart_and_name_towns() {
    let csv = "Country;Low;High;City;Origin Surcharge;Destination Surcharge\nUS;59600;59699;;No;extended\nOM;0;0;Sur;pickup;remote\n";
    let lists = load(csv).unwrap();
    let collection = |typed| zones(&lists, typed, Visit::Collection, "2027-01-02");
    assert_eq!(
        [delivery(&lists, "US||||59645"), collection("US||||59645")],
        ["acme:extended", ""]
    );
    assert_eq!(
        [delivery(&lists, "OM||SUR"), collection("OM||Sur")],
        ["acme:remote", "acme:pickup"]
    );
}

#[test]
fn zeros_that_a_spreadsheet_dropped_are_restored_or_asked_about() {
    let lists = load("from,to\n2139,2141\n").unwrap();
    assert_eq!(
        [
            delivery(&lists, "US||||02140"),
            delivery(&lists, "US||||21401")
        ],
        ["acme:surcharge", ""]
    );
    assert!(
        load("zip\n601\n")
            .err()
            .unwrap()
            .contains("line 2: 601 is ambiguous: write 00601")
    );
    assert_eq!(
        delivery(&load("zip\n02139\n601\n").unwrap(), "US||||60101"),
        "acme:surcharge"
    );
}

#[test]
fn a_faulty_row_is_refused_by_its_line() {
    let table = r#"
        US,ABCDE,, => "ABCDE" is not a postcode in US, nor the start of one
        US,99950-99501,, => the range from "99950" to "99501" runs backwards
        Narnia,1,, => "Narnia" is not a country
        US,,2027-01-01, => it has no postcode; write * for the whole country
        US,59645,2027-02-01,2027-01-01 => it ends before it starts"#;
    check(table, |row| {
        let error = load(&format!("country,postcode,from,to\n{row}"))
            .err()
            .unwrap();
        error.split_once("acme.csv, line 2: ").unwrap().1.to_owned()
    });
}

#[test]
fn a_list_with_no_rows_is_refused() {
    for csv in ["zip,zone", "zip,zone\r\n,\r\n\r\n"] {
        let error = load(csv).err().unwrap();
        assert!(
            error.contains("acme.csv: it has a header and no rows"),
            "{error}"
        );
    }
}
