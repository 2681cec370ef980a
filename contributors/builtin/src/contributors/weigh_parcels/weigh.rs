//! Applies a tariff to one parcel, and to a shipment of them.

use waybill_schemas::{Parcel, Text, WeightBasis};

use crate::exact::{self, Length, Volume, Weight};
use crate::tariffs::tariff::{LOADING_METRES, Measures, Tariff};
use crate::tariffs::terms::{Per, Rounding};

/// A parcel in small units, before any rule.
#[derive(Clone, Copy)]
pub struct Piece {
    pub weight: Weight,
    /// Length, width and height, as the input has them.
    pub sides: Option<[Length; 3]>,
    pub stackable: bool,
}

/// What a parcel adds to a shipment. Volume and floor are summed before they are divided.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub actual: Weight,
    pub volume: Volume,
    /// In square nanometres.
    pub floor: u128,
    pub minimum: Weight,
}

pub struct Weighed {
    pub measures: Measures,
    pub load: Load,
    pub charge: Charge,
    /// Into the tariff's formats.
    pub format: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Charge {
    /// Zero where no volume counts.
    pub volumetric: Weight,
    pub chargeable: Weight,
    pub basis: WeightBasis,
}

impl Load {
    /// This load with `count` of `other` added or taken away.
    pub fn with(self, other: Self, count: u32, add: impl Fn(u128, u128) -> u128) -> Self {
        let sum = |own, each: u128| add(own, each.saturating_mul(count.into()));
        Self {
            actual: sum(self.actual, other.actual),
            volume: sum(self.volume, other.volume),
            floor: sum(self.floor, other.floor),
            minimum: sum(self.minimum, other.minimum),
        }
    }
}

impl Tariff {
    pub fn piece(&self, parcel: &Parcel) -> Piece {
        let sides = parcel.size.map(|size| {
            [size.length, size.width, size.height]
                .map(|side| exact::length(side, size.unit, self.length_unit))
        });
        Piece {
            weight: exact::weight(parcel.weight, self.mass_unit),
            sides,
            stackable: parcel.stackable != Some(false),
        }
    }

    #[inline]
    pub fn weigh(&self, piece: &Piece) -> Weighed {
        let [a, b, c] = piece
            .sides
            .map_or([0; 3], |sides| sides.map(|side| self.rounded(side)));
        let floor = u128::from(a) * u128::from(b);
        let sides = [
            a.max(b).max(c),
            a.min(b).max(a.max(b).min(c)),
            a.min(b).min(c),
        ];
        let measures = Measures {
            weight: piece.weight,
            sides,
            length_and_girth: sides[0] + 2 * (sides[1] + sides[2]),
            sum_of_sides: a + b + c,
            volume: floor * u128::from(c),
        };
        let load = self.load(&measures, if piece.stackable { 0 } else { floor });
        Weighed {
            measures,
            load,
            charge: self.charge(&load),
            format: self
                .formats
                .iter()
                .position(|(_, within)| !measures.over(within)),
        }
    }

    pub fn format_of(&self, weighed: &Weighed) -> Option<&Text> {
        weighed.format.map(|format| &self.formats[format].0)
    }

    /// A parcel's surcharges, and its format if it `is_measured`.
    pub fn flags_of(&self, weighed: &Weighed, is_measured: bool) -> impl Iterator<Item = Text> {
        let surcharges = self
            .surcharges
            .iter()
            .filter(|rule| weighed.measures.over(&rule.over));
        let format = self.format_of(weighed).filter(|_| is_measured);
        let by_floor = (weighed.load.floor > 0).then_some(Text::const_new(LOADING_METRES));
        surcharges
            .map(|rule| &rule.flag)
            .chain(format)
            .cloned()
            .chain(by_floor)
    }

    fn rounded(&self, side: Length) -> Length {
        let unit = exact::nanometres(self.length_unit);
        match self.sides {
            Rounding::AsGiven => side,
            Rounding::Up => side.div_ceil(unit) * unit,
            // No carrier measures a side as nothing.
            Rounding::Nearest => ((side + unit / 2) / unit).max(1) * unit,
        }
    }

    fn load(&self, measures: &Measures, floor: u128) -> Load {
        let surcharges = self
            .surcharges
            .iter()
            .filter(|rule| measures.over(&rule.over));
        let least = if self.per == Per::Parcel {
            self.minimum
        } else {
            0
        };
        let counts = measures.volume > self.volumetric_over;
        let by_volume = Load {
            actual: measures.weight,
            volume: if counts { measures.volume } else { 0 },
            floor: 0,
            minimum: surcharges.fold(least, |least, rule| least.max(rule.minimum)),
        };
        let by_floor = Load {
            volume: 0,
            floor,
            ..by_volume
        };
        match floor > 0 && self.volumetric(&by_floor) > self.volumetric(&by_volume) {
            true => by_floor,
            false => by_volume,
        }
    }

    pub fn volumetric(&self, load: &Load) -> Weight {
        self.by_volume.map_or(0, |rate| rate.of(load.volume))
            + self.by_floor.map_or(0, |rate| rate.of(load.floor))
    }

    #[inline]
    pub fn charge(&self, load: &Load) -> Charge {
        let volumetric = self.volumetric(load);
        let (greater, basis) = match volumetric > load.actual {
            true => (volumetric, WeightBasis::Volumetric),
            false => (load.actual, WeightBasis::Actual),
        };
        let heavy_step = self.heavy_step.filter(|(over, _)| greater > *over);
        let step = heavy_step.map(|(_, step)| step).or(self.step);
        let rounded = step.map_or(greater, |step| exact::divide_up(greater, step) * step);
        let minimum = load.minimum.max(self.minimum);
        Charge {
            volumetric,
            chargeable: rounded.max(minimum),
            basis: if minimum > rounded {
                WeightBasis::Minimum
            } else {
                basis
            },
        }
    }
}
