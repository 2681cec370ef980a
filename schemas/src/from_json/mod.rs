//! Reads the fields of any input record from JSON.

pub(crate) mod field;
pub(crate) mod reader;
