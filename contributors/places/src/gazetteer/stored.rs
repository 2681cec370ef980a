//! A gazetteer as a section of a pack.

use super::regions::Regions;
use super::{Gazetteer, NAMELESS, Name, Row, Spot, Town};
use crate::pack::columns::{Reader, Writer};
use crate::point::Point;
use crate::postcode::Code;

impl Gazetteer {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.text(&self.regions.to_table());
        writer.text(&self.text);
        writer.numbers(self.names.iter().map(|name| name.town.into()));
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
        let anchored = self.towns.iter().zip(self.anchors(self.towns.len()));
        write_spots(
            &mut writer,
            &anchored
                .map(|(town, anchor)| mirrored(town.spot, anchor))
                .collect::<Vec<_>>(),
        );
        writer.finish()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes);
        let (regions, text) = (
            Regions::from_table(reader.text()?),
            reader.text()?.to_owned(),
        );
        let starts = [0]
            .into_iter()
            .chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end as u32 + 1));
        let names = starts
            .zip(reader.numbers()?)
            .map(|(start, town)| Name {
                start,
                town: town as u32,
            })
            .collect();
        let mut gazetteer = Self {
            regions,
            names,
            rows: read_rows(&mut reader)?,
            text,
            ..Self::default()
        };
        let (populations, regions, spots) = (
            reader.numbers()?,
            reader.numbers()?,
            read_spots(&mut reader)?,
        );
        let anchors = gazetteer.anchors(spots.len());
        let town = |at: usize| Town {
            spot: mirrored(spots[at], anchors[at]),
            population: populations[at] as u32,
            region: regions[at] as u16,
        };
        gazetteer.towns = (0..spots.len()).map(town).collect();
        gazetteer
            .regions
            .keep_mapped(gazetteer.towns.iter().map(|town| town.region));
        gazetteer.index_rows();
        Some(gazetteer)
    }

    /// Most towns lie exactly at their first row, so they are stored as the way from there.
    fn anchors(&self, towns: usize) -> Vec<Point> {
        let mut anchors = vec![Point::default(); towns];
        for row in self.rows.iter().rev().filter(|row| row.name != NAMELESS) {
            anchors[self.names[row.name as usize].town as usize] = row.spot.point;
        }
        anchors
    }
}

/// Turns a position into the way to `anchor`, and back again.
fn mirrored(spot: Spot, anchor: Point) -> Spot {
    Spot {
        point: Point {
            lat: anchor.lat - spot.point.lat,
            lon: anchor.lon - spot.point.lon,
        },
        ..spot
    }
}

fn read_rows(reader: &mut Reader) -> Option<Vec<Row>> {
    let unused = *reader.numbers()?.first()?;
    let (codes, names, regions) = (reader.numbers()?, reader.numbers()?, reader.numbers()?);
    let row = |(at, spot): (usize, Spot)| Row {
        code: Code((codes[at] as u64) << unused),
        name: names[at] as u32,
        name_mark: 0,
        region: regions[at] as u16,
        spot,
    };
    Some(
        read_spots(reader)?
            .into_iter()
            .enumerate()
            .map(row)
            .collect(),
    )
}

pub(crate) fn write_spots(writer: &mut Writer, spots: &[Spot]) {
    writer.numbers(spots.iter().map(|spot| spot.point.lat.into()));
    writer.numbers(spots.iter().map(|spot| spot.point.lon.into()));
    writer.numbers(spots.iter().map(|spot| spot.rural.map_or(-1, i64::from)));
}

pub(crate) fn read_spots(reader: &mut Reader) -> Option<Vec<Spot>> {
    let (lats, lons, rural) = (reader.numbers()?, reader.numbers()?, reader.numbers()?);
    let spot = |at: usize| Spot {
        point: Point {
            lat: lats[at] as i32,
            lon: lons[at] as i32,
        },
        rural: (rural[at] >= 0).then_some(rural[at] == 1),
    };
    Some((0..lats.len()).map(spot).collect())
}
