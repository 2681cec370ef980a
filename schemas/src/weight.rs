//! What one service would charge by, with the working.

use serde::{Deserialize, Serialize};

use crate::{Decimal, MassUnit, Text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChargeableWeight {
    pub service: Text,
    pub unit: MassUnit,
    /// Before the tariff's rounding.
    pub actual: Decimal,
    pub volumetric: Option<Decimal>,
    pub chargeable: Decimal,
    pub basis: Text,
    pub eligible: Option<bool>,
    pub flags: Vec<Text>,
}
