//! The part of `waybill data` that is about lists of denied parties.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use waybill_parties::{Folder, Kept, Shrinking};

use crate::operations::data::import_lists;

#[derive(Args)]
#[command(next_help_heading = "Lists of denied parties")]
pub struct ListOptions {
    /// Keep the files as one list of this name [default: the publisher's, or else the file's]
    #[arg(long, value_name = "NAME")]
    list: Option<String>,

    /// Import a list even though it has shrunk sharply
    #[arg(long)]
    force: bool,
}

impl ListOptions {
    /// Gives the files back if they hold other data.
    pub fn import(
        &self,
        files: Vec<PathBuf>,
        data_dir: &Path,
        out: &mut impl Write,
    ) -> Result<Vec<PathBuf>> {
        let shrinking = match self.force {
            true => Shrinking::Allowed,
            false => Shrinking::Refused,
        };
        let Some(lists) = import_lists(&files, self.list.as_deref(), shrinking, data_dir)? else {
            return Ok(files);
        };
        for kept in lists {
            writeln!(out, "{}", summary(&kept))?;
        }
        Ok(Vec::new())
    }
}

pub fn list(data_dir: &Path, out: &mut impl Write) -> Result<()> {
    let folder = Folder::under(data_dir);
    for (n, kept) in folder.kept()?.iter().enumerate() {
        folder.load(kept)?;
        if n == 0 {
            writeln!(out, "\nLists of denied parties")?;
        }
        let day = jiff::Timestamp::try_from(kept.imported)?.strftime("%F");
        writeln!(out, "  {}, imported {day}", summary(kept))?;
    }
    Ok(())
}

fn summary(kept: &Kept) -> String {
    let Kept {
        name,
        entries,
        names,
        version,
        ..
    } = kept;
    format!("{name}: {entries} entries with {names} names, version {version}")
}
