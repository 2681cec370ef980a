//! The worker's side of rules: picking up changed files, and running standing rules on a store.

mod lease;
mod reload;
mod standing;
mod watch;

pub(crate) use reload::keep_up_to_date;
pub use standing::{Standing, StandingError};
pub(crate) use watch::Watch;
pub use waybill_rules::*;
