//! The six rules of settling, by example and against a naive loop.

mod naive;
mod properties;
mod rules;
mod scripted;
mod wiring;
