//! Columns of weights and sizes, whose unit stands in the cell, the heading or a column of its own.

use std::str::FromStr;

use super::{Row, Sheet, SheetError};
use crate::spelling::fold;
use crate::{Decimal, LengthUnit, Mass, MassUnit, Size, limits};

const MASS_UNIT: &[&str] = &["weight_unit", "mass_unit", "unit"];
const LENGTH_UNIT: &[&str] = &["length_unit", "size_unit", "dimension_unit", "unit"];

pub struct MassColumn(Measures<MassUnit>);

pub struct SizeColumns([Measures<LengthUnit>; 3]);

struct Measures<Unit> {
    column: usize,
    heading_unit: Option<Unit>,
    unit_column: Option<usize>,
}

impl Sheet {
    /// The column that goes by one of `names`, with or without a unit: `weight_g`, `Weight (kg)`.
    pub fn mass_column(&self, names: &[&str]) -> Result<Option<MassColumn>, SheetError> {
        Ok(self.measures(names, MASS_UNIT)?.map(MassColumn))
    }

    /// The columns `length`, `width` and `height`, each after one of `prefixes`.
    pub fn size_columns(&self, prefixes: &[&str]) -> Result<Option<SizeColumns>, SheetError> {
        let side = |sides: &[&str]| {
            let named = |prefix| sides.iter().map(move |side| format!("{prefix}{side}"));
            let names: Vec<_> = prefixes.iter().flat_map(named).collect();
            self.measures(&names, LENGTH_UNIT)
        };
        let length = side(&["length", "depth"])?;
        let width = side(&["width", "breadth"])?;
        let height = side(&["height", "depth"])?;
        match (length, width, height) {
            (None, None, None) => Ok(None),
            (Some(length), Some(width), Some(height)) if length.column != height.column => {
                Ok(Some(SizeColumns([length, width, height])))
            }
            _ => Err(self.error("a size needs three columns: length, width and height")),
        }
    }

    fn measures<Unit: FromStr<Err = String>>(
        &self,
        names: &[impl AsRef<str>],
        unit_names: &[&str],
    ) -> Result<Option<Measures<Unit>>, SheetError> {
        for name in names {
            for (column, heading) in self.headers().enumerate() {
                let Some(rest) = after(heading, name.as_ref()) else {
                    continue;
                };
                let word = rest.trim_matches(|c: char| !c.is_alphanumeric());
                let word = word.strip_prefix("in ").unwrap_or(word);
                let heading_unit = match word.parse() {
                    Ok(unit) => Some(unit),
                    Err(_) if word.is_empty() => None,
                    Err(cause) if is_one_word_in_brackets(rest) => {
                        return Err(self.error(format_args!("{heading}: {cause}")));
                    }
                    Err(_) => continue,
                };
                return Ok(Some(Measures {
                    column,
                    heading_unit,
                    unit_column: self.column(unit_names),
                }));
            }
        }
        Ok(None)
    }
}

/// What follows `name` in a heading, whatever the case and punctuation of either.
fn after<'a>(heading: &'a str, name: &str) -> Option<&'a str> {
    let mut letters = heading.char_indices().filter(|(_, c)| c.is_alphanumeric());
    let mut end = 0;
    for wanted in fold(name) {
        let (at, letter) = letters
            .next()
            .filter(|(_, c)| c.eq_ignore_ascii_case(&wanted))?;
        end = at + letter.len_utf8();
    }
    Some(&heading[end..])
}

fn is_one_word_in_brackets(text: &str) -> bool {
    let inside = text
        .trim()
        .strip_prefix('(')
        .and_then(|text| text.strip_suffix(')'));
    inside.is_some_and(|word| word.chars().all(char::is_alphabetic))
}

impl<Unit: FromStr<Err = String> + Copy> Measures<Unit> {
    fn read(&self, row: &Row) -> Result<Option<(Decimal, Unit)>, SheetError> {
        let Some((number, cell_unit)) = row.measure(self.column)? else {
            return Ok(None);
        };
        let refuse = |cause: String| row.cell_error(self.column, cause);
        if number < Decimal::ZERO || number > limits::MEASURE.into() {
            return Err(refuse(format!(
                "{number} is not from 0 to {}",
                limits::MEASURE
            )));
        }
        let unit = match (cell_unit, self.heading_unit) {
            ("", Some(unit)) => Some(unit),
            ("", None) => row.parse(self.unit_column)?,
            (word, _) => Some(word.parse().map_err(refuse)?),
        };
        let no_unit = || {
            refuse(
                "it has no unit; put one in the heading, as in `weight_g` or `Length (cm)`".into(),
            )
        };
        Ok(Some((number, unit.ok_or_else(no_unit)?)))
    }
}

impl MassColumn {
    pub fn read(&self, row: &Row) -> Result<Option<Mass>, SheetError> {
        Ok(self.0.read(row)?.map(|(value, unit)| Mass { value, unit }))
    }
}

impl SizeColumns {
    pub fn are_blank(&self, row: &Row) -> bool {
        self.0.iter().all(|side| row.get(side.column).is_none())
    }

    /// `None` if any side is blank or zero.
    pub fn read(&self, row: &Row) -> Result<Option<Size>, SheetError> {
        let [length, width, height] = self.0.each_ref().map(|side| side.read(row));
        let [Some(length), Some(width), Some(height)] = [length?, width?, height?] else {
            return Ok(None);
        };
        let mut sides = [length, width, height];
        if sides.iter().any(|(_, unit)| *unit != length.1) {
            sides = sides.map(|(side, unit)| {
                (
                    Decimal(side.0 * unit.in_centimetres()),
                    LengthUnit::Centimetre,
                )
            });
        }
        let size = Size {
            length: sides[0].0,
            width: sides[1].0,
            height: sides[2].0,
            unit: sides[0].1,
        };
        Ok(Some(size).filter(|size| !size.sides().contains(&Decimal::ZERO)))
    }
}

impl Row<'_> {
    /// A cell that says yes or no.
    pub fn flag(&self, column: impl Into<Option<usize>>) -> Result<Option<bool>, SheetError> {
        let column = column.into();
        let read = |(column, text)| match text {
            "y" | "Y" | "x" | "X" => Ok(true),
            "n" | "N" => Ok(false),
            _ => {
                crate::from_json::field::truth(text).map_err(|cause| self.cell_error(column, cause))
            }
        };
        column.zip(self.get(column)).map(read).transpose()
    }
}
