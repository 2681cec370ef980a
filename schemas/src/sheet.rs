//! Reads a CSV file as people and spreadsheets save it: with any usual separator, a title above
//! the header, columns in any order and letter case, and empty rows.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use csv::StringRecord;

use crate::spelling::{fold, printable};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How far down the header may stand.
const TITLE_ROWS: usize = 30;
pub const FILE_BYTES: u64 = 1 << 30;

/// Names the file, the line where there is one, and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SheetError(String);

/// The text of a user's file: UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, SheetError> {
    let fail = |cause: &dyn Display| SheetError(format!("{}: {cause}", path.display()));
    if path.metadata().is_ok_and(|file| file.len() > FILE_BYTES) {
        return Err(fail(&format_args!(
            "larger than the limit of {FILE_BYTES} bytes"
        )));
    }
    let bytes = std::fs::read(path).map_err(|error| fail(&error))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(fail(&"not UTF-8 text; save it as UTF-8")),
    }
}

pub struct Sheet {
    name: String,
    text: String,
    separator: u8,
    header: StringRecord,
    /// Records up to and including the header.
    above: usize,
}

impl Sheet {
    /// The header is the first row that holds each of `required`. A column is given as the names that
    /// it may go by. With nothing required, the header is the first of the widest rows.
    pub fn open(path: &Path, required: &[&[&str]]) -> Result<Self, SheetError> {
        Self::parse(&path.display().to_string(), read_text(path)?, required)
    }

    pub fn parse(name: &str, text: String, required: &[&[&str]]) -> Result<Self, SheetError> {
        let filled = |row: &StringRecord| row.iter().filter(|cell| !cell.is_empty()).count();
        let candidates = SEPARATORS.into_iter().filter_map(|separator| {
            let rows = records(&text, separator)
                .take(TITLE_ROWS)
                .map_while(Result::ok)
                .enumerate();
            let mut fits = rows.filter(|(_, row)| {
                filled(row) > 0 && required.iter().all(|names| position(row, names).is_some())
            });
            let (at, header) = match required {
                [] => fits.min_by_key(|(_, row)| std::cmp::Reverse(filled(row)))?,
                _ => fits.next()?,
            };
            Some((separator, at + 1, header))
        });
        let Some((separator, above, header)) =
            candidates.min_by_key(|(_, _, header)| std::cmp::Reverse(filled(header)))
        else {
            let wanted: Vec<_> = required.iter().map(|names| names.join(" or ")).collect();
            let wanted = if wanted.is_empty() {
                String::new()
            } else {
                format!(" with the columns {}", wanted.join("; "))
            };
            return Err(SheetError(format!("{name}: found no header row{wanted}")));
        };
        Ok(Self {
            name: name.into(),
            text,
            separator,
            header,
            above,
        })
    }

    pub fn headers(&self) -> impl Iterator<Item = &str> {
        self.header.iter()
    }

    /// The column that goes by the first of `names` to be there, whatever its case and punctuation.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        position(&self.header, names)
    }

    /// A fault of the whole file.
    pub fn error(&self, cause: impl Display) -> SheetError {
        SheetError(format!("{}: {cause}", self.name))
    }

    /// The rows below the header that hold anything, but for repeats of the header.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>, SheetError>> {
        records(&self.text, self.separator)
            .skip(self.above)
            .filter_map(|record| match record {
                Ok(cells) if cells.iter().all(str::is_empty) || cells == self.header => None,
                Ok(cells) => Some(Row { sheet: self, cells }.checked()),
                Err(error) => Some(Err(self.error(error))),
            })
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All);
    reader.from_reader(text.as_bytes()).into_records()
}

fn position(header: &StringRecord, names: &[&str]) -> Option<usize> {
    names
        .iter()
        .find_map(|name| header.iter().position(|cell| fold(cell).eq(fold(name))))
}

pub struct Row<'a> {
    sheet: &'a Sheet,
    cells: StringRecord,
}

impl Row<'_> {
    /// A cell's trimmed text, or `None` if it is blank or the column is not there.
    pub fn get(&self, column: impl Into<Option<usize>>) -> Option<&str> {
        self.cells
            .get(column.into()?)
            .filter(|cell| !cell.is_empty())
    }

    /// A cell read as a `Decimal`, a `Date` or the like.
    pub fn parse<T: FromStr<Err: Display>>(
        &self,
        column: impl Into<Option<usize>>,
    ) -> Result<Option<T>, SheetError> {
        let Some(column) = column.into() else {
            return Ok(None);
        };
        let heading = self.sheet.header.get(column).unwrap_or_default();
        self.get(column)
            .map(str::parse)
            .transpose()
            .map_err(|cause| self.error(format_args!("{heading}: {cause}")))
    }

    pub fn line(&self) -> u64 {
        // The reader's position is that of any empty lines before the record.
        self.cells.position().map_or(0, |at| {
            let ahead = self.sheet.text.as_bytes()[at.byte() as usize..].iter();
            at.line()
                + ahead
                    .take_while(|byte| matches!(byte, b'\r' | b'\n'))
                    .filter(|byte| **byte == b'\n')
                    .count() as u64
        })
    }

    pub fn error(&self, cause: impl Display) -> SheetError {
        SheetError(printable(&format!(
            "{}, line {}: {cause}",
            self.sheet.name,
            self.line()
        )))
    }

    /// A cell beyond the header means that an unquoted separator has shifted the others.
    fn checked(self) -> Result<Self, SheetError> {
        match self
            .cells
            .iter()
            .skip(self.sheet.header.len())
            .any(|cell| !cell.is_empty())
        {
            true => Err(self.error(
                "more cells than the header has; put quotes around text that holds the separator",
            )),
            false => Ok(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(String, u32)>, SheetError> {
        let sheet = Sheet::parse("goods.csv", text.into(), &[&["sku"], &["hs_code", "code"]])?;
        let (sku, code) = (sheet.column(&["sku"]), sheet.column(&["hs_code", "code"]));
        sheet
            .rows()
            .map(|row| {
                row.and_then(|row| Ok((row.get(sku).unwrap().into(), row.parse(code)?.unwrap())))
            })
            .collect()
    }

    #[test]
    fn reads_a_sheet_however_it_was_saved() {
        let saved = [
            "sku,hs_code\nA,1\nB,2",
            "HS Code;SKU\r\n1;A\r\n;\r\n\r\n2; B \r\n",
            "sep=;\nOur goods, 2027\n\nsku;code;\nA;1;\nsku;code;\nB;2;\n",
            "sku\tnote\tcode\nA\tx, y\t1\nB\t\t2\n",
        ];
        for text in saved {
            assert_eq!(
                read(text).unwrap(),
                [("A".into(), 1), ("B".into(), 2)],
                "{text}"
            );
        }
    }

    #[test]
    fn an_error_names_the_line_and_the_cause() {
        let error = |text| read(text).unwrap_err().to_string();
        assert!(error("sku,code\r\n\r\nA,x\r\n").starts_with("goods.csv, line 3: code: "));
        assert!(error("sku,code\nA,1,5\n").contains("line 2: more cells"));
        assert!(error("sku,price\nA,1\n").ends_with("columns sku; hs_code or code"));
    }
}
