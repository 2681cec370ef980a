//! Surcharges and discounts, and when each applies.

use rust_decimal::Decimal as Exact;
use waybill_schemas::{Date, SignatureLevel, Text, words};

use crate::by_account::ByAccount;
use crate::by_zone::ByZone;
use crate::dated::Dated;
use crate::findings::{Finding, Findings, Line};
use crate::money::Sign;
use crate::zones::ZoneId;

pub(crate) struct Charge {
    pub name: Text,
    pub line: Line,
    pub when: Condition,
    pub unless: Option<Condition>,
    pub fees: ByAccount<ByZone<Dated<Fee>>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Fee {
    pub amount: Exact,
    pub sign: Option<Sign>,
    pub percent: Exact,
    /// By default, as the service weighs.
    pub per: Option<Per>,
}

words! {
    pub(crate) enum Per as "a thing to charge for" {
        Parcel = "parcel" | "package" | "piece",
        Shipment = "shipment" | "consignment",
    }
}

#[derive(Clone, PartialEq)]
pub enum Condition {
    Always,
    Residential,
    Rural,
    Remote,
    Signature,
    AdultSignature,
    /// A parcel's flag, or a zone of a surcharge list.
    Named(Text),
}

/// What is known of a delivery.
pub struct Circumstances<'a> {
    pub is_residential: bool,
    pub is_rural: Option<bool>,
    pub is_remote: Option<bool>,
    pub signature: SignatureLevel,
    /// The zones of surcharge lists that the destination is in, each as a [`word`](crate::word).
    pub zones: &'a [Text],
}

impl Condition {
    pub const WORDS: [(&str, Self); 6] = [
        ("always", Self::Always),
        ("residential", Self::Residential),
        ("rural", Self::Rural),
        ("remote", Self::Remote),
        ("signature", Self::Signature),
        ("adult_signature", Self::AdultSignature),
    ];

    pub(crate) fn name(&self) -> Option<&Text> {
        match self {
            Self::Named(name) => Some(name),
            _ => None,
        }
    }

    /// `None` if that is not known.
    fn holds(&self, delivery: &Circumstances, flags: &[Text]) -> Option<bool> {
        let is_listed = |name: &str| delivery.zones.iter().any(|zone| zone == name);
        match self {
            Self::Always => Some(true),
            Self::Residential => Some(delivery.is_residential),
            Self::Rural => is_listed("rural").then_some(true).or(delivery.is_rural),
            Self::Remote => is_listed("remote").then_some(true).or(delivery.is_remote),
            Self::Signature => Some(delivery.signature == SignatureLevel::Standard),
            Self::AdultSignature => Some(delivery.signature == SignatureLevel::Adult),
            Self::Named(name) => Some(flags.contains(name) || is_listed(name)),
        }
    }
}

impl Charge {
    /// An account's own fee comes before everyone's, and then a zone's before that of all zones.
    pub fn fee(&self, account: Option<&str>, zone: Option<ZoneId>, day: Date) -> Option<&Fee> {
        self.fees.of(account).find_map(|fees| {
            let on = |zone| Some(&fees.get(zone)?.on(day)?.value);
            on(zone).or_else(|| on(None))
        })
    }

    /// Whether it applies to a parcel with these flags, if that is known.
    pub fn applies(&self, delivery: &Circumstances, flags: &[Text]) -> Option<bool> {
        let is_waived = self
            .unless
            .as_ref()
            .map_or(Some(false), |unless| unless.holds(delivery, flags));
        match (self.when.holds(delivery, flags), is_waived) {
            (Some(false), _) | (_, Some(true)) => Some(false),
            (Some(true), Some(false)) => Some(true),
            _ => None,
        }
    }

    pub fn settle(&mut self) -> Result<(), Finding> {
        let mut fees = self.fees.all_mut().flat_map(ByZone::values_mut);
        fees.try_for_each(|fee| fee.settle("rate to this charge"))
    }

    pub fn check(&self, service: &str, findings: &mut Findings) {
        let what = format!("rate for {} of {service}", self.name);
        let fees = self.fees.all().flat_map(ByZone::values);
        fees.for_each(|fee| fee.check(&what, findings));
    }
}
