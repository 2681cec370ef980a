//! What a person can do: typed in, typed out, and nothing printed.

pub mod actor;
pub mod changes;
pub mod check;
pub mod compare;
pub mod consignments;
pub mod data;
pub mod dead_letters;
pub mod enrich;
pub mod explain;
pub mod failure;
pub mod hold_cache;
pub mod hold_list;
pub mod letters;
pub mod lists;
pub mod nearest_address;
pub mod products;
mod recent;
pub mod redrive;
pub mod review;
pub mod sessions;
pub mod trial;
pub mod users;
pub mod verdicts;

/// RFC 3339, to the second.
fn written(time: waybill_memory::Millis) -> String {
    let time = jiff::Timestamp::from_millisecond(time.0).unwrap_or_default();
    format!("{time:.0}")
}
