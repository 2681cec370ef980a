//! A warehouse's whole set-up, around the shop that `waybill generate` makes up.

use std::fmt::Write;
use std::fs;

use fastrand::Rng;
use waybill_places::Places;
use waybill_tests::{Scratch, run, waybill};

use crate::{doors, samples, screening};

const PRODUCTS: usize = 100_000;
const DENIED_PARTIES: usize = 50_000;
const ADDRESS_POINTS: u64 = 1_000_000;
const RULES: usize = 100;
/// Those that the shop's customers choose most.
const SERVICES: [&str; 5] = [
    "standard",
    "royal_mail_tracked_48",
    "dpd",
    "evri",
    "dhl_express",
];

/// Writes the shop's own settings, catalogue and boxes, and gives the flag that names them.
pub fn shop(folder: &Scratch) -> String {
    let generate = ["generate", "0", "--as", "shopify", "--shop-files"];
    run(waybill().args(generate).arg(folder.path()));
    format!("--config={}/waybill.toml", folder.path().display())
}

/// Adds all the rest to the shop, and gives the flags that name it.
pub fn set_up(folder: &Scratch, seed: u64) -> Vec<String> {
    let config = shop(folder);
    let append = |name: &str, more: String| {
        let text = fs::read_to_string(folder.path().join(name)).unwrap();
        folder.write(name, text + &more);
    };
    let product = |n| {
        format!(
            "P-{n},Shirt {n},Cotton t-shirt,610910,PT,{},25,20,2\n",
            100 + n % 900
        )
    };
    append("catalogue.csv", (0..PRODUCTS).map(product).collect());
    append("waybill.toml", write_cards(folder));

    let data_dir = format!("--data-dir={}/data", folder.path().display());
    let list = folder.write("denied.csv", screening::own_list(DENIED_PARTIES, seed));
    run(waybill().args(["data", "import", &data_dir, &list]));
    let points = folder.path().join("points.csv");
    let rng = &mut Rng::with_seed(seed);
    doors::write_points(&points, "GB", ADDRESS_POINTS, &Places::built_in(), rng);
    let import = ["data", "import", &data_dir, "--country=GB"];
    run(waybill().args(import).arg(points));

    let rules = folder.write("rules.yaml", samples::rules(RULES, false));
    vec![config, data_dir, format!("--rules={rules}")]
}

/// A card for each service, with a band for each half kilogram. Gives the settings that name them.
fn write_cards(folder: &Scratch) -> String {
    let mut zones = String::from("service,zone,country,postcode\n");
    for service in SERVICES {
        let mut card = String::from("service,zone,up_to,unit,price,currency\n");
        let areas = [("GB", "*"), ("GB", "\"HS, ZE\""), ("DE", "*"), ("US", "*")];
        for (zone, (country, postcodes)) in areas.into_iter().enumerate() {
            writeln!(zones, "{service},{zone},{country},{postcodes}").unwrap();
            for band in 1..=60 {
                let price = 3 + 4 * zone + band;
                writeln!(card, "{service},{zone},{},g,{price}.45,GBP", band * 500).unwrap();
            }
        }
        folder.write(&format!("{service}.csv"), card);
    }
    folder.write("zones.csv", zones);
    let surcharges =
        "service,name,when,amount,percent\n*,home,residential,0.25,\n*,fuel,always,,5.5\n";
    folder.write("surcharges.csv", surcharges);
    let cards = SERVICES.map(|service| format!("{service}.csv"));
    format!(
        "\n[contributors.price_services]\ncards = {cards:?}\nzones = ['zones.csv']\nsurcharges = ['surcharges.csv']\n"
    )
}
