//! The part of `waybill data` that imports and lists address points.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{HumanBytes, HumanCount, ProgressBar};
use waybill_doors::{Doors, Progress};
use waybill_schemas::spelling::printable;

use crate::operations::data::import_doors;

/// How often progress is logged where there is no terminal to draw it on.
const LOG_EVERY: Duration = Duration::from_secs(10);

pub fn import(
    files: &[PathBuf],
    country: Option<&str>,
    data_dir: &Path,
    out: &mut impl Write,
) -> Result<()> {
    let name =
        country.context("address points do not name their country; give it with --country")?;
    for file in files {
        let spinner = ProgressBar::new_spinner();
        let imported = import_doors(file, name, data_dir, reporter(&spinner));
        spinner.finish_and_clear();
        let (country, imported) = imported?;
        let doors = HumanCount(imported.doors);
        let path = printable(&imported.path.to_string_lossy());
        writeln!(
            out,
            "{country}: {doors} doors, {} in {path}",
            HumanBytes(imported.bytes)
        )?;
        if imported.incomplete > 0 {
            let count = HumanCount(imported.incomplete);
            writeln!(
                out,
                "    left out, for want of a house number, a street or a position: {count}"
            )?;
        }
    }
    Ok(())
}

fn reporter(spinner: &ProgressBar) -> impl FnMut(Progress) {
    let is_watched = std::io::stderr().is_terminal();
    let mut logged = Instant::now();
    move |progress| {
        let line = match progress {
            Progress::Read(points) => format!("read {} points", HumanCount(points)),
            Progress::Indexed { points, of } => format!(
                "indexed {} of {} points",
                HumanCount(points),
                HumanCount(of)
            ),
        };
        if is_watched {
            spinner.set_message(line);
        } else if logged.elapsed() >= LOG_EVERY {
            logged = Instant::now();
            tracing::info!("{line}");
        }
    }
}

pub fn list(data_dir: Option<&Path>, out: &mut impl Write) -> Result<()> {
    let doors = data_dir.map(Doors::open).transpose()?.unwrap_or_default();
    if !doors.is_empty() {
        writeln!(out, "\nAddress points")?;
    }
    for about in doors.imports() {
        let count = HumanCount(about.doors);
        writeln!(
            out,
            "  {count} doors in {}, from {}",
            printable(&about.country),
            printable(&about.file)
        )?;
    }
    Ok(())
}
