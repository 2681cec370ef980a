//! Inputs for the benchmark that `waybill generate` does not make.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};

use waybill_schemas::{avro, json};

/// Each has one equality on one of 48 values and two more tests, and few of them match a consignment.
/// With `screening`, one more probes the shared facts.
pub fn rules(count: usize, screening: bool) -> String {
    let mut text = String::from("facts:\n  tier: int\n");
    if screening {
        text += "shared:\n  blocked_account: { key: [account], fields: { account: string, reason: string } }\n";
    }
    text += "rules:\n";
    for n in 0..count {
        let test = format!(
            "consignment.account == 'shop-{}' && consignment.contents != 'gift' && risk.score >= {}",
            n % 48,
            n % 40
        );
        text += &format!("  - name: rule_{n}\n    when: [{{ match: risk, where: \"{test}\" }}]\n");
        text += &format!(
            "    propose: {{ fact: tier, value: \"{n}\", confidence: {} }}\n",
            10 + n % 80
        );
    }
    if screening {
        text += "  - name: screen\n    when: [{ match: blocked_account, as: b, where: \"b.account == consignment.account\" }]\n";
        text += "    flag: { code: held, message: b.reason }\n";
    }
    text
}

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned())
        .chain((0..rows).map(row))
        .map(|line| line + "\n")
        .collect()
}

/// One account in the first thousand is a shop's.
pub fn blocklist(rows: usize) -> String {
    table("account,reason", rows, |n| {
        format!("shop-{},chargeback {n}", n + 1_999)
    })
}

pub fn catalogue(rows: usize) -> String {
    const GOODS: [(&str, &str); 4] = [
        ("cotton t-shirt", "610910"),
        ("roasted coffee", "090121"),
        ("steel bolt", "731815"),
        ("leather wallet", "420231"),
    ];
    table("sku,description,hs_code", rows, |n| {
        format!(
            "{}-{},{} model {n},{}",
            char::from(b'A' + (n % 26) as u8),
            n / 26,
            GOODS[n % 4].0,
            GOODS[n % 4].1
        )
    })
}

/// In the twelve columns of a GeoNames postal file.
pub fn postcodes(rows: usize) -> String {
    let row = |n: usize| {
        // An import drops the digits of a name. Three postcodes make a town, and ten towns share a name.
        let name = (n / 3 % 3_300).to_string().into_bytes().into_iter();
        format!(
            "US\t{n:05}\tTown{}\tOhio\tOH\t\t\t\t\t{:.3}\t{:.3}\t4\n",
            String::from_iter(name.map(|digit| char::from(digit - b'0' + b'a'))),
            30. + (n % 300) as f64 / 20.,
            -110. + (n / 300) as f64 / 10.
        )
    };
    (0..rows).map(row).collect()
}

pub fn lines_of(path: &str) -> impl Iterator<Item = String> {
    BufReader::new(File::open(path).unwrap())
        .lines()
        .map(Result::unwrap)
}

pub fn write_array(lines: impl Iterator<Item = String>, path: &str) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    lines
        .enumerate()
        .for_each(|(n, line)| write!(file, "{}{line}", if n == 0 { "[" } else { "," }).unwrap());
    file.write_all(b"]").unwrap();
}

/// The same cells as a CSV file has, all as text.
pub fn write_workbook(csv: &str, path: &str) {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    let rows = csv::ReaderBuilder::new().has_headers(false).from_path(csv);
    for (number, row) in (0..).zip(rows.unwrap().records()) {
        sheet.write_row(number, 0, &row.unwrap()).unwrap();
    }
    book.save(path).unwrap();
}

pub fn write_container(mut lines: impl Iterator<Item = String>, path: &str) {
    const SYNC: [u8; 16] = [7; 16];
    let mut file = BufWriter::new(File::create(path).unwrap());
    let mut header = avro::Container::MAGIC.to_vec();
    avro::encode(
        &std::collections::BTreeMap::from([("avro.schema", avro::CONSIGNMENT)]),
        &mut header,
    )
    .unwrap();
    file.write_all(&[&header[..], &SYNC].concat()).unwrap();
    loop {
        let mut data = Vec::new();
        let mut lengths = Vec::new();
        let datums = lines.by_ref().take(200).map(|line| {
            avro::encode(
                &json::decode(line.as_bytes()).unwrap().consignment,
                &mut data,
            )
            .unwrap()
        });
        let count = datums.count();
        if count == 0 {
            return;
        }
        [count, data.len()]
            .iter()
            .for_each(|length| avro::encode(&(*length as i64), &mut lengths).unwrap());
        file.write_all(&[&lengths[..], &data, &SYNC].concat())
            .unwrap();
    }
}
