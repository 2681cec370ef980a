//! Ordnance Survey's Code-Point Open: where each British postcode is, and whether its neighbours are few.

use std::path::Path;

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use waybill_places::contents::{BritishUnit, Point};

use crate::read;

const CELL_METRES: i32 = 250;
/// Two kilometres.
const RADIUS_CELLS: i32 = 8;
/// A postcode is about 17 addresses, so counting them measures a settlement better than a list of towns does.
/// Both limits are fitted to the 2011 classifications: a town starts at 10,000 people, but at 3,000 in Scotland.
const RURAL_UP_TO: u32 = 290;
const RURAL_UP_TO_IN_SCOTLAND: u32 = 135;
const SCOTTISH_AREAS: [&str; 16] = [
    "AB", "DD", "DG", "EH", "FK", "G", "HS", "IV", "KA", "KW", "KY", "ML", "PA", "PH", "TD", "ZE",
];

type Cell = (i32, i32);

pub fn units(sources: &Path) -> Result<Vec<BritishUnit>> {
    let text = read(&sources.join("code-point.csv"))?;
    let mut placed = Vec::new();
    let mut density = HashMap::<Cell, u32>::default();
    for line in text.lines() {
        let [postcode, _, east, north] = line.split(',').collect::<Vec<_>>()[..] else {
            bail!("{line:?} is not a postcode, its quality, an easting and a northing");
        };
        let (east, north): (i32, i32) = (east.parse()?, north.parse()?);
        if north > 0 {
            let cell = (east / CELL_METRES, north / CELL_METRES);
            *density.entry(cell).or_default() += 1;
            placed.push((postcode, east, north, cell));
        }
    }
    let neighbours: HashMap<Cell, u32> = density
        .keys()
        .map(|&cell| (cell, around(cell, &density)))
        .collect();
    let unit = |(postcode, east, north, cell): (&str, i32, i32, Cell)| {
        let area = postcode
            .split(|c: char| c.is_ascii_digit())
            .next()
            .unwrap_or_default();
        let limit = if SCOTTISH_AREAS.contains(&area) {
            RURAL_UP_TO_IN_SCOTLAND
        } else {
            RURAL_UP_TO
        };
        let (lat, lon) = to_wgs84(east.into(), north.into());
        let point = Point::from_degrees(lat, lon).context("a postcode is off the globe")?;
        Ok(BritishUnit {
            postcode: postcode.to_owned(),
            point,
            rural: neighbours[&cell] <= limit,
        })
    };
    placed.into_iter().map(unit).collect()
}

fn around((east, north): Cell, density: &HashMap<Cell, u32>) -> u32 {
    let span = || -RADIUS_CELLS..=RADIUS_CELLS;
    let disc = span()
        .flat_map(|x| span().map(move |y| (x, y)))
        .filter(|(x, y)| x * x + y * y <= RADIUS_CELLS.pow(2));
    disc.filter_map(|(x, y)| density.get(&(east + x, north + y)))
        .sum()
}

/// The inverse of the National Grid's transverse Mercator projection, by Ordnance Survey's series.
///
/// It is applied to the GRS80 ellipsoid after shifting by the grid's mean offset from ETRS89, which is within
/// 30 m of the full transformation everywhere: less than the pack's rounding.
fn to_wgs84(east: f64, north: f64) -> (f64, f64) {
    const A: f64 = 6_378_137.0 * 0.999_601_271_7;
    const B: f64 = 6_356_752.314_1 * 0.999_601_271_7;
    let east = east - 96.0 - 400_000.0;
    let north = north + 68.0 + 100_000.0;
    let origin = 49_f64.to_radians();
    let n = (A - B) / (A + B);
    let e2 = 1.0 - (B / A).powi(2);
    let arc = |lat: f64| {
        let term = |k: f64| (k * (lat - origin)).sin() * (k * (lat + origin)).cos();
        B * ((1.0 + n + 1.25 * n * n) * (lat - origin) - (3.0 * n + 3.0 * n * n) * term(1.0)
            + 1.875 * n * n * term(2.0))
    };
    let foot = (0..4).fold(origin, |lat, _| lat + (north - arc(lat)) / A);
    let w = 1.0 - e2 * foot.sin().powi(2);
    let nu = A / w.sqrt();
    let rho = A * (1.0 - e2) / w.powf(1.5);
    let tan = foot.tan();
    let x = east / nu;
    let lat =
        foot - tan * nu / rho * (x.powi(2) / 2.0 - x.powi(4) / 24.0 * (5.0 + 3.0 * tan * tan));
    let lon = (x - x.powi(3) / 6.0 * (nu / rho + 2.0 * tan * tan)) / foot.cos();
    (lat.to_degrees(), lon.to_degrees() - 2.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_grid_reference_of_the_elizabeth_tower_gives_its_position() {
        let (lat, lon) = super::to_wgs84(530_268.0, 179_640.0);
        assert!(
            (lat - 51.500_7).abs() < 0.000_4 && (lon + 0.124_6).abs() < 0.000_4,
            "{lat}, {lon}"
        );
    }
}
