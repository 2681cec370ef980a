//! The list of commodity codes in force: the built-in edition, or one that the user imported.

use std::io;
use std::path::{Path, PathBuf};

use waybill_schemas::sheet::SheetError;

use crate::listing::Listing;

/// The imported nomenclature's file in the data directory.
pub(crate) const FILE: &str = "nomenclature.tsv";
pub(crate) const FORMAT: &str = "1";

#[derive(Debug, thiserror::Error)]
pub enum NomenclatureError {
    #[error(transparent)]
    Sheet(#[from] SheetError),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{}: not a nomenclature in the format that this release reads; import it again", .0.display())]
    Format(PathBuf),
    #[error("{}: holds no code of six digits or more", .0.display())]
    Empty(PathBuf),
    #[error("{}: holds {count} six-digit codes, and the limit is {limit}; is it a nomenclature?", path.display())]
    TooLarge {
        path: PathBuf,
        count: usize,
        limit: usize,
    },
}

/// Where a piece of reference data came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credit {
    pub name: String,
    pub source: String,
    pub licence: String,
    pub date: String,
}

/// The credits of all that is built in.
pub fn credits() -> [Credit; 2] {
    let lexicon = Credit {
        name: "Lexicon of goods".into(),
        source: "Everyday names and brands with their codes, model-labelled for Waybill".into(),
        licence: env!("CARGO_PKG_LICENSE").into(),
        date: "2027-01-04".into(),
    };
    [Nomenclature::built_in().credit(), lexicon]
}

#[derive(Debug)]
pub struct Nomenclature {
    pub(crate) listing: Listing,
    /// Where it was imported to, unless it is built in.
    pub(crate) directory: Option<PathBuf>,
}

impl Nomenclature {
    /// HS 2022.
    pub fn built_in() -> Self {
        Self {
            listing: Listing::built_in(),
            directory: None,
        }
    }

    /// The one imported into this data directory if there is one, and else the built-in one.
    pub fn open(data_directory: Option<&Path>) -> Result<Self, NomenclatureError> {
        let Some(path) = data_directory.map(|directory| directory.join(FILE)) else {
            return Ok(Self::built_in());
        };
        let listing = match std::fs::read_to_string(&path) {
            Ok(text) => Listing::new(text.into()),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::built_in()),
            Err(cause) => return Err(NomenclatureError::File { path, cause }),
        };
        if listing.about("format") != Some(FORMAT) {
            return Err(NomenclatureError::Format(path));
        }
        Ok(Self {
            listing,
            directory: data_directory.map(Path::to_owned),
        })
    }

    pub fn is_imported(&self) -> bool {
        self.directory.is_some()
    }

    pub fn edition(&self) -> &str {
        self.listing.about("edition").unwrap_or_default()
    }

    pub fn credit(&self) -> Credit {
        let about = |key| self.listing.about(key).unwrap_or_default().to_owned();
        Credit {
            name: about("edition"),
            source: about("source"),
            licence: about("licence"),
            date: about("date"),
        }
    }

    /// The wording of the longest listed code that these digits start with.
    pub fn describe(&self, digits: &str) -> Option<&str> {
        (4..=digits.len()).rev().find_map(|length| {
            let start = digits.get(..length)?;
            self.listing
                .under(start)
                .next()
                .filter(|(code, _)| *code == start)
                .map(|(_, wording)| wording)
        })
    }

    /// Whether any listed code starts with these digits.
    pub(crate) fn lists(&self, digits: &str) -> bool {
        !self.listing.codes_under(digits).is_empty()
    }
}
