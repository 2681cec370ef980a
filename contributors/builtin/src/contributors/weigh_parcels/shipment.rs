//! Weighs all of a consignment's parcels for one service, and writes down the working.

use smallvec::SmallVec;
use waybill_schemas::{ChargeableWeight, Decimal, Parcel, ParcelWeight, Size, Text, WeightBasis};

use super::weigh::{Charge, Load, Piece, Weighed};
use crate::exact::{
    Length, METRE, ONE_WEIGHT, Volume, Weight, divide_up, shown_length, shown_weight,
};
use crate::tariffs::tariff::Tariff;
use crate::tariffs::terms::Per;

const LONGEST_SIDE: Length = 1_000 * METRE;
const GREATEST_VOLUME: Volume = 1_000_000 * (METRE as Volume).pow(3);

pub struct Shipment<'a> {
    pub tariff: &'a Tariff,
    pub entries: SmallVec<[Entry<'a>; 1]>,
    pub load: Load,
    pub charge: Charge,
}

pub struct Entry<'a> {
    pub input: &'a Parcel,
    pub piece: Piece,
    pub weighed: Weighed,
}

impl<'a> Shipment<'a> {
    pub fn new(tariff: &'a Tariff, parcels: &'a [Parcel]) -> Result<Self, String> {
        let (mut entries, mut load, mut volume) =
            (SmallVec::with_capacity(parcels.len()), Load::default(), 0);
        for (n, input) in parcels.iter().enumerate() {
            let piece = tariff.piece(input);
            if piece
                .sides
                .is_some_and(|sides| sides.iter().any(|side| *side > LONGEST_SIDE))
            {
                return Err(format!(
                    "parcels[{n}].size: a side is over the limit of 1,000 m; check its unit"
                ));
            }
            let weighed = tariff.weigh(&piece);
            volume = weighed
                .measures
                .volume
                .saturating_mul(input.count().into())
                .saturating_add(volume);
            if volume > GREATEST_VOLUME {
                return Err(format!(
                    "parcels[{n}].size: the parcels are over the limit of 1,000,000 m³; check their unit"
                ));
            }
            load = load.with(weighed.load, input.count(), u128::saturating_add);
            entries.push(Entry {
                input,
                piece,
                weighed,
            });
        }
        let charge = match tariff.per {
            Per::Parcel => added_up(tariff, &entries, &load),
            Per::Shipment => tariff.charge(&load),
        };
        Ok(Self {
            tariff,
            entries,
            load,
            charge,
        })
    }

    /// `refusal` is the flag of a service that does not make the journey, whatever the parcels.
    pub fn working(&self, service: &Text, refusal: Option<&'static str>) -> ChargeableWeight {
        let is_measured = self.entries.iter().all(|entry| entry.piece.sides.is_some());
        let (mut flags, within_limits) = self.flags();
        flags.extend(refusal.map(Text::const_new));
        let is_taken = within_limits && refusal.is_none();
        ChargeableWeight {
            service: service.clone(),
            unit: self.tariff.mass_unit,
            actual: shown_weight(self.load.actual),
            volumetric: self.shown_volumetric(&self.charge).filter(|_| is_measured),
            chargeable: shown_weight(self.charge.chargeable),
            basis: self.charge.basis,
            eligible: (!is_taken || is_measured || !self.tariff.limits_size()).then_some(is_taken),
            flags,
            parcels: self
                .entries
                .iter()
                .map(|entry| self.working_of(entry))
                .collect(),
            cliff: (is_measured && is_taken).then(|| self.cliff()).flatten(),
        }
    }

    /// Whether `weight` is this shipment's, and not one that somebody put in its place.
    pub fn gives(&self, weight: &ChargeableWeight) -> bool {
        self.entries.len() == weight.parcels.len()
            && shown_weight(self.charge.chargeable) == weight.chargeable
    }

    /// Where the shipment is weighed as one, its chargeable weight if one entry's parcels weighed as `now`.
    pub fn as_one_with(&self, parcel: usize, now: &Weighed) -> Option<Weight> {
        (self.tariff.per == Per::Shipment).then(|| {
            let Entry { input, weighed, .. } = &self.entries[parcel];
            let rest = self
                .load
                .with(weighed.load, input.count(), u128::saturating_sub);
            let load = rest.with(now.load, input.count(), u128::saturating_add);
            self.tariff.charge(&load).chargeable
        })
    }

    /// Every flag that any parcel raises, and whether the service takes them all.
    fn flags(&self) -> (Vec<Text>, bool) {
        let tariff = self.tariff;
        let mut flags = Vec::<Text>::new();
        let mut within_limits = true;
        let mut raise = |flag: &str| {
            if !flags.iter().any(|raised| raised == flag) {
                flags.push(flag.into());
            }
        };
        for entry in &self.entries {
            let Weighed {
                measures, format, ..
            } = &entry.weighed;
            let refusals = [
                ("over_weight_limit", measures.weight > tariff.limits.weight),
                ("over_size_limit", measures.larger_than(&tariff.limits)),
                (
                    "fits_no_format",
                    format.is_none() && !tariff.formats.is_empty(),
                ),
            ];
            for (flag, _) in refusals.into_iter().filter(|(_, refused)| *refused) {
                raise(flag);
                within_limits = false;
            }
            self.flags_of(entry).for_each(|flag| raise(&flag));
        }
        (flags, within_limits)
    }

    /// Where a step rounds it anyway, four places are enough to show why.
    fn shown_volumetric(&self, charge: &Charge) -> Option<Decimal> {
        let last_place = self.tariff.step.map_or(1, |_| ONE_WEIGHT / 10_000);
        above_zero(divide_up(charge.volumetric, last_place) * last_place)
    }

    fn flags_of(&self, entry: &Entry) -> impl Iterator<Item = Text> {
        self.tariff
            .flags_of(&entry.weighed, entry.piece.sides.is_some())
    }

    fn working_of(&self, entry: &Entry) -> ParcelWeight {
        let Weighed {
            measures,
            load,
            charge,
            ..
        } = &entry.weighed;
        let unit = self.tariff.length_unit;
        ParcelWeight {
            size: entry.piece.sides.map(|_| {
                let [length, width, height] = measures.sides.map(|side| shown_length(side, unit));
                Size {
                    length,
                    width,
                    height,
                    unit,
                }
            }),
            actual: shown_weight(load.actual),
            volumetric: self.shown_volumetric(charge),
            minimum: above_zero(load.minimum),
            chargeable: (self.tariff.per == Per::Parcel).then(|| shown_weight(charge.chargeable)),
            format: entry
                .piece
                .sides
                .and(self.tariff.format_of(&entry.weighed).cloned()),
            count: entry.input.count(),
            flags: self.flags_of(entry).collect(),
        }
    }
}

fn added_up(tariff: &Tariff, entries: &[Entry], load: &Load) -> Charge {
    let each = entries
        .iter()
        .map(|entry| (entry.weighed.charge, u128::from(entry.input.count())));
    let bases = each.clone().map(|(charge, _)| charge.basis);
    Charge {
        volumetric: tariff.volumetric(load),
        chargeable: each.map(|(charge, count)| charge.chargeable * count).sum(),
        basis: bases
            .reduce(|one, other| {
                if one == other {
                    one
                } else {
                    WeightBasis::Mixed
                }
            })
            .unwrap_or(WeightBasis::Actual),
    }
}

fn above_zero(weight: Weight) -> Option<Decimal> {
    (weight > 0).then(|| shown_weight(weight))
}
