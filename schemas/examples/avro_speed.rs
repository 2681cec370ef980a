//! Times the Avro codec on one consignment: `cargo run --release -p waybill-schemas --example avro_speed`.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use waybill_schemas::avro::{CONSIGNMENT, Reader, encode};
use waybill_schemas::json;

const EXAMPLE: &str = r#"{"id": "c-1001", "account": "acme", "ship_date": "2027-01-02", "services": ["dhl_express"],
 "from": {"company": "Acme Ltd", "lines": ["1 Piccadilly Gardens"], "city": "Manchester", "country": "GB", "postcode": "M1 1AE", "business": true},
 "to": {"name": "A. Sample", "lines": ["135 north main street", "apt 2"], "city": "spring city", "region": "Pennsylvania",
        "postcode": "19475", "country": "USA", "phone": "+1 610 555 0100", "email": "sample@example.com", "business": false},
 "parcels": [{"count": 1, "weight": {"value": 3.2, "unit": "kg"}, "size": {"length": 41, "width": 31, "height": 21, "unit": "cm"}}],
 "currency": "GBP",
 "items": [{"description": "men's cotton t-shirt", "quantity": 2, "unit_value": "12.50", "sku": "T-1", "origin": "PT"},
           {"description": "stainless steel water bottle, 750 ml", "quantity": 1, "unit_value": "18.99", "sku": "B-750", "origin": "CN"}],
 "signals": {"account_age_days": 400, "ip_country": "US"}, "metadata": {"order": "77"}}"#;

/// The best of many short rounds, which a busy machine disturbs least.
fn report(job: &str, mut run: impl FnMut()) {
    let round = |_| {
        let start = Instant::now();
        (0..200).for_each(|_| run());
        start.elapsed() / 200
    };
    println!(
        "{job}: {:?}",
        (0..1_000).map(round).min().unwrap_or_default()
    );
}

fn main() -> Result<(), Box<dyn Error>> {
    let consignment = json::decode(EXAMPLE.as_bytes())?.consignment;
    let mut datum = Vec::new();
    let mut out = Vec::new();
    encode(&consignment, &mut datum)?;
    println!("{} bytes", datum.len());

    // A new first field, a renamed one, and another decimal scale.
    let evolved = CONSIGNMENT
        .replacen(
            r#""fields": ["#,
            r#""fields": [{"name": "channel", "type": "string"},"#,
            1,
        )
        .replace(
            r#""name": "postcode","#,
            r#""name": "zip", "aliases": ["postcode"],"#,
        )
        .replace(r#""scale": 9"#, r#""scale": 6"#);
    let evolved_datum = [b"\x06web", &datum[..]].concat();
    let plain = Reader::new(CONSIGNMENT, &[])?;
    let evolved = Reader::new(&evolved, &[])?;
    evolved.consignment(&evolved_datum)?;

    report("read and validate", || {
        drop(black_box(plain.consignment(&datum)))
    });
    report("the same, from a changed schema", || {
        drop(black_box(evolved.consignment(&evolved_datum)))
    });
    report("write", || {
        out.clear();
        black_box(encode(&consignment, &mut out).is_ok());
    });
    report("to JSON", || {
        out.clear();
        black_box(plain.to_json(&datum, &mut out).is_ok());
    });
    Ok(())
}
