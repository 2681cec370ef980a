//! Adds up a price, line by line.
//!
//! For each parcel: the base price, less discounts, raised to the minimum, plus amounts, plus percentages of all that.
//! Then, once, what is charged for the shipment. Each line is rounded as it is worked out.

use std::num::Saturating;

use waybill_schemas::{Date, Decimal, NoPrice, QuoteLine, Text};

use crate::card::Card;
use crate::charges::{Charge, Circumstances, Fee, Per};
use crate::money::{Minor, NOTHING, percent_of};
use crate::offer::Offer;
use crate::weight::Weight;

static BASE: Text = Text::const_new("base");
static MINIMUM: Text = Text::const_new("minimum charge");

pub struct Load<'a> {
    pub pieces: &'a [Piece<'a>],
    /// Where the service weighs the shipment as one. The pieces' weights then play no part.
    pub as_one: Option<Weight>,
}

/// `count` parcels that are alike.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub count: u32,
    pub weight: Weight,
    pub format: Option<&'a str>,
    pub flags: &'a [Text],
}

pub struct Price {
    pub total: Decimal,
    pub currency: &'static str,
    /// They add up to the total.
    pub lines: Vec<QuoteLine>,
    /// Whether a surcharge was left out that may apply.
    pub is_lower_bound: bool,
}

impl Offer<'_> {
    pub fn price(&self, load: &Load, delivery: &Circumstances) -> Result<Price, NoPrice> {
        let currency = self.card?.currency;
        let mut lines = Vec::<QuoteLine>::with_capacity(self.surcharges.len() + 1);
        let mut bill = Bill::new(self, delivery, |name: &Text, amount| {
            let amount = currency.shown(amount);
            if amount.is_zero() && !lines.is_empty() {
                return;
            }
            match lines.iter_mut().find(|line| line.name == *name) {
                Some(line) => line.amount.0 = line.amount.saturating_add(amount.0),
                None => lines.push(QuoteLine {
                    name: name.clone(),
                    amount,
                }),
            }
        })?;
        bill.charge(load)?;
        Ok(Price {
            total: currency.shown(bill.total),
            currency: currency.code,
            is_lower_bound: bill.is_lower_bound,
            lines,
        })
    }

    /// That of [`Self::price`], for less than its lines cost.
    pub fn total(&self, load: &Load, delivery: &Circumstances) -> Result<Decimal, NoPrice> {
        let mut bill = Bill::new(self, delivery, |_, _| {})?;
        bill.charge(load)?;
        Ok(bill.card.currency.shown(bill.total))
    }
}

/// What has been charged so far.
struct Bill<'a, Note> {
    day: Date,
    discounts: &'a [(&'a Charge, &'a Fee)],
    surcharges: &'a [(&'a Charge, &'a Fee)],
    card: &'a Card,
    delivery: &'a Circumstances<'a>,
    /// Is told each line's name and amount.
    note: Note,
    total: Minor,
    is_lower_bound: bool,
}

impl<'a, Note: FnMut(&Text, Minor)> Bill<'a, Note> {
    fn new(offer: &'a Offer, delivery: &'a Circumstances<'a>, note: Note) -> Result<Self, NoPrice> {
        Ok(Self {
            day: offer.day,
            discounts: &offer.discounts,
            surcharges: &offer.surcharges,
            card: offer.card?,
            delivery,
            note,
            total: NOTHING,
            is_lower_bound: false,
        })
    }

    fn charge(&mut self, load: &Load) -> Result<(), NoPrice> {
        let usual = load.as_one.map_or(Per::Parcel, |_| Per::Shipment);
        let per = |fee: &Fee| fee.per.unwrap_or(usual);
        let is_by_parcel = |fee: &Fee| usual == Per::Parcel && per(fee) == Per::Parcel;
        // What the shipment's percentages are taken of.
        let mut all = match load.as_one {
            Some(weight) => self.carriage(weight, None, 1, load.pieces)?,
            None => NOTHING,
        };
        for piece in load.pieces {
            let alone = std::slice::from_ref(piece);
            let mut each = match usual {
                Per::Parcel => self.carriage(piece.weight, piece.format, piece.count, alone)?,
                Per::Shipment => NOTHING,
            };
            each += self.amounts(|fee| per(fee) == Per::Parcel, piece.count, alone)?;
            self.percentages(is_by_parcel, each, piece.count, alone);
            all += times(each, piece.count);
        }
        let once = self.amounts(|fee| per(fee) == Per::Shipment, 1, load.pieces)?;
        self.percentages(is_by_parcel, once, 1, load.pieces);
        self.percentages(|fee| !is_by_parcel(fee), all + once, 1, load.pieces);
        Ok(())
    }

    /// The base price, less discounts and raised to the minimum.
    /// This and the next two charge `count` times, and return what they charged for one.
    fn carriage(
        &mut self,
        weight: Weight,
        format: Option<&str>,
        count: u32,
        pieces: &[Piece],
    ) -> Result<Minor, NoPrice> {
        let currency = self.card.currency;
        let base = currency.round(self.card.price(weight, format, self.day)?);
        self.add(&BASE, base, count);
        let mut net = base;
        for (charge, fee) in self.discounts {
            if self.applies(charge, pieces) {
                let off = percent_of(base, fee.percent) + self.amount(fee)?;
                let off = off.min(net);
                self.add(&charge.name, -off, count);
                net -= off;
            }
        }
        let Some(minimum) = self.card.minimum.on(self.day) else {
            return Ok(net);
        };
        let least = currency.round(minimum.value).max(net);
        self.add(&MINIMUM, least - net, count);
        Ok(least)
    }

    fn amounts(
        &mut self,
        is_due: impl Fn(&Fee) -> bool,
        count: u32,
        pieces: &[Piece],
    ) -> Result<Minor, NoPrice> {
        let mut sum = NOTHING;
        for (charge, fee) in self.surcharges {
            if !fee.amount.is_zero() && is_due(fee) && self.applies(charge, pieces) {
                let amount = self.amount(fee)?;
                self.add(&charge.name, amount, count);
                sum += amount;
            }
        }
        Ok(sum)
    }

    fn percentages(
        &mut self,
        is_due: impl Fn(&Fee) -> bool,
        of: Minor,
        count: u32,
        pieces: &[Piece],
    ) {
        if of == NOTHING {
            return;
        }
        for (charge, fee) in self.surcharges {
            if !fee.percent.is_zero() && is_due(fee) && self.applies(charge, pieces) {
                self.add(&charge.name, percent_of(of, fee.percent), count);
            }
        }
    }

    fn amount(&self, fee: &Fee) -> Result<Minor, NoPrice> {
        let currency = self.card.currency;
        match fee.amount.is_zero() || fee.sign.is_none_or(|sign| sign.may_be(currency)) {
            true => Ok(currency.round(fee.amount)),
            false => Err(NoPrice::CurrenciesDiffer),
        }
    }

    /// Whether it applies to any of `pieces`.
    fn applies(&mut self, charge: &Charge, pieces: &[Piece]) -> bool {
        pieces.iter().any(|piece| {
            let applies = charge.applies(self.delivery, piece.flags);
            self.is_lower_bound |= applies.is_none();
            applies == Some(true)
        })
    }

    fn add(&mut self, name: &Text, each: Minor, count: u32) {
        let amount = times(each, count);
        self.total += amount;
        (self.note)(name, amount);
    }
}

fn times(each: Minor, count: u32) -> Minor {
    match count {
        1 => each,
        _ => each * Saturating(i128::from(count)),
    }
}
