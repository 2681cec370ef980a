//! One service's rules on one day, checked and turned into whole numbers.

use rust_decimal::Decimal as Exact;
use waybill_schemas::{AddressKind, Border, Decimal, LengthUnit, MassUnit, Text};

use super::lanes::Lane;
use super::terms::{Bounds, LoadingMetre, Per, Rounding, Terms, Units};
use crate::exact::{Length, METRE, ONE_WEIGHT, Rate, Volume, Weight, nanometres};

/// The largest number in a rule. With the limits on parcels, it keeps every sum within 128 bits.
const LARGEST: u32 = 1_000_000;
/// The flag of a parcel that is charged for its floor space.
pub const LOADING_METRES: &str = "loading_metres";

#[derive(Debug)]
pub struct Tariff {
    pub mass_unit: MassUnit,
    pub length_unit: LengthUnit,
    pub per: Per,
    pub sides: Rounding,
    pub by_volume: Option<Rate>,
    pub by_floor: Option<Rate>,
    pub volumetric_over: Volume,
    pub step: Option<Weight>,
    /// The weight above which another step applies, and that step.
    pub heavy_step: Option<(Weight, Weight)>,
    pub minimum: Weight,
    lanes: Vec<Lane>,
    po_boxes: bool,
    dangerous_goods: Option<Vec<u16>>,
    dangerous_goods_abroad: Option<Vec<u16>>,
    pub limits: Measures,
    pub surcharges: Vec<Surcharge>,
    pub formats: Vec<(Text, Measures)>,
}

#[derive(Debug)]
pub struct Surcharge {
    pub flag: Text,
    pub over: Measures,
    pub minimum: Weight,
}

/// What rules test in a parcel, or the most that a rule lets each be. A parcel with no size has zeros.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Measures {
    pub weight: Weight,
    /// Longest first.
    pub sides: [Length; 3],
    pub length_and_girth: Length,
    pub sum_of_sides: Length,
    pub volume: Volume,
}

impl Measures {
    const UNBOUNDED: Self = Self {
        weight: Weight::MAX,
        sides: [Length::MAX; 3],
        length_and_girth: Length::MAX,
        sum_of_sides: Length::MAX,
        volume: Volume::MAX,
    };

    pub fn larger_than(&self, bounds: &Self) -> bool {
        (0..3).any(|n| self.sides[n] > bounds.sides[n])
            || self.length_and_girth > bounds.length_and_girth
            || self.sum_of_sides > bounds.sum_of_sides
            || self.volume > bounds.volume
    }

    pub fn over(&self, bounds: &Self) -> bool {
        self.weight > bounds.weight || self.larger_than(bounds)
    }

    fn bound_size(&self) -> bool {
        Self::UNBOUNDED.larger_than(self)
    }
}

impl Tariff {
    pub fn new(terms: &Terms) -> Result<Self, String> {
        let (mass_unit, length_unit) = match terms.units {
            Some(Units::Metric) => (MassUnit::Kilogram, LengthUnit::Centimetre),
            Some(Units::Imperial) => (MassUnit::Pound, LengthUnit::Inch),
            None => {
                return Err("a new service needs `units` (metric or imperial), or `like`".into());
            }
        };
        let side = u128::from(nanometres(length_unit));
        let weight = |name, number| whole(name, number, ONE_WEIGHT);
        let heavy_step = match terms.heavy_step {
            Some(heavy) => weight("heavy_step.over", Some(heavy.over))?
                .zip(weight("heavy_step.step", Some(heavy.step))?),
            None => None,
        };
        Ok(Self {
            mass_unit,
            length_unit,
            per: terms.per.unwrap_or(Per::Parcel),
            sides: terms.sides.unwrap_or(Rounding::AsGiven),
            by_volume: by_volume(terms, side)?,
            by_floor: terms.loading_metre.map_or(Ok(None), by_floor)?,
            volumetric_over: whole("volumetric_over", terms.volumetric_over, side.pow(3))?
                .unwrap_or(0),
            step: weight("step", terms.step)?,
            heavy_step,
            minimum: weight("minimum", terms.minimum)?.unwrap_or(0),
            lanes: (terms.lanes.iter().flatten().map(Lane::new))
                .collect::<Result<_, _>>()
                .map_err(|why| format!("lanes: {why}"))?,
            po_boxes: terms.po_boxes != Some(false),
            dangerous_goods: terms.dangerous_goods.clone(),
            dangerous_goods_abroad: terms.dangerous_goods_abroad.clone(),
            limits: measures(&terms.limits, side).map_err(|why| format!("limits.{why}"))?,
            surcharges: surcharges(terms, side)?,
            formats: formats(terms, side)?,
        })
    }

