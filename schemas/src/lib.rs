//! What is on the wire: event types and their JSON and Avro codecs.

pub mod accents;
mod address;
mod any_value;
pub mod avro;
mod choices;
mod consignment;
mod customs;
mod dangerous_goods;
mod date;
mod dead_letter;
mod decimal;
mod door;
mod effect;
mod enriched;
mod fault;
mod from_avro;
mod from_json;
mod issue;
pub mod json;
pub mod limits;
mod packing;
mod plain_text;
mod quote;
mod ready;
mod record;
mod risk;
mod screening;
pub mod sheet;
pub mod spelling;
mod to_json;
mod units;
mod validate;
mod weight;
mod word;

pub use address::*;
pub use any_value::*;
pub use choices::*;
pub use consignment::*;
pub use customs::*;
pub use dangerous_goods::*;
pub use date::*;
pub use dead_letter::*;
pub use decimal::*;
pub use door::*;
pub use effect::*;
pub use enriched::*;
pub use issue::*;
pub use packing::*;
pub use quote::*;
pub use ready::Ready;
pub use risk::*;
pub use screening::*;
pub use units::*;
pub use weight::*;

/// A string that needs no allocation when it is static (`Text::const_new`) or at most 24 bytes.
pub type Text = compact_str::CompactString;

#[doc(hidden)]
pub use schemars as __schemars;
#[doc(hidden)]
pub use serde as __serde;
