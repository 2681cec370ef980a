//! Commodity codes for descriptions of goods: the nomenclature, shippers' catalogues and a suggester.
//!
//! ```
//! use waybill_goods::{Nomenclature, Suggester};
//!
//! let suggester = Suggester::new(&Nomenclature::built_in());
//! let suggestion = suggester.suggest("men's cotton t-shirt", &[]);
//! assert_eq!(suggestion.best().unwrap().hs_code, "610910");
//! ```

mod built_in;
mod catalogue;
mod declared;
mod foreign;
mod import;
mod index;
mod listing;
mod matches;
mod nomenclature;
mod places;
mod reading;
mod recognise;
mod sample;
mod saved_index;
mod search;
mod suggest;
mod words;

pub use catalogue::{Catalogue, Neighbour, Product};
pub use declared::{Declared, Fault};
pub use import::{Imported, import_nomenclature};
pub use nomenclature::{Credit, Nomenclature, NomenclatureError, credits};
pub use recognise::{Goods, Hazard, Hazards, Kind};
pub use sample::{SampleGoods, sample_goods};
pub use search::TariffLine;
pub use suggest::{Abstention, Suggester, Suggestion};

/// What `ops/fit` needs to set the suggester's weights.
pub mod fitting {
    pub use crate::suggest::{Features, Ranking, Rival, Search, Shortlist, Signs, Weights};
}
