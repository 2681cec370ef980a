//! The gazetteers in use: those that the user imported, and the built-in ones for every other country.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::countries::{self, Country, SLOTS, slot};
use crate::gazetteer::Gazetteer;
use crate::pack::{BUILT_IN, Pack, PackError};
use crate::spelling::checksum;

/// The folder, inside a data directory, that holds one pack for each imported country.
pub(crate) const FOLDER: &str = "places";

static NEXT_EDITION: AtomicU64 = AtomicU64::new(1);
static UNPACKED: [OnceLock<Box<Gazetteer>>; SLOTS] = [const { OnceLock::new() }; SLOTS];

/// Normalises and locates addresses. A country is unpacked when it is first needed.
#[derive(Default)]
pub struct Places {
    imported: BTreeMap<Country, (Pack, OnceLock<Box<Gazetteer>>)>,
    /// Tells apart the sets of data that this process has opened. The built-in one is zero.
    pub(crate) edition: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        path: PathBuf,
        cause: std::io::Error,
    },
    #[error("cannot use {}: {cause}; import that country again, or delete the file to use the built-in data", path.display())]
    Unusable { path: PathBuf, cause: PackError },
}

/// What is known of one country.
#[derive(Debug, Clone, PartialEq)]
pub struct Coverage {
    pub country: Country,
    pub postcodes: usize,
    pub towns: usize,
}

impl Places {
    pub fn built_in() -> Self {
        Self::default()
    }

    /// The built-in data, overridden by whatever was imported into `data_dir`.
    pub fn open(data_dir: &Path) -> Result<Self, OpenError> {
        let unreadable = |path: &Path, cause| OpenError::Unreadable {
            path: path.into(),
            cause,
        };
        let folder = data_dir.join(FOLDER);
        let mut places = Self::default();
        // A mistyped directory must not quietly mean the built-in data.
        data_dir
            .read_dir()
            .map_err(|cause| unreadable(data_dir, cause))?;
        if !folder.exists() {
            return Ok(places);
        }
        places.edition = NEXT_EDITION.fetch_add(1, Ordering::Relaxed);
        for entry in folder
            .read_dir()
            .map_err(|cause| unreadable(&folder, cause))?
        {
            let path = entry.map_err(|cause| unreadable(&folder, cause))?.path();
            let code = path
                .file_name()
                .and_then(|name| name.to_str()?.strip_suffix(".pack"));
            if let Some(country) = code.and_then(countries::by_code) {
                let bytes = std::fs::read(&path).map_err(|cause| unreadable(&path, cause))?;
                let pack = Pack::verified(bytes, country.as_str())
                    .map_err(|cause| OpenError::Unusable { path, cause })?;
                places.imported.insert(country, (pack, OnceLock::new()));
            }
        }
        Ok(places)
    }

    /// Changes whenever the data does: the built-in pack's date and checksum, then a checksum of any imports.
    pub fn version(&self) -> String {
        let built_in = format!("{}.{:08x}", BUILT_IN.about, BUILT_IN.checksum as u32);
        let imports: Vec<u8> = self
            .imported
            .values()
            .flat_map(|(pack, _)| pack.checksum.to_le_bytes())
            .collect();
        match imports.is_empty() {
            true => built_in,
            false => format!("{built_in}+{:08x}", checksum(&imports) as u32),
        }
    }

    /// Each imported country, with the name of the file that it came from.
    pub fn imports(&self) -> impl Iterator<Item = (Country, &str)> {
        self.imported
            .iter()
            .map(|(&country, (pack, _))| (country, pack.about.as_str()))
    }

    /// Every country with postcodes or towns. This unpacks them all.
    pub fn coverage(&self) -> Vec<Coverage> {
        let coverage = |country| {
            let gazetteer = self.gazetteer(country);
            Coverage {
                country,
                postcodes: gazetteer.rows.codes(),
                towns: gazetteer.towns().len(),
            }
        };
        countries::all()
            .map(coverage)
            .filter(|known| known.postcodes + known.towns > 0)
            .collect()
    }

    pub(crate) fn gazetteer(&self, country: Country) -> &Gazetteer {
        match self.imported.get(&country) {
            Some((pack, unpacked)) => unpacked.get_or_init(|| unpack(pack, country)),
            None => built_in(country),
        }
    }
}

/// The name, source, licence and date of each part of the built-in pack.
pub fn credits() -> impl Iterator<Item = [&'static str; 4]> {
    crate::table::rows(include_str!("../data/credits.tsv"))
}

pub(crate) fn built_in(country: Country) -> &'static Gazetteer {
    UNPACKED[slot(country)].get_or_init(|| unpack(&BUILT_IN, country))
}

fn unpack(pack: &Pack, country: Country) -> Box<Gazetteer> {
    let read =
        |bytes: Vec<u8>| Gazetteer::from_bytes(&bytes).expect("a pack that is whole can be read");
    let mut gazetteer = pack.section(country.as_str()).map(read).unwrap_or_default();
    gazetteer.regions.learn_codes(country);
    Box::new(gazetteer)
}
