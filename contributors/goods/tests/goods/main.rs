//! The crate as its users see it.

mod declared;
mod kinds;
