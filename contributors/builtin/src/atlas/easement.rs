//! Whether a parcel from Great Britain to Northern Ireland may go without a declaration.

use serde::Deserialize;
use waybill_schemas::{Consignment, Decimal, Mass, MassUnit, Parcel, Party};

use crate::exact;

/// The terms on which a consumer's parcel is let off a declaration.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Easement {
    pub regime: waybill_schemas::Text,
    kilograms: Decimal,
    /// For a parcel of one item, to or from a business.
    single_item_kilograms: Decimal,
}

/// Whether a declaration is needed.
pub struct Finding {
    pub declaration: Option<bool>,
    /// The field whose absence left that assumed or unknown, and what it would tell.
    pub lacks: Option<(&'static str, &'static str)>,
}

impl Finding {
    fn certain(declaration: bool) -> Self {
        Self {
            declaration: Some(declaration),
            lacks: None,
        }
    }
}

impl Easement {
    pub fn find(&self, consignment: &Consignment, parcels: &[Parcel]) -> Finding {
        let by_parties = between_businesses(&consignment.from, &consignment.to);
        match self.is_too_heavy(consignment, parcels) {
            Some(true) => Finding::certain(true),
            None if by_parties.declaration == Some(false) => Finding {
                declaration: None,
                lacks: Some(("items", "whether each heavy parcel holds a single item")),
            },
            _ => by_parties,
        }
    }

    fn is_too_heavy(&self, consignment: &Consignment, parcels: &[Parcel]) -> Option<bool> {
        let heavy = count_over(parcels, self.kilograms);
        if heavy == 0 {
            return Some(false);
        }
        let ends = [&consignment.from, &consignment.to];
        let is_private = ends.iter().all(|party| party.business == Some(false));
        if is_private || count_over(parcels, self.single_item_kilograms) > 0 {
            return Some(true);
        }
        let all: u32 = parcels.iter().map(Parcel::count).sum();
        let units = consignment.items.iter().map(|item| item.quantity().ceil());
        match Decimal(units.reduce(|sum, units| sum + units)?) <= all.into() {
            true => Some(false),
            // Nothing says which parcel holds what, unless all are heavy.
            false => (heavy == all).then_some(true),
        }
    }
}

fn count_over(parcels: &[Parcel], kilograms: Decimal) -> u32 {
    let unit = MassUnit::Kilogram;
    let limit = exact::weight(
        Mass {
            value: kilograms,
            unit,
        },
        unit,
    );
    let is_over = |parcel: &&Parcel| exact::weight(parcel.weight, unit) > limit;
    parcels.iter().filter(is_over).map(Parcel::count).sum()
}

/// A recipient with no sign of a business is taken for a consumer.
fn between_businesses(from: &Party, to: &Party) -> Finding {
    let lacking = |declaration, path| Finding {
        declaration,
        lacks: Some((path, "whether both ends are businesses")),
    };
    match (from.business, to.business) {
        (Some(false), _) | (_, Some(false)) => Finding::certain(false),
        (Some(true), Some(true)) => Finding::certain(true),
        (None, Some(true)) => lacking(None, "from.business"),
        (_, None) if to.company.is_some() || to.tax_id.is_some() => lacking(None, "to.business"),
        (_, None) => lacking(Some(false), "to.business"),
    }
}
