//! A gazetteer as a section of a pack.

use super::names::Names;
use super::regions::Regions;
use super::rows::{Row, Rows};
use super::{Gazetteer, Spot, Town};
use crate::pack::columns::{Reader, Writer};
use crate::point::Point;
use crate::postcode::Code;
use crate::spelling::name_key;

/// A gazetteer in the plain form in which it is put together.
#[derive(Default)]
pub(crate) struct Compiled {
    /// Sorted by code.
    pub(super) rows: Vec<Row>,
    pub(super) towns: Vec<Town>,
    pub(super) regions: Regions,
    /// Every name, each followed by a line break.
    pub(super) text: String,
    /// The town of each name.
    pub(super) name_towns: Vec<u32>,
}

impl Compiled {
    pub(crate) fn postcodes(&self) -> usize {
        self.rows.chunk_by(|a, b| a.code == b.code).count()
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.text(&self.regions.to_table());
        writer.text(&self.text);
        writer.numbers(self.name_towns.iter().map(|&town| town.into()));
        // Codes are left-aligned, so the unused low bytes of the longest would only lengthen every step.
        let unused = self
            .rows
            .iter()
            .map(|row| row.code.0.trailing_zeros() / 8 * 8)
            .min()
            .unwrap_or(0);
        writer.numbers([unused.into()].into_iter());
        writer.numbers(self.rows.iter().map(|row| (row.code.0 >> unused) as i64));
        writer.numbers(self.rows.iter().map(|row| (row.name as i32).into()));
        writer.numbers(self.rows.iter().map(|row| row.region.into()));
        write_spots(
            &mut writer,
            &self.rows.iter().map(|row| row.spot).collect::<Vec<_>>(),
        );
        writer.numbers(self.towns.iter().map(|town| town.population.into()));
        writer.numbers(self.towns.iter().map(|town| town.region.into()));
        let mut anchors = vec![None; self.towns.len()];
        for row in &self.rows {
            if let Some(name) = row.name() {
                anchors[self.name_towns[name] as usize].get_or_insert(row.spot.point);
            }
        }
        let anchored = self.towns.iter().zip(anchors);
        write_spots(
            &mut writer,
            &anchored
                .map(|(town, anchor)| mirrored(town.spot, anchor))
                .collect::<Vec<_>>(),
        );
        writer.finish()
    }
}

impl Gazetteer {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes);
        let mut regions = Regions::from_table(reader.text()?);
        let names = Names::new(reader.text()?, reader.numbers()?);
        let (rows, anchors) = read_rows(&mut reader, &names)?;
        let populations = reader.numbers()?;
        let town_regions = reader.numbers()?;
        regions.keep_mapped(town_regions.clone().map(|region| region as u16));
        let town = |(at, ((population, region), spot)): (usize, ((i64, i64), Spot))| Town {
            spot: mirrored(spot, anchors.get(at).copied().flatten()),
            population: population as u32,
            region: region as u16,
        };
        let columns = populations.zip(town_regions).zip(read_spots(&mut reader)?);
        let towns = columns.enumerate().map(town).map(Town::fields).collect();
        Some(Self {
            rows,
            regions,
            towns,
            names,
        })
    }
}

/// Most towns lie exactly at their first row, so they are stored as the way from there.
/// This turns a position into the way to that `anchor`, and back again.
fn mirrored(spot: Spot, anchor: Option<Point>) -> Spot {
    let anchor = anchor.unwrap_or_default();
    Spot {
        point: Point {
            lat: anchor.lat - spot.point.lat,
            lon: anchor.lon - spot.point.lon,
        },
        ..spot
    }
}

/// The rows, and the anchor of each town that has one.
fn read_rows(reader: &mut Reader, names: &Names) -> Option<(Rows, Vec<Option<Point>>)> {
    let unused = reader.numbers()?.next()? as u32;
    let codes = reader.numbers()?;
    let row_names = reader.numbers()?;
    let regions = reader.numbers()?;
    let named_towns = names
        .len()
        .checked_sub(1)
        .map_or(0, |last| names.town(last) + 1);
    let mut anchors = vec![None; named_towns];
    let mut marks = vec![None; names.len()];
    let row = |(((code, name), region), spot): (((i64, i64), i64), Spot)| {
        let mut row = Row {
            code: Code((code as u64) << unused),
            name: name as u32,
            name_mark: 0,
            region: region as u16,
            spot,
        };
        if let Some(name) = row.name() {
            row.name_mark = *marks[name].get_or_insert_with(|| {
                anchors[names.town(name)].get_or_insert(spot.point);
                name_key(names.spelling(name)) as u32
            });
        }
        row
    };
    let columns = codes.zip(row_names).zip(regions).zip(read_spots(reader)?);
    let rows = Rows::new(columns.map(row), unused);
    Some((rows, anchors))
}

pub(crate) fn write_spots(writer: &mut Writer, spots: &[Spot]) {
    for field in 0..3 {
        writer.numbers(spots.iter().map(|spot| spot.fields()[field].into()));
    }
}

pub(crate) fn read_spots<'a>(
    reader: &mut Reader<'a>,
) -> Option<impl Iterator<Item = Spot> + use<'a>> {
    let lats = reader.numbers()?;
    let lons = reader.numbers()?;
    let rural = reader.numbers()?;
    let spot = |((lat, lon), rural)| Spot::from_fields([lat as i32, lon as i32, rural as i32]);
    Some(lats.zip(lons).zip(rural).map(spot))
}
