//! Reads carriers' rate cards, and prices parcels by them. It knows nothing of boards.
//!
//! [`Cards::read`] takes the files. [`Cards::offer`] finds a service's zone and terms for a journey,
//! and [`Offer::price`] prices a load by them.

mod bill;
mod by_account;
mod by_zone;
mod card;
mod charges;
mod dated;
mod findings;
mod money;
mod offer;
mod read;
mod service;
mod source;
mod weight;
mod zones;

pub use bill::{Load, Piece, Price};
pub use charges::{Circumstances, Condition};
pub use findings::{Finding, Line};
pub use offer::{Journey, NoPrice, Offer};
pub use read::Files;
pub use service::{CardError, Cards, Service};
pub use source::{Source, word};
pub use weight::Weight;
pub use zones::Spot;
