//! A normalised address, and where it is.

use serde::{Deserialize, Serialize};

use crate::{Text, words};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub lines: Vec<Text>,
    pub house_number: Option<Text>,
    pub street: Option<Text>,
    pub unit: Option<Text>,
    pub city: Option<Text>,
    pub region: Option<Text>,
    pub postcode: Option<Text>,
    /// ISO 3166-1 alpha-2.
    pub country: Text,
    pub kind: AddressKind,
    pub changes: Vec<Change>,
}

words! {
    #[derive(Default)]
    pub enum AddressKind as "a kind of address" {
        Street = "street",
        PoBox = "po_box",
        Locker = "locker",
        Military = "military",
        #[default]
        Unknown = "unknown",
    }
}

/// One difference between the address as given and as normalised.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub field: Text,
    pub from: Option<Text>,
    pub to: Option<Text>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub lat: f64,
    pub lon: f64,
    pub precision: Precision,
    pub rural: Option<bool>,
    pub zones: Vec<Text>,
}

words! {
    pub enum Precision as "a precision" {
        Address = "address",
        Postcode = "postcode",
        District = "district",
        City = "city",
    }
}
