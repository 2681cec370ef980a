//! Fills one box. Each line goes in as grids of units, at the free corner that is nearest the box's own.

use smallvec::SmallVec;

use crate::shapes::{Block, Line, Sides, Weight, is_within, least_by};
use crate::space::{Space, Spaces};

pub type Blocks = SmallVec<[Block; 5]>;

/// The side of a unit along which a grid grows first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Growth {
    /// As a row does.
    Longest,
    /// As a pile does.
    Shortest,
}

pub struct Filling {
    growth: Growth,
    /// What the box can still bear.
    load: Weight,
    spaces: Spaces,
    pub blocks: Blocks,
}

impl Filling {
    pub fn new(spaces: Spaces, load: Weight, growth: Growth) -> Self {
        Self {
            growth,
            load,
            spaces,
            blocks: Blocks::new(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.spaces.all().is_empty()
    }

    /// Puts in as many of the line's units as will go, and says how many that is.
    pub fn add(&mut self, line: &Line) -> u64 {
        let bearable = match line.weight.checked_mul(line.units) {
            Some(weight) if weight <= self.load => line.units,
            _ => self.load / line.weight,
        };
        let mut added = 0;
        while added < bearable
            && let Some(block) = self.next_block(line, bearable - added)
        {
            self.spaces.occupy(&Space::new(
                block.at,
                [0, 1, 2].map(|axis| block.grid[axis] * block.sides[axis]),
            ));
            added += block.units();
            self.blocks.push(block);
        }
        self.load -= added * line.weight;
        added
    }

    /// Units are turned so that most of them go in, and then so that they come closest to a wall.
    fn next_block(&self, line: &Line, wanted: u64) -> Option<Block> {
        let fitting = self
            .spaces
            .all()
            .iter()
            .filter(|space| line.fits(space.sides()));
        let space = fitting.min_by_key(|space| space.at.iter().sum::<u64>())?;
        let turns = line.turns().filter(|turn| is_within(*turn, space.sides()));
        let sides = least_by(turns, |&turn| {
            let left_out = match wanted {
                1 => 0,
                _ => wanted.saturating_sub(capacity(space.sides(), turn)),
            };
            (left_out, -snugness(space.sides(), turn))
        })?;
        Some(Block {
            item: line.item,
            at: space.at,
            sides,
            grid: self.grid(space.sides(), sides, wanted),
        })
    }

    /// Whole rows and whole layers, of no more units than are wanted.
    fn grid(&self, space: Sides, unit: Sides, mut wanted: u64) -> [u64; 3] {
        let mut grid = [1; 3];
        if wanted == 1 {
            return grid;
        }
        let mut axes = [0, 1, 2];
        axes.sort_by_key(|&axis| unit[axis]);
        if self.growth == Growth::Longest {
            axes.reverse();
        }
        for axis in axes {
            grid[axis] = wanted.min(space[axis] / unit[axis]);
            wanted /= grid[axis];
        }
        grid
    }
}

fn capacity(space: Sides, unit: Sides) -> u64 {
    let along = [0, 1, 2].map(|axis| space[axis] / unit[axis]);
    along.into_iter().fold(1, u64::saturating_mul)
}

/// The greatest share of a side of the space that the unit takes up.
fn snugness(space: Sides, unit: Sides) -> f64 {
    let shares = [0, 1, 2].map(|axis| unit[axis] as f64 / space[axis] as f64);
    shares.into_iter().fold(0.0, f64::max)
}
