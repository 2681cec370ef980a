//! The empty room in a box, as the largest cuboids that hold nothing. They may overlap each other.

use smallvec::SmallVec;

use crate::shapes::{Length, Sides, is_within, volume};

#[derive(Debug, Clone, Copy)]
pub struct Space {
    pub at: Sides,
    /// The opposite corner.
    end: Sides,
}

type List = SmallVec<[Space; 16]>;

/// What is left of a space beyond one of the six faces of something that reaches into it.
struct Part {
    space: Space,
    face: u8,
    is_kept: bool,
}

type Parts = SmallVec<[Part; 24]>;

pub struct Spaces {
    list: List,
    /// A space with a side shorter than this is of no use to any unit.
    shortest: Length,
    /// Past this many the smallest are given up, so that a unit costs the same in any box.
    most: usize,
}

impl Spaces {
    pub fn of_empty_box(sides: Sides, shortest: Length, most: usize) -> Self {
        let whole = Space::new([0; 3], sides);
        Self {
            list: List::from_slice(&[whole]),
            shortest,
            most,
        }
    }

    pub fn all(&self) -> &[Space] {
        &self.list
    }

    /// Replaces each space that `taken` reaches into with its parts on each side of `taken`.
    pub fn occupy(&mut self, taken: &Space) {
        let mut parts = Parts::new();
        let mut beside = List::new();
        self.list.retain(|space| {
            if !space.touches(taken) {
                return true;
            }
            let is_reached = space.overlaps(taken);
            match is_reached {
                true => space.parts_around(taken, self.shortest, &mut parts),
                false => beside.push(*space),
            }
            !is_reached
        });
        // A part lies against its face, so only a space that does too can hold it.
        let parts = &mut parts[..];
        for at in 0..parts.len() {
            let Part { space, face, .. } = parts[at];
            parts[at].is_kept = false;
            let holds_it =
                |other: &Part| other.face == face && other.is_kept && other.space.holds(&space);
            if !parts.iter().any(holds_it) && !beside.iter().any(|other| other.holds(&space)) {
                parts[at].is_kept = true;
                self.list.push(space);
            }
        }
        if self.list.len() > self.most {
            self.keep_largest();
        }
    }

    fn keep_largest(&mut self) {
        let sized = self
            .list
            .iter()
            .map(|space| (volume(space.sides()), *space));
        let mut sized: SmallVec<[_; 32]> = sized.collect();
        sized.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.list.clear();
        self.list
            .extend(sized[..self.most].iter().map(|(_, space)| *space));
    }
}

impl Space {
    pub fn new(at: Sides, sides: Sides) -> Self {
        let end = [at[0] + sides[0], at[1] + sides[1], at[2] + sides[2]];
        Self { at, end }
    }

    #[inline]
    pub fn sides(&self) -> Sides {
        let Self { at, end } = self;
        [end[0] - at[0], end[1] - at[1], end[2] - at[2]]
    }

    fn touches(&self, other: &Self) -> bool {
        is_within(self.at, other.end) & is_within(other.at, self.end)
    }

    fn overlaps(&self, other: &Self) -> bool {
        (0..3).all(|axis| self.at[axis] < other.end[axis] && other.at[axis] < self.end[axis])
    }

    #[inline]
    fn holds(&self, other: &Self) -> bool {
        is_within(self.at, other.at) & is_within(other.end, self.end)
    }

    fn parts_around(&self, taken: &Self, shortest: Length, parts: &mut Parts) {
        for axis in 0..3 {
            let before = (self.at[axis], taken.at[axis]);
            let beyond = (taken.end[axis], self.end[axis]);
            for (face, (start, end)) in (2 * axis as u8..).zip([before, beyond]) {
                if end >= start + shortest {
                    let mut space = *self;
                    space.at[axis] = start;
                    space.end[axis] = end;
                    parts.push(Part {
                        space,
                        face,
                        is_kept: true,
                    });
                }
            }
        }
    }
}
