//! Reads the fields of any input record from JSON.

mod cursor;
pub(crate) mod field;
pub(crate) mod reader;
