//! Sees into any Rust type through serde: its fields from `Deserialize`, their values from `Serialize`.

mod describe;
mod pick;

pub(crate) use describe::describe;
pub(crate) use pick::pick;
