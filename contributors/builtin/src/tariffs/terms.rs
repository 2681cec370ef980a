//! A service's rules as they are written, and how a contract or a later change is laid over them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_schemas::{Date, Decimal, words};

use super::lanes::LaneTerms;

/// The rules of a service. Any that is left out keeps its earlier value, and 0 switches one off.
#[derive(Debug, Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Terms {
    /// The service whose rules these start from.
    pub like: Option<String>,
    /// The first ship date to which these rules apply.
    #[schemars(with = "Option<String>")]
    pub from: Option<Date>,
    /// Where the rules were read.
    pub source: Option<String>,
    /// The rules that could not be checked against the source.
    pub unconfirmed: Vec<String>,
    /// `metric` (cm and kg) or `imperial` (in and lb): the units of every other rule.
    #[schemars(with = "Option<String>")]
    pub units: Option<Units>,
    /// Whether the greatest weight is taken for each `parcel` (the default) or for the `shipment`.
    #[schemars(with = "Option<String>")]
    pub per: Option<Per>,
    /// How sides are rounded to whole units: `as_given` (the default), `up` or `nearest`.
    #[schemars(with = "Option<String>")]
    pub sides: Option<Rounding>,
    /// Cubic centimetres to a kilogram, or cubic inches to a pound.
    pub divisor: Option<Decimal>,
    /// Weight to a cubic metre, in place of a divisor.
    pub density: Option<Decimal>,
    /// The volume up to which only the actual weight counts.
    pub volumetric_over: Option<Decimal>,
    /// Weights are rounded up to a multiple of this.
    pub step: Option<Decimal>,
    /// Another step for heavy parcels.
    pub heavy_step: Option<HeavyStep>,
    /// The least chargeable weight of a parcel, or of a shipment that is weighed as one.
    pub minimum: Option<Decimal>,
    /// How a parcel that is not stackable is charged for its floor space.
    pub loading_metre: Option<LoadingMetre>,
    /// Where it runs. Outside all of these it is not eligible, and with none it runs everywhere.
    pub lanes: Option<Vec<LaneTerms>>,
    /// Whether it delivers to post office boxes, as it does by default.
    pub po_boxes: Option<bool>,
    /// The UN numbers of the dangerous goods that it takes in small amounts. Left out, that is not known.
    pub dangerous_goods: Option<Vec<u16>>,
    /// Those that it takes abroad, if they differ.
    pub dangerous_goods_abroad: Option<Vec<u16>>,
    /// A parcel over any of these is not eligible.
    pub limits: Bounds,
    /// Flags for large or heavy parcels, by name.
    pub surcharges: BTreeMap<String, Surcharge>,
    /// Sizes that the service prices by, cheapest first. A parcel that fits none is not eligible.
    pub formats: Option<Vec<Format>>,
    /// Later changes to these rules, each with its `from`.
    pub changes: Vec<Terms>,
}

words! {
    pub enum Units as "a system of units" {
        Metric = "metric",
        Imperial = "imperial",
    }
}

words! {
    pub enum Per as "a thing to weigh" {
        Parcel = "parcel",
        Shipment = "shipment",
    }
}

words! {
    pub enum Rounding as "a way to round sides" {
        AsGiven = "as_given",
        Up = "up",
        Nearest = "nearest",
    }
}

#[derive(Debug, Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HeavyStep {
    /// The weight above which it applies.
    pub over: Decimal,
    /// Such weights are rounded up to a multiple of this.
    pub step: Decimal,
}

#[derive(Debug, Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadingMetre {
    /// The trailer's width in metres.
    pub width: Decimal,
    /// The weight charged for each metre of the trailer's length.
    pub weight: Decimal,
}

/// Measures that a parcel may reach but not pass.
#[derive(Debug, Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    /// The actual weight.
    pub weight: Option<Decimal>,
    /// The longest side.
    pub length: Option<Decimal>,
    /// The second side.
    pub width: Option<Decimal>,
    /// The shortest side.
    pub height: Option<Decimal>,
    /// The longest side plus twice the other two.
    pub length_and_girth: Option<Decimal>,
    /// The three sides added up.
    pub sum_of_sides: Option<Decimal>,
    /// The product of the sides.
    pub volume: Option<Decimal>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Surcharge {
    /// It applies to a parcel over any of these.
    pub over: Bounds,
    /// The least chargeable weight of such a parcel.
    pub minimum: Option<Decimal>,
}

#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Format {
    /// What the event calls it.
    pub name: String,
    /// It takes a parcel within all of these.
    pub within: Bounds,
}

macro_rules! replace_given {
    ($old:expr, $new:expr; $($field:ident)+) => {
        $(if $new.$field.is_some() {
            $old.$field.clone_from(&$new.$field);
        })+
    };
}

impl Terms {
    /// These terms and then their changes, in order of date.
    pub fn layers(&self) -> Result<Vec<&Self>, String> {
        let misplaced = |change: &Self| change.like.is_some() || !change.changes.is_empty();
        if self
            .changes
            .iter()
            .any(|change| change.from.is_none() || misplaced(change))
        {
            return Err(
                "changes: each needs a `from` date, and takes no `like` or `changes`".into(),
            );
        }
        let mut layers: Vec<_> = [self].into_iter().chain(&self.changes).collect();
        layers.sort_by_key(|layer| layer.from);
        Ok(layers)
    }

    pub fn amend(&mut self, new: &Self) -> Result<(), String> {
        if let Some((old, new)) = self.units.zip(new.units).filter(|(old, new)| old != new) {
            return Err(format!(
                "units: the rules that these start from are {old}, not {new}; write a new service with no `like`"
            ));
        }
        match (new.divisor, new.density) {
            (Some(_), Some(_)) => return Err("give divisor or density, not both".into()),
            (None, None) => {}
            either => (self.divisor, self.density) = either,
        }
        replace_given!(self, new; units per sides volumetric_over step heavy_step minimum loading_metre lanes po_boxes dangerous_goods dangerous_goods_abroad formats);
        self.limits.amend(&new.limits);
        for (name, new) in &new.surcharges {
            let old = self.surcharges.entry(name.clone()).or_default();
            old.over.amend(&new.over);
            replace_given!(old, new; minimum);
        }
        Ok(())
    }
}

impl Bounds {
    fn amend(&mut self, new: &Self) {
        replace_given!(self, new; weight length width height length_and_girth sum_of_sides volume);
    }
}
