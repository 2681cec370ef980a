//! Reads the fields of any input record from an Avro datum, by its writer's schema.

pub(crate) mod cursor;
pub(crate) mod fill;
mod lenient;
pub(crate) mod plan;
pub(crate) mod scalar;
pub(crate) mod schema;
mod walk;
