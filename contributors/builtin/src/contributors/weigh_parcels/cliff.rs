//! Finds the small change to one side or weight that saves most for its size.
//!
//! A smaller parcel never costs more. So the most that a field can save is what it saves at the end of
//! its reach, and halving finds the least change that saves as much.

use compact_str::format_compact;
use rust_decimal::Decimal as Exact;
use waybill_schemas::{Cliff, Decimal, LengthUnit, Mass, MassUnit, Text, WeightBasis};

use super::shipment::{Entry, Shipment};
use super::weigh::Weighed;
use crate::exact::{self, ONE_WEIGHT, Weight};
use crate::tariffs::terms::Per;

const WEIGHT: usize = 3;
const FIELDS: [&str; 4] = ["size.length", "size.width", "size.height", "weight.value"];

/// What a change wins: weight, and then places in the list of formats.
type Saving = (Weight, usize);

/// One field of one parcel, and how far it may shrink.
#[derive(Clone, Copy)]
struct Reach {
    parcel: usize,
    field: usize,
    /// The smallest change worth naming, in the input's unit and in small units.
    notch: (Decimal, u128),
    notches: u64,
}

impl Shipment<'_> {
    pub fn cliff(&self) -> Option<Cliff> {
        let tariff = self.tariff;
        let is_smooth =
            tariff.step.is_none() && tariff.volumetric_over == 0 && tariff.surcharges.is_empty();
        if is_smooth && tariff.formats.is_empty() {
            return None;
        }
        let counts = |parcel: usize, field| {
            let basis = match tariff.per {
                Per::Parcel => self.entries[parcel].weighed.charge.basis,
                Per::Shipment => self.charge.basis,
            };
            let idle = if field == WEIGHT {
                WeightBasis::Volumetric
            } else {
                WeightBasis::Actual
            };
            basis != idle || !tariff.formats.is_empty()
        };
        let (saving, reach) = self.steepest(counts, |parcel, now| self.saving(parcel, now))?;
        Some(self.describe(saving, &reach))
    }

    /// The best change by another measure, with what it saves. `saving` is told an entry and how its parcels would weigh.
    pub fn steepest_by(&self, saving: impl Fn(usize, &Weighed) -> u128) -> Option<(Cliff, u128)> {
        let ((saves, _), reach) =
            self.steepest(|_, _| true, |parcel, now| (saving(parcel, now), 0))?;
        Some((self.describe((0, 0), &reach), saves))
    }

    /// `counts` says whether a parcel's field is worth trying.
    fn steepest(
        &self,
        counts: impl Fn(usize, usize) -> bool,
        saving: impl Fn(usize, &Weighed) -> Saving,
    ) -> Option<(Saving, Reach)> {
        let saving = |reach: &Reach, notches| saving(reach.parcel, &self.reduced(reach, notches));
        let mut best: Option<(Saving, Reach)> = None;
        for parcel in 0..self.entries.len() {
            let fields = (0..FIELDS.len()).filter(|field| counts(parcel, *field));
            for reach in fields.filter_map(|field| self.reach(parcel, field)) {
                let at_most = saving(&reach, reach.notches);
                let beats_best = |saves, notches| {
                    best.is_none_or(|(most, far)| is_steeper((saves, notches), (most, far.notches)))
                };
                if at_most > (0, 0) && beats_best(at_most, 1) {
                    let (saves, reach) = shortened(reach, at_most, saving);
                    if beats_best(saves, reach.notches) {
                        best = Some((saves, reach));
                    }
                }
            }
        }
        best
    }

    /// A side may lose up to one of the tariff's units, and a weight a tenth of one.
    fn reach(&self, parcel: usize, field: usize) -> Option<Reach> {
        let Entry { input, piece, .. } = &self.entries[parcel];
        let sides = piece.sides?;
        let (notch, size, most) = if field == WEIGHT {
            let unit = input.weight.unit;
            let value = weight_notch(input.weight.unit);
            (
                (
                    value,
                    exact::weight(Mass { value, unit }, self.tariff.mass_unit),
                ),
                piece.weight,
                ONE_WEIGHT / 10,
            )
        } else {
            let unit = input.size?.unit;
            let value = length_notch(unit);
            (
                (value, exact::length(value, unit, unit).into()),
                sides[field].into(),
                exact::nanometres(self.tariff.length_unit).into(),
            )
        };
        // Losing over a fifth of anything makes it another parcel.
        let notches = (size.min(most * 5) as u64 / 5) / notch.1 as u64;
        (notches > 0).then_some(Reach {
            parcel,
            field,
            notch,
            notches,
        })
    }

    fn reduced(&self, reach: &Reach, notches: u64) -> Weighed {
        let mut smaller = self.entries[reach.parcel].piece;
        let less = reach.notch.1 * u128::from(notches);
        match &mut smaller.sides {
            Some(sides) if reach.field != WEIGHT => sides[reach.field] -= less as u64,
            _ => smaller.weight -= less,
        }
        self.tariff.weigh(&smaller)
    }

    fn saving(&self, parcel: usize, now: &Weighed) -> Saving {
        let Entry { input, weighed, .. } = &self.entries[parcel];
        let each = weighed
            .charge
            .chargeable
            .saturating_sub(now.charge.chargeable);
        let saved = match self.as_one_with(parcel, now) {
            Some(all) => self.charge.chargeable.saturating_sub(all),
            None => each * u128::from(input.count()),
        };
        let place = |format: Option<usize>| format.unwrap_or(self.tariff.formats.len());
        let places = place(weighed.format).saturating_sub(place(now.format));
        // With no step every gram saves a gram, which is a slope and no cliff.
        let drops_a_rule = now.load.minimum < weighed.load.minimum
            || (now.load.volume == 0 && weighed.load.volume > 0);
        match self.tariff.step.is_some() || drops_a_rule {
            true => (saved, places),
            false => (0, places),
        }
    }

    fn describe(&self, (saved, places): Saving, reach: &Reach) -> Cliff {
        let Entry { input, weighed, .. } = &self.entries[reach.parcel];
        let formats = &self.tariff.formats;
        let notch = reach.notch.0;
        let length_unit = input
            .size
            .filter(|_| reach.field != WEIGHT)
            .map(|size| size.unit.as_str());
        let mut path = match reach.parcel {
            0 => Text::const_new("parcels[0]."),
            parcel => format_compact!("parcels[{parcel}]."),
        };
        path.push_str(FIELDS[reach.field]);
        Cliff {
            path,
            reduce_by: Decimal(Exact::new(
                notch.mantissa() as i64 * reach.notches as i64,
                notch.scale(),
            )),
            unit: Text::const_new(length_unit.unwrap_or(input.weight.unit.as_str())),
            saves: exact::shown_weight(saved),
            format: (places > 0).then(|| {
                formats[weighed.format.unwrap_or(formats.len()) - places]
                    .0
                    .clone()
            }),
        }
    }
}

