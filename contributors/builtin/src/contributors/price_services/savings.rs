//! What a slightly smaller parcel, or a box that is cut to its goods, would save in money.

use compact_str::format_compact;
use rust_decimal::Decimal as Exact;
use smallvec::SmallVec;
use waybill_prices::{Circumstances, Load, Offer, Piece, Weight};
use waybill_schemas::{
    Decimal, LengthUnit, PackedParcel, Packing, Parcel, PriceCliff, Size, SmallerBox,
};

use crate::contributors::weigh_parcels::{Shipment, Weighed};
use crate::exact::shown_weight;

/// Each change prices all the parcels again, so a longer list of them gets no advice.
pub const MOST_ENTRIES: usize = 20;
/// No currency has a finer unit.
const MONEY_SCALE: u32 = 3;
/// What is allowed for the card of a box that is cut down.
const WALL_MILLIMETRES: u32 = 5;

pub struct WhatIf<'a> {
    pub shipment: Shipment<'a>,
    pub pieces: &'a [Piece<'a>],
    pub offer: Offer<'a>,
    pub circumstances: Circumstances<'a>,
    pub total: Decimal,
}

impl WhatIf<'_> {
    pub fn cliff(&self, is_packed: bool) -> Option<PriceCliff> {
        let saving = |parcel, now: &Weighed| {
            let Some(mut saves) = self.saves(parcel, now) else {
                return 0;
            };
            saves.rescale(MONEY_SCALE);
            saves.mantissa().unsigned_abs()
        };
        let (change, saves) = self.shipment.steepest_by(saving)?;
        Some(PriceCliff {
            path: if is_packed {
                format_compact!("packing.{}", change.path)
            } else {
                change.path
            },
            reduce_by: change.reduce_by,
            unit: change.unit,
            saves: Decimal(Exact::try_from_i128_with_scale(saves as i128, MONEY_SCALE).ok()?),
        })
    }

    /// The box that it would pay most to cut down.
    pub fn smaller_box(&self, packing: &Packing) -> Option<SmallerBox> {
        let tariff = self.shipment.tariff;
        let boxes = packing
            .parcels
            .iter()
            .enumerate()
            .filter_map(|(n, packed)| {
                let size = cut_down(packed)?;
                let parcel = Parcel {
                    size: Some(size),
                    ..packed.into()
                };
                Some(SmallerBox {
                    saves: Decimal(self.saves(n, &tariff.weigh(&tariff.piece(&parcel)))?),
                    path: format_compact!("packing.parcels[{n}]"),
                    size,
                })
            });
        boxes.max_by_key(|smaller| smaller.saves)
    }

    /// What it saves, if anything, that one entry's parcels weigh as `now`.
    fn saves(&self, parcel: usize, now: &Weighed) -> Option<Exact> {
        let tariff = self.shipment.tariff;
        let weight = |chargeable| Weight::chargeable(shown_weight(chargeable), tariff.mass_unit);
        let flags: SmallVec<[_; 2]> = tariff.flags_of(now, true).collect();
        let as_one = self.shipment.as_one_with(parcel, now);
        let is_as_heavy = match as_one {
            Some(all) => all == self.shipment.charge.chargeable,
            None => {
                now.charge.chargeable == self.shipment.entries[parcel].weighed.charge.chargeable
            }
        };
        if is_as_heavy && *flags == *self.pieces[parcel].flags {
            return None;
        }
        let mut pieces = SmallVec::<[Piece; 2]>::from_slice(self.pieces);
        pieces[parcel] = Piece {
            weight: weight(now.charge.chargeable),
            format: tariff.format_of(now).map(|format| format.as_str()),
            flags: &flags,
            ..pieces[parcel]
        };
        let load = Load {
            pieces: &pieces,
            as_one: as_one.map(weight),
        };
        let total = self.offer.total(&load, &self.circumstances).ok()?;
        (total < self.total).then(|| self.total.saturating_sub(total.0))
    }
}

/// The outside of a box that has no room to spare.
fn cut_down(packed: &PackedParcel) -> Option<Size> {
    let outside = packed.size?;
    let mut goods = [Exact::ZERO; 3];
    for unit in &packed.placed {
        let (at, size) = unit.at.zip(unit.size)?;
        for (axis, reach) in goods.iter_mut().enumerate() {
            *reach = (at.0[axis].0 + size.0[axis].0).max(*reach);
        }
    }
    let to_millimetres = outside.unit.in_centimetres() * Exact::TEN;
    let side = |now: Decimal, goods: Exact| {
        let least = goods.ceil() + Exact::from(2 * WALL_MILLIMETRES);
        Decimal(least.min(now.0 * to_millimetres))
    };
    packed.box_name.as_ref().map(|_| Size {
        length: side(outside.length, goods[0]),
        width: side(outside.width, goods[1]),
        height: side(outside.height, goods[2]),
        unit: LengthUnit::Millimetre,
    })
}