    /// The flag that says why the service does not make this journey, if it does not.
    pub fn refuses_journey(
        &self,
        border: Option<&Border>,
        destination: AddressKind,
    ) -> Option<&'static str> {
        let is_served = |border| self.lanes.iter().any(|lane| lane.serves(border));
        if !self.lanes.is_empty() && !border.is_none_or(is_served) {
            return Some("outside_lanes");
        }
        (destination == AddressKind::PoBox && !self.po_boxes).then_some("no_po_boxes")
    }

    /// Whether it takes the dangerous goods that have this UN number, if that is known.
    pub fn takes_dangerous_goods(&self, un_number: u16, is_abroad: bool) -> Option<bool> {
        let abroad = self.dangerous_goods_abroad.as_ref().filter(|_| is_abroad);
        Some(
            abroad
                .or(self.dangerous_goods.as_ref())?
                .contains(&un_number),
        )
    }

    /// Every surcharge and format that it can flag a parcel with.
    pub fn possible_flags(&self) -> impl Iterator<Item = &str> {
        let surcharges = self.surcharges.iter().map(|rule| rule.flag.as_str());
        let formats = self.formats.iter().map(|(name, _)| name.as_str());
        surcharges
            .chain(formats)
            .chain(self.by_floor.map(|_| LOADING_METRES))
    }

    /// Whether a parcel's size can make it ineligible.
    pub fn limits_size(&self) -> bool {
        self.limits.bound_size() || !self.formats.is_empty()
    }

    pub fn needs_size(&self) -> bool {
        self.by_volume.or(self.by_floor).is_some()
            || self.limits_size()
            || self.surcharges.iter().any(|rule| rule.over.bound_size())
    }
}

/// A rule's number in small units, of which `one` make 1. `None` if it is absent or switched off.
fn whole(name: &str, number: Option<Decimal>, one: u128) -> Result<Option<u128>, String> {
    let Some(number) = number
        .filter(|number| !number.is_zero())
        .map(|number| number.normalize())
    else {
        return Ok(None);
    };
    if number.is_sign_negative() || number > Exact::from(LARGEST) || number.scale() > 3 {
        return Err(format!(
            "{name}: must be from 0 to {LARGEST} with at most three decimal places, not {number}"
        ));
    }
    Ok(Some(
        number.mantissa().unsigned_abs() * one / 10u128.pow(number.scale()),
    ))
}

fn by_volume(terms: &Terms, side: u128) -> Result<Option<Rate>, String> {
    let divisor = whole("divisor", terms.divisor, side.pow(3) / ONE_WEIGHT)?;
    let density = whole("density", terms.density, 1000)?;
    let per = u128::from(METRE).pow(3) / ONE_WEIGHT * 1000;
    Ok(divisor
        .map(|per| Rate { weight: 1, per })
        .or(density.map(|weight| Rate { weight, per })))
}

fn by_floor(metre: LoadingMetre) -> Result<Option<Rate>, String> {
    if metre.width < Decimal::ONE {
        return Err(format!(
            "loading_metre.width: must be at least 1 metre, not {}",
            metre.width
        ));
    }
    let weight = whole("loading_metre.weight", Some(metre.weight), 1000)?;
    let per = whole(
        "loading_metre.width",
        Some(metre.width),
        u128::from(METRE).pow(2) / ONE_WEIGHT * 1000,
    )?;
    Ok(weight.zip(per).map(|(weight, per)| Rate { weight, per }))
}

fn measures(bounds: &Bounds, side: u128) -> Result<Measures, String> {
    let length = |name, number| {
        Ok::<_, String>(whole(name, number, side)?.map_or(Length::MAX, |length| length as Length))
    };
    Ok(Measures {
        weight: whole("weight", bounds.weight, ONE_WEIGHT)?.unwrap_or(Weight::MAX),
        sides: [
            length("length", bounds.length)?,
            length("width", bounds.width)?,
            length("height", bounds.height)?,
        ],
        length_and_girth: length("length_and_girth", bounds.length_and_girth)?,
        sum_of_sides: length("sum_of_sides", bounds.sum_of_sides)?,
        volume: whole("volume", bounds.volume, side.pow(3))?.unwrap_or(Volume::MAX),
    })
}

fn surcharges(terms: &Terms, side: u128) -> Result<Vec<Surcharge>, String> {
    let rules = terms.surcharges.iter().map(|(name, rule)| {
        Ok(Surcharge {
            flag: name.into(),
            over: measures(&rule.over, side)
                .map_err(|why| format!("surcharges.{name}.over.{why}"))?,
            minimum: whole(
                &format!("surcharges.{name}.minimum"),
                rule.minimum,
                ONE_WEIGHT,
            )?
            .unwrap_or(0),
        })
    });
    rules.collect()
}

fn formats(terms: &Terms, side: u128) -> Result<Vec<(Text, Measures)>, String> {
    let formats = terms
        .formats
        .iter()
        .flatten()
        .enumerate()
        .map(|(n, format)| {
            let within = measures(&format.within, side)
                .map_err(|why| format!("formats[{n}].within.{why}"))?;
            Ok((format.name.as_str().into(), within))
        });
    formats.collect()
}
