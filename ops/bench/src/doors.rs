//! Imports made-up address points, and times the import, look-ups and a start with the index.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use fastrand::Rng;
use waybill_doors::Doors;
use waybill_places::{Places, country, sample};
use waybill_schemas::{Address, Location};

use crate::commands::measure;

const SYLLABLES: [&str; 24] = [
    "al", "ber", "cam", "dun", "el", "fair", "glen", "har", "ing", "kel", "lin", "mar", "nor",
    "oak", "pem", "quin", "ros", "stan", "ton", "ver", "wick", "by", "ford", "ley",
];
const KINDS: [&str; 6] = ["Street", "Road", "Avenue", "Lane", "Drive", "Court"];
const STREETS_A_PLACE: usize = 100;
/// A street has from one door to this many, so twelve on average, as in Vermont.
const MOST_DOORS: u32 = 23;
const LOOK_UPS: usize = 20_000;

type Asked = (Address, Location);

pub fn time(seed: u64, points: u64) {
    let folder = waybill_tests::Scratch::default();
    let file = folder.path().join("points.csv");
    let places = Places::built_in();
    let asked = write_points(&file, "US", points, &places, &mut Rng::with_seed(seed));

    let mut import = waybill_tests::waybill();
    import
        .args(["data", "import", "--country", "US", "--data-dir"])
        .arg(folder.path())
        .arg(&file);
    let [seconds, _, megabytes] = measure(&mut import);

    let started = Instant::now();
    let doors = Doors::open(folder.path()).unwrap();
    let opening = started.elapsed();
    let indexes = folder
        .path()
        .join(waybill_doors::FOLDER)
        .read_dir()
        .unwrap();
    let bytes: u64 = indexes
        .map(|index| index.unwrap().metadata().unwrap().len())
        .sum();

    println!("| {points} address points | |\n|---|---|");
    println!("| Import | {seconds:.1} s, {megabytes:.0} MB at most |");
    println!(
        "| On disk | {:.1} bytes a point |",
        bytes as f64 / points as f64
    );
    println!("| Opening the index | {opening:.0?} |");
    println!(
        "| A listed address | {} |",
        look_up(&doors, &places, &asked)
    );
    let misspelt: Vec<_> = asked.into_iter().map(misspell).collect();
    println!(
        "| A misspelt street | {} |",
        look_up(&doors, &places, &misspelt)
    );
}

/// Lays streets around a country's real postcodes, and returns an even sample of their addresses.
pub fn write_points(
    file: &Path,
    code: &str,
    points: u64,
    places: &Places,
    rng: &mut Rng,
) -> Vec<Asked> {
    let mut out = BufWriter::new(File::create(file).unwrap());
    writeln!(
        out,
        "LON,LAT,NUMBER,STREET,UNIT,CITY,DISTRICT,REGION,POSTCODE,ID,HASH"
    )
    .unwrap();
    let mut asked = Vec::new();
    let mut written = 0;
    while written < points {
        let party = sample::party_in(country(code).unwrap(), rng);
        let place = places.normalise(&party).unwrap().address;
        let (Some(near), Some(town), Some(postcode)) =
            (places.locate(&place).location, &place.city, &place.postcode)
        else {
            continue;
        };
        for _ in 0..STREETS_A_PLACE {
            let name: String = (0..rng.usize(2..=4))
                .filter_map(|_| rng.choice(SYLLABLES))
                .collect();
            let street = format!("{name} {}", rng.choice(KINDS).unwrap());
            let lat = near.lat + (rng.f64() - 0.5) / 20.0;
            let lon = near.lon + (rng.f64() - 0.5) / 20.0;
            for number in (1..=rng.u32(1..=MOST_DOORS)).take((points - written) as usize) {
                let lat = lat + f64::from(number) / 10_000.0;
                writeln!(
                    out,
                    "{lon:.7},{lat:.7},{number},{street},,\"{town}\",,,{postcode},,{:016x}",
                    rng.u64(..)
                )
                .unwrap();
                written += 1;
                if rng.u64(..points) < LOOK_UPS as u64 {
                    let address = Address {
                        house_number: Some(number.to_string().into()),
                        street: Some(street.as_str().into()),
                        kind: waybill_schemas::AddressKind::Street,
                        ..place.clone()
                    };
                    asked.push((address, near.clone()));
                }
            }
        }
    }
    out.flush().unwrap();
    rng.shuffle(&mut asked);
    asked
}

fn misspell((mut address, near): Asked) -> Asked {
    address
        .street
        .iter_mut()
        .for_each(|street| street.insert(2, 'e'));
    (address, near)
}

/// The second of two rounds, so that the index's pages are in memory.
fn look_up(doors: &Doors, places: &Places, asked: &[Asked]) -> String {
    let round = || {
        let findings = asked
            .iter()
            .filter_map(|(address, near)| doors.find(places, address, near));
        findings
            .filter(|finding| finding.position.is_some())
            .count()
    };
    round();
    let started = Instant::now();
    let found = round();
    let micros = started.elapsed().as_secs_f64() * 1e6 / asked.len() as f64;
    format!(
        "{micros:.1} µs, {:.1}% at a door",
        100.0 * found as f64 / asked.len() as f64
    )
}
