//! Addresses and where they are, from the built-in data pack.
//!
//! ```
//! use waybill_places::Places;
//! use waybill_schemas::Party;
//!
//! let party = Party { lines: vec!["12 Park Row, Leeds ls14ap".into()], country: "England".into(), ..Party::default() };
//! let places = Places::built_in();
//! let address = places.normalise(&party)?.address;
//! assert_eq!(address.postcode.as_deref(), Some("LS1 4AP"));
//! assert_eq!(places.locate(&address).location.unwrap().rural, Some(false));
//! # Ok::<(), waybill_places::NotACountry>(())
//! ```

mod british_units;
pub mod contents;
mod countries;
mod gazetteer;
mod groups;
mod import;
pub mod label;
mod locate;
mod lookup;
mod normalise;
mod pack;
mod packed;
mod places;
mod point;
mod postcode;
mod recurring;
pub mod sample;
mod slots;
mod spelling;
pub mod streets;
mod table;
mod town_names;
pub mod zones;

pub use countries::{Country, country};
pub use import::{ImportError, Imported, import};
pub use locate::{Doubt, Located};
pub use normalise::{Normalised, NotACountry, PostcodeFault};
pub use places::{Coverage, OpenError, Places, credits};
pub use postcode::start_of_postcode;
