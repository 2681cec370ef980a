//! Makes the built-in pack of places from the files that `build.sh` fetched.

mod code_point;
mod names;
mod postal;
mod towns;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use waybill_places::contents::{Contents, Sources};

/// When the newer postal list was taken from GeoNames.
const POSTAL_DATE: &str = "2025-12-30";

type Countries = BTreeMap<String, Sources>;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [sources, output] = arguments.as_slice() else {
        bail!("give the folder of sources and the pack to write, or run ops/data/build.sh");
    };
    let mut countries = Countries::new();
    postal::add(sources, &mut countries)?;
    towns::add(sources, &mut countries)?;
    names::add_regions(sources, &mut countries)?;
    let (usual_names, foreign_names) = names::of_countries(sources)?;
    let british_units = code_point::units(sources)?;
    let contents = Contents {
        date: POSTAL_DATE.to_owned(),
        usual_names,
        foreign_names,
        countries,
        british_units,
    };
    let pack = contents.into_pack()?;
    std::fs::write(output, &pack).with_context(|| format!("cannot write {}", output.display()))?;
    eprintln!("wrote {} bytes to {}", pack.len(), output.display());
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read(path)?).with_context(|| format!("cannot read {}", path.display()))
}
