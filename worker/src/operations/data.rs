//! Importing reference data.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use waybill_goods::Credit;
use waybill_parties::{Folder, Kept, ListFile, Shrinking, read_lists};
use waybill_places::Imported as Postcodes;
use waybill_schemas::spelling::quoted;

pub struct Import {
    pub files: Vec<PathBuf>,
    /// Given where the file is a nomenclature.
    pub edition: Option<Edition>,
}

pub struct Edition {
    pub name: String,
    /// Who published it. The file's name stands in.
    pub source: Option<String>,
    pub licence: String,
}

/// One body of data that is now in the data folder.
pub enum Imported {
    Postcodes(Postcodes),
    Nomenclature {
        name: String,
        codes: usize,
        chapters: usize,
    },
}

/// Tells `done` of each as it is stored, since it stays there if a later file is refused.
pub fn import(
    import: Import,
    data_dir: &Path,
    mut done: impl FnMut(Imported) -> Result<()>,
) -> Result<()> {
    if let Some(edition) = import.edition {
        return done(import_nomenclature(&import.files, edition, data_dir)?);
    }
    for file in &import.files {
        for country in waybill_places::import(file, data_dir)? {
            done(Imported::Postcodes(country))?;
        }
    }
    Ok(())
}

fn import_nomenclature(files: &[PathBuf], edition: Edition, data_dir: &Path) -> Result<Imported> {
    let [file] = files else {
        bail!("a nomenclature is one file, and {} were given", files.len());
    };
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    let credit = Credit {
        name: edition.name,
        source: edition.source.unwrap_or_else(|| file_name.into()),
        licence: edition.licence,
        date: format!("imported {}", jiff::Timestamp::now().strftime("%F")),
    };
    let imported = waybill_goods::import_nomenclature(file, data_dir, &credit)?;
    Ok(Imported::Nomenclature {
        name: credit.name,
        codes: imported.codes,
        chapters: imported.chapters,
    })
}

/// Imports lists of denied parties, all or none. `None` if the files hold other data.
pub fn import_lists(
    files: &[PathBuf],
    name: Option<&str>,
    shrinking: Shrinking,
    data_dir: &Path,
) -> Result<Option<Vec<Kept>>> {
    let mut lists = Vec::new();
    let mut other = None;
    for file in files {
        match ListFile::recognise(file) {
            Some(list) => lists.push(list),
            None => other = other.or(Some(file)),
        }
    }
    if lists.is_empty() && name.is_none() {
        return Ok(None);
    }
    // Part of a list that arrived empty or garbled must not be left out of it.
    if let Some(other) = other {
        let other = other.display();
        bail!(
            "{other} holds no list of denied parties, so nothing was imported; import other data apart from lists"
        );
    }
    let lists = read_lists(&lists, name)?;
    Ok(Some(Folder::under(data_dir).import(&lists, shrinking)?))
}

/// `country` is a name or a code.
pub fn import_doors(
    file: &Path,
    country: &str,
    data_dir: &Path,
    progress: impl FnMut(waybill_doors::Progress),
) -> Result<(String, waybill_doors::Imported)> {
    let code = waybill_places::country(country).with_context(|| {
        let name = quoted(country);
        format!("{name} is not a country; give its ISO code, such as US")
    })?;
    let imported = waybill_doors::import(file, code, data_dir, progress)?;
    Ok((code.as_str().into(), imported))
}
