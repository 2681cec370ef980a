//! A country's postcodes cut into runs that the same rows hold, in a table that stays in the cache however long the list is.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;
use waybill_places::zones::Postcodes;

/// The bits of a postcode's position that are below its first eight characters, and below its first three.
const AFTER_START: u32 = 8 * 8;
const AFTER_OPENING: u32 = 13 * 8;
/// A run that more rows hold is left to the full search.
const MOST_HOLDERS: usize = 8;
const COUNTED: usize = 24;

/// How many positions a row spans, and the place of a row that says the same.
pub(super) type Holder = (u128, u32);
type Holders = SmallVec<[Holder; 2]>;

#[derive(Default)]
pub(super) struct Runs {
    /// In order, from the lowest position.
    runs: Vec<Run>,
    /// Where those that open with the same characters are, so that a long list is searched as a short one.
    openings: HashMap<u32, Range<u32>>,
    /// Each different list, once.
    holders: Vec<Holders>,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Run {
    /// The first eight characters of its first position.
    start: u64,
    holders: u32,
}

impl Runs {
    /// `alike` gives for each row the first that says the same. Rows of longer codes get no runs.
    pub fn new(rows: &[Postcodes], alike: &[u32]) -> Self {
        let mut changes = Vec::with_capacity(2 * rows.len());
        for (at, row) in rows.iter().enumerate() {
            changes.push((row.first, at));
            changes.extend(row.last.checked_add(1).map(|after| (after, at)));
        }
        if changes
            .iter()
            .any(|(position, _)| position.trailing_zeros() < AFTER_START)
        {
            return Self::default();
        }
        changes.sort();
        let mut table = Self::default();
        let mut numbers = HashMap::default();
        let mut open = BTreeSet::new();
        for changes in changes.chunk_by(|a, b| a.0 == b.0) {
            for (_, row) in changes {
                if !open.remove(row) {
                    open.insert(*row);
                }
            }
            let latest = open.iter().rev().take(MOST_HOLDERS + 1);
            let holders = latest.map(|&at| (rows[at].last - rows[at].first, alike[at]));
            let number =
                *numbers
                    .entry(holders.collect())
                    .or_insert_with_key(|holders: &Holders| {
                        table.holders.push(holders.clone());
                        table.holders.len() as u32 - 1
                    });
            table.push(changes[0].0, number);
        }
        table
    }

    fn push(&mut self, first: u128, holders: u32) {
        let at = self.runs.len() as u32;
        self.openings.entry(opening(first)).or_insert(at..at).end = at + 1;
        let start = start(first);
        self.runs.push(Run { start, holders });
    }

    /// The rows that hold `asked`, the latest first, if it lies within one run.
    pub fn holders(&self, asked: Postcodes) -> Option<&[Holder]> {
        let near = match self.openings.get(&opening(asked.first)) {
            Some(near) => near.start as usize..near.end as usize,
            None => 0..self.runs.len(),
        };
        let has_begun = |run: &Run| run.start <= start(asked.first);
        // Counting a few reads them all at once, where halving waits for each in turn.
        let next = near.start
            + match &self.runs[near] {
                few if few.len() <= COUNTED => few.iter().filter(|run| has_begun(run)).count(),
                many => many.partition_point(has_begun),
            };
        if self
            .runs
            .get(next)
            .is_some_and(|run| run.start <= start(asked.last))
        {
            return None;
        }
        let holders = &self.holders[self.runs[next.checked_sub(1)?].holders as usize];
        (holders.len() <= MOST_HOLDERS).then_some(holders)
    }
}

fn start(position: u128) -> u64 {
    (position >> AFTER_START) as u64
}

fn opening(position: u128) -> u32 {
    (position >> AFTER_OPENING) as u32
}
