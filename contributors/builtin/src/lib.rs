//! The built-in contributors, and the facts that they work out about a consignment.

mod atlas;
pub mod commodity;
mod contracts;
mod currency;
mod dangerous;
mod exact;
pub mod facts;
mod papers;
mod shared_places;
mod tariffs;
pub mod unlisted;

pub use contracts::Contracts;
pub use shared_places::shared_places;

/// One module for each file or folder in `src/contributors`.
pub mod contributors {
    include!(concat!(env!("OUT_DIR"), "/contributors.rs"));
}
