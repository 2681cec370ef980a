//! A blackboard on which contributors improve each other's facts until nothing changes.
//!
//! It knows nothing of parcels or Kafka, and a board does no I/O.
//!
//! ```
//! use waybill_blackboard::{Board, Claim, Contributor, Known, NoSettings, Setup, SetupError, Stop, Wiring, fact};
//!
//! fact!(Celsius("celsius"): i32);
//! fact!(Frost("frost"): bool);
//!
//! struct ForecastFrost;
//!
//! impl Contributor for ForecastFrost {
//!     const NAME: &str = "forecast_frost";
//!     const ABOUT: &str = "Says whether it will freeze.";
//!     type Settings = NoSettings;
//!     type Reads<'a> = Known<'a, Celsius>;
//!     type Writes = Claim<Frost>;
//!
//!     fn new(_: NoSettings, _: &mut Setup) -> Result<Option<Self>, SetupError> {
//!         Ok(Some(Self))
//!     }
//!
//!     fn contribute(&self, celsius: Self::Reads<'_>) -> Result<Self::Writes, Stop> {
//!         Ok(Claim::new(*celsius <= 0, 80))
//!     }
//! }
//!
//! let wiring = Wiring::builder().given::<Celsius>().with(ForecastFrost).build()?;
//! let celsius = wiring.slot::<Celsius>().unwrap();
//! let frost = wiring.slot::<Frost>().unwrap();
//! let mut board = Board::new(wiring);
//! board.give(celsius, -3);
//! board.settle(10)?;
//! assert_eq!(board.view().known(frost).as_deref(), Some(&true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
#[path = "schema.rs"]
pub mod __schema;
mod bits;
mod board;
mod contributor;
mod declaration;
mod entry;
mod fact;
mod gate;
mod layout;
mod memory;
mod order;
mod provider;
mod reads;
mod registry;
mod replies;
mod screen;
mod settle;
mod setup;
mod snapshot;
mod trail;
mod values;
mod view;
mod watched;
mod wiring;
mod writes;

pub use board::Board;
pub use contributor::{Contributor, Untyped};
pub use declaration::{Declaration, Read, Stop};
pub use entry::Outcome;
pub use fact::{Confidence, Fact, FactId, FactRef, FactSpec, Key, KeyLabel, Slot};
pub use gate::Turn;
pub use provider::{Call, CallError, Calling, Policy, Provider, Reply};
pub use reads::Reads;
pub use registry::{NoSettings, Registration};
pub use replies::Replies;
pub use screen::Screen;
pub use settle::{Halt, settle_together};
pub use setup::{Setup, SetupError};
pub use trail::{Contribution, Likeness};
pub use values::Value;
pub use view::{All, Each, Known, View};
pub use watched::{Stamp, Watched};
pub use wiring::{Wiring, WiringBuilder, WiringError};
pub use writes::{Adds, Claim, Writes};

#[doc(hidden)]
pub use inventory as __inventory;
