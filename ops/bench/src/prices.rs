//! What pricing five services costs a board, with 40 rows of zones and with 40,000.

use serde_json::json;
use waybill_blackboard::{Board, Setup};
use waybill_schemas::{Consignment, json::decode};
use waybill_tests::Scratch;

use crate::boards;

const RECORDS: usize = 20_000;
const SERVICES: [&str; 5] = ["standard", "ups_us", "fedex_us", "usps", "iata_air"];
const ZONES: usize = 8;
/// Those that pricing cannot do without. The others would only add noise to a difference.
const BESIDE: [&str; 2] = ["normalise_address", "weigh_parcels"];

pub fn time(seed: u64, rounds: usize) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let consignments: Vec<_> = (0..RECORDS).map(|_| consignment(&mut rng)).collect();
    let boards = [None, Some(40), Some(40_000)].map(board);
    let [without, few, many] = boards::compare(boards, &consignments, rounds);
    println!("| Rows of zones | A board | Of which pricing five services |\n|--:|--:|--:|");
    println!("| no cards | {without:.2} µs | |");
    println!("| 40 | {few:.2} µs | {:.2} µs |", few - without);
    println!("| 40,000 | {many:.2} µs | {:.2} µs |", many - without);
}

fn consignment(rng: &mut fastrand::Rng) -> Consignment {
    let record = json!({
        "id": "c", "services": SERVICES,
        "from": {"country": "US", "postcode": "60601"},
        "to": {"country": "US", "postcode": rng.u32(10_000..90_000).to_string()},
        "parcels": [{
            "weight": {"value": rng.u32(100..12_000), "unit": "g"},
            "size": {"length": rng.u32(150..600), "width": rng.u32(100..400), "height": rng.u32(20..300), "unit": "mm"},
        }],
    });
    decode(record.to_string().as_bytes()).unwrap().consignment
}

fn board(zone_rows: Option<usize>) -> Board {
    let folder = Scratch::default();
    let mut setup = Setup::default();
    setup.base_dir = folder.path().into();
    let prices = zone_rows.map_or(json!({}), |rows| {
        write_cards(&folder, rows);
        json!({"cards": ["card.csv"], "zones": ["zones.csv"], "surcharges": ["surcharges.csv"]})
    });
    boards::board(&mut setup, |name| match name {
        "price_services" => Some(prices.clone()),
        name => BESIDE.contains(&name).then(|| json!({})),
    })
}

/// A band for each pound, and rows of zones that share out the same ZIP codes however many they are.
fn write_cards(folder: &Scratch, zone_rows: usize) {
    let mut card = String::from("service,zone,up_to,unit,price,currency\n");
    let mut zones = String::from("service,zone,country,postcode\n");
    let each = zone_rows / SERVICES.len();
    let codes = 80_000 / each;
    for (n, service) in SERVICES.iter().enumerate() {
        for zone in 0..ZONES {
            for pounds in 1..=70 {
                card += &format!(
                    "{service},{zone},{pounds},lb,{}.{n}5,USD\n",
                    7 + zone + pounds
                );
            }
        }
        for row in 0..each {
            let first = 10_000 + row * codes;
            zones += &format!(
                "{service},{},US,{first}-{}\n",
                row % ZONES,
                first + codes - 1
            );
        }
    }
    folder.write("card.csv", &card);
    folder.write("zones.csv", &zones);
    let surcharges = "service,name,when,amount,percent\n*,home,residential,2.15,\n*,signature,signature,3.50,\n*,fuel,always,,16.25\n";
    folder.write("surcharges.csv", surcharges);
}
