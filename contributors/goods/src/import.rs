//! Imports a newer or a national nomenclature from CSV into the data directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use waybill_schemas::Text;
use waybill_schemas::sheet::Sheet;
use waybill_schemas::spelling::{printable, quoted};

use crate::declared::{GLOBAL, digits_of};
use crate::listing::Listing;
use crate::nomenclature::{FILE, FORMAT};
use crate::{Credit, Fault, Nomenclature, NomenclatureError, saved_index};

pub(crate) const CODE: &[&str] = &[
    "hs_code",
    "commodity_code",
    "tariff_code",
    "hts_code",
    "hts_number",
    "cn_code",
    "goods_code",
    "hs",
    "hts",
    "code",
];
const DESCRIPTION: &[&str] = &["description", "wording", "text", "name"];

/// Several times any edition's count, and within what the index can number.
const SUBHEADINGS: usize = 30_000;

#[derive(Debug)]
pub struct Imported {
    pub path: PathBuf,
    /// Lines read, of any length of code.
    pub codes: usize,
    /// Chapters that the file holds. The others keep their built-in codes.
    pub chapters: usize,
}

/// Reads a CSV of codes and descriptions, and stores it under `credit`, whose name is the edition.
pub fn import_nomenclature(
    csv: &Path,
    data_directory: &Path,
    credit: &Credit,
) -> Result<Imported, NomenclatureError> {
    let built_in = Nomenclature::built_in();
    let mut lines = read(csv, &built_in)?;
    let subheadings: BTreeSet<_> = lines.keys().filter_map(|code| code.get(..GLOBAL)).collect();
    match subheadings.len() {
        0 => return Err(NomenclatureError::Empty(csv.into())),
        count if count > SUBHEADINGS => {
            return Err(NomenclatureError::TooLarge {
                path: csv.into(),
                count,
                limit: SUBHEADINGS,
            });
        }
        _ => {}
    }
    let chapters: BTreeSet<Text> = subheadings.iter().map(|code| code[..2].into()).collect();
    let imported = Imported {
        path: data_directory.join(FILE),
        codes: lines.len(),
        chapters: chapters.len(),
    };
    let kept = built_in
        .listing
        .lines()
        .filter(|(code, _)| !chapters.contains(&code[..2]));
    lines.extend(kept.map(|(code, wording)| (code.into(), wording.into())));
    match store(&listing(&lines, credit), data_directory) {
        Ok(()) => Ok(imported),
        Err(cause) => Err(NomenclatureError::File {
            path: imported.path,
            cause,
        }),
    }
}

fn read(csv: &Path, built_in: &Nomenclature) -> Result<BTreeMap<Text, String>, NomenclatureError> {
    let sheet = Sheet::open(csv, &[CODE, DESCRIPTION])?;
    let code = sheet.column(CODE);
    let description = sheet.column(DESCRIPTION);
    let mut rows = Vec::new();
    for row in sheet.rows() {
        let row = row?;
        // Tariffs have captions without a code, and sections and totals with a word for one.
        let Some(typed) = row
            .get(code)
            .filter(|typed| typed.contains(|c: char| c.is_ascii_digit()))
        else {
            continue;
        };
        let digits = digits_of(typed)
            .ok_or_else(|| row.error(format_args!("{} {}", quoted(typed), Fault::Malformed)))?;
        let (digits, may_lack_zero) = digits;
        // Five digits are a subheading less its first zero or, read as a decimal, less its last.
        if digits.len() == GLOBAL - 1
            && !(may_lack_zero && built_in.lists(&format!("0{}", &digits[..3])))
        {
            return Err(row
                .error(format_args!(
                    "{} {}; save the codes as text",
                    quoted(typed),
                    Fault::Short
                ))
                .into());
        }
        rows.push((
            digits,
            may_lack_zero,
            one_line(row.get(description).unwrap_or_default()),
        ));
    }
    let has_odd_codes = has_odd_codes(rows.iter().map(|(digits, ..)| digits), built_in);
    let mut lines = BTreeMap::<Text, String>::new();
    for (mut digits, may_lack_zero, wording) in rows {
        if may_lack_zero && (digits.len() <= GLOBAL + 1 || !has_odd_codes) {
            digits.insert(0, '0');
        }
        // The EU and the UK pad headings and chapters to ten digits.
        if digits.len() > GLOBAL
            && digits[4..].bytes().all(|digit| digit == b'0')
            && !built_in.lists(&digits[..GLOBAL])
        {
            digits.truncate(if &digits[2..4] == "00" { 2 } else { 4 });
        }
        if digits.len() >= 4 {
            lines
                .entry(digits)
                .and_modify(|above| above.extend(["; ", &wording]))
                .or_insert(wording);
        }
    }
    Ok(lines)
}

/// Whether the edition's own codes have nine or eleven digits, as Japan's and Germany's do.
fn has_odd_codes<'a>(codes: impl Iterator<Item = &'a Text>, built_in: &Nomenclature) -> bool {
    let mut odd = codes.filter(|digits| digits.len() > GLOBAL + 1 && digits.len() % 2 == 1);
    odd.any(|digits| built_in.lists(&digits[..4]) && !built_in.lists(&format!("0{}", &digits[..3])))
}

fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn listing(lines: &BTreeMap<Text, String>, credit: &Credit) -> Listing {
    let Credit {
        name,
        source,
        licence,
        date,
    } = credit;
    let about = [
        ("format", FORMAT),
        ("edition", name),
        ("source", source),
        ("licence", licence),
        ("date", date),
    ];
    let mut text = about
        .map(|(key, value)| format!("{key}\t{}\n", one_line(value)))
        .concat()
        + "\n";
    text.extend(
        lines
            .iter()
            .flat_map(|(code, wording)| [code.as_str(), "\t", wording, "\n"]),
    );
    Listing::new(text.into())
}

/// Renames finished files into place, so that a worker never starts on half of one.
fn store(listing: &Listing, directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    for (name, bytes) in [
        (saved_index::FILE, &saved_index::bytes(listing)[..]),
        (FILE, listing.text().as_bytes()),
    ] {
        let draft = directory.join(format!(".{name}.{}", std::process::id()));
        let mut file = fs::File::create(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(draft, directory.join(name))?;
    }
    Ok(())
}