/// The least change that saves as much as the whole reach does, and what it saves.
fn shortened(
    mut reach: Reach,
    mut saves: Saving,
    saving: impl Fn(&Reach, u64) -> Saving,
) -> (Saving, Reach) {
    let mut too_few = 0;
    while too_few + 1 < reach.notches {
        let middle = too_few.midpoint(reach.notches);
        match saving(&reach, middle) {
            enough if enough >= saves => {
                reach.notches = middle;
                saves = enough;
            }
            _ => too_few = middle,
        }
    }
    (saves, reach)
}

/// Whether one saving is more for each notch than another.
fn is_steeper((one, notches): (Saving, u64), (other, other_notches): (Saving, u64)) -> bool {
    let times = |(weight, places): Saving, by: u64| (weight * u128::from(by), places * by as usize);
    times(one, other_notches) > times(other, notches)
}

fn length_notch(unit: LengthUnit) -> Decimal {
    Decimal(match unit {
        LengthUnit::Millimetre => Exact::ONE,
        LengthUnit::Centimetre | LengthUnit::Inch => Exact::new(1, 1),
        LengthUnit::Metre | LengthUnit::Foot | LengthUnit::Yard => Exact::new(1, 3),
    })
}

fn weight_notch(unit: MassUnit) -> Decimal {
    Decimal(match unit {
        MassUnit::Gram => Exact::TEN,
        MassUnit::Ounce => Exact::new(1, 1),
        MassUnit::Kilogram | MassUnit::Pound => Exact::new(1, 2),
    })
}
