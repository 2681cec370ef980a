//! A compiled mapping: for each field of the consignment, where its value comes from.

use std::sync::Arc;

use rust_decimal::Decimal as Exact;

use super::convert::{Epoch, ValueTable};
use super::shape::Scalar;
use super::tree::{Cell, Scope};

pub enum Rule {
    /// The first of these that has a value.
    Scalar(Scalar, Vec<Source>),
    /// An object of the record that has our shape already.
    Object(Choice),
    /// The same for a weight, which may also be text such as `2.5 kg`.
    Weight(Choice),
    Group(Group),
    List(Vec<Part>),
}

pub struct Group {
    /// Each field's name, as JSON with its colon.
    pub fields: Vec<(String, Rule)>,
    /// Whether it is left out when the record has nothing for it.
    pub is_optional: bool,
}

/// Gives a list one entry, or one for each entry of an array in the record.
pub struct Part {
    pub scope: Scope,
    pub rule: Rule,
}

pub struct Source {
    /// Several are joined with spaces.
    pub choices: Vec<Choice>,
    pub table: Option<Arc<ValueTable>>,
    pub base64_scale: Option<u32>,
    pub times: Option<Exact>,
    pub divide_by: Option<Choice>,
    pub minor_units: bool,
    pub epoch: Option<Epoch>,
}

/// Alternatives, of which the first with a value is taken.
pub type Choice = Vec<Operand>;

pub enum Operand {
    Cell(Cell),
    /// As JSON.
    Constant(String),
}

impl Source {
    pub fn computes(&self) -> bool {
        self.base64_scale.is_some()
            || self.times.is_some()
            || self.divide_by.is_some()
            || self.minor_units
    }
}
