//! A country's postcodes, each with the places that it serves.

use super::regions::RegionId;
use super::{NAMELESS, Spot};
use crate::packed::{Packed, partition_point};
use crate::postcode::Code;
use crate::slots::Index;
use crate::spelling::Key;

/// One place that a postcode serves. A code's main place comes first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) code: Code,
    pub(crate) spot: Spot,
    pub(crate) region: RegionId,
    pub(super) name: u32,
    /// Half of the name's key, so that checking a town against its postcode reads nothing but the rows.
    pub(super) name_mark: u32,
}

impl Row {
    pub(super) fn name(&self) -> Option<usize> {
        (self.name != NAMELESS).then_some(self.name as usize)
    }
}

/// Sorted by code.
#[derive(Default)]
pub(crate) struct Rows {
    records: Packed<8>,
    /// The low bits that no code of this country reaches.
    unused: u32,
    /// Each code's first row.
    by_code: Index,
    codes: usize,
}

/// Rows that lie together.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    rows: &'a Rows,
    start: usize,
    end: usize,
}

impl Rows {
    pub(super) fn new(rows: impl Iterator<Item = Row>, unused: u32) -> Self {
        let mut firsts = Vec::new();
        let mut last = None;
        let record = |(at, row): (u32, Row)| {
            if last.replace(row.code) != Some(row.code) {
                firsts.push(at);
            }
            let (code, [lat, lon, rural]) = (row.code.0 >> unused, row.spot.fields());
            let high = (code >> 32) as i32;
            let low = code as i32;
            let region = row.region as i16;
            let name = row.name as i32;
            let mark = row.name_mark as i32;
            [high, low, lat, lon, rural, region.into(), name, mark]
        };
        let mut rows = Self {
            records: (0..).zip(rows).map(record).collect(),
            unused,
            by_code: Index::default(),
            codes: firsts.len(),
        };
        rows.by_code = Index::with_room(rows.codes, rows.len());
        for at in firsts {
            let code = rows.get(at as usize).code;
            rows.by_code.insert(code.0, at as usize, |_| false);
        }
        rows
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn codes(&self) -> usize {
        self.codes
    }

    #[inline(always)]
    pub(crate) fn get(&self, at: usize) -> Row {
        let [high, low, lat, lon, rural, region, name, mark] = self.records.get(at);
        Row {
            code: Code(((high as u64) << 32 | u64::from(low as u32)) << self.unused),
            spot: Spot::from_fields([lat, lon, rural]),
            region: region as RegionId,
            name: name as u32,
            name_mark: mark as u32,
        }
    }

    /// Whether any code is longer than a British outward code.
    pub(crate) fn has_long_codes(&self) -> bool {
        self.len() > 0 && self.unused < 32
    }

    pub(crate) fn none(&self) -> Run<'_> {
        self.run(0, 0)
    }

    pub(crate) fn of(&self, code: Code) -> Run<'_> {
        let has_code = |at| self.get(at).code == code;
        let Some(start) = self.by_code.find(code.0, has_code) else {
            return self.none();
        };
        let end = (start + 1..self.len()).find(|&at| !has_code(at));
        self.run(start, end.unwrap_or(self.len()))
    }

    pub(crate) fn starting(&self, prefix: Code) -> Run<'_> {
        let count = |before: &dyn Fn(Code) -> bool| {
            partition_point(self.len(), |at| before(self.get(at).code))
        };
        let last = prefix.last_extension();
        self.run(count(&|code| code < prefix), count(&|code| code <= last))
    }

    fn run(&self, start: usize, end: usize) -> Run<'_> {
        Run {
            rows: self,
            start,
            end,
        }
    }
}

impl Run<'_> {
    pub(crate) fn len(self) -> usize {
        self.end - self.start
    }

    pub(crate) fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub(crate) fn get(self, at: usize) -> Row {
        self.rows.get(self.start + at)
    }

    pub(crate) fn first(self) -> Option<Row> {
        self.iter().next()
    }

    /// The row that the post lists under this very name.
    pub(crate) fn listing(self, town: Key) -> Option<Row> {
        let is_listed = |&at: &usize| {
            let row = self.rows.get(at);
            row.name_mark == town as u32 && row.name != NAMELESS
        };
        let at = (self.start..self.end).find(is_listed)?;
        Some(self.rows.get(at))
    }

    /// Inlined, so that only the fields which a caller reads are unpacked.
    pub(crate) fn iter(self) -> impl Iterator<Item = Row> {
        (self.start..self.end).map(
            #[inline(always)]
            move |at| self.rows.get(at),
        )
    }
}
