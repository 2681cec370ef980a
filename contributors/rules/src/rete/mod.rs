//! The standing engine: a RETE network over shared facts.
//!
//! [`layout`] turns rules into shared nodes, [`network`] keeps their partial matches up to date, and
//! [`engine`] fires complete ones from the [`agenda`], while [`truth`] keeps what they derived in step.

mod agenda;
mod clock;
mod engine;
mod facts;
mod firing;
mod journal;
mod layout;
mod network;
mod order;
mod rules;
mod tokens;
mod truth;

pub use engine::{Engine, RunError};
pub use firing::{ActionError, Effects, Match};
pub use journal::{Change, MARKERS};
pub use rules::{NewRule, StandingRules};
