//! Each service's rules for weighing, by account and day.

pub(crate) mod catalogue;
mod lanes;
pub(crate) mod tariff;
pub(crate) mod terms;
