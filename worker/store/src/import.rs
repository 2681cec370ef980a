//! Importing facts from a CSV, `.xlsx`, JSON Lines or JSON file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde_json::value::RawValue;
use waybill_schemas::sheet::{Sheet, SheetError, read_text};
use waybill_schemas::spelling::printable;
use waybill_shared_facts::{FieldType, Fields, Shape, ValueRef};

use crate::encoding::check_name;
use crate::facts::encode;
use crate::{Action, Error, Memory, NewFact, Result};

/// Facts to a commit: enough to hide the cost of a sync, and too few to hold up other clients.
const BATCH: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Imported {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Every field that was read, which shows a first row that was mistaken for a header.
    pub fields: BTreeSet<String>,
    /// Columns that the type does not declare.
    pub ignored_columns: Vec<String>,
}

/// A fact's fields, and the line that they start on.
type Row = (u64, Fields);

impl Memory {
    /// Checks the whole file before it writes anything. A large one lands in several commits; if
    /// that is cut short, importing it again adds only the rest.
    pub fn import(&self, kind: &str, file: &Path, ttl: Option<Duration>) -> Result<Imported> {
        check_name("type", kind)?;
        let name = file.display().to_string();
        let checker = self.begin()?;
        let mut imported = Imported::default();
        let shape = checker.header.shapes.get(kind);
        let key = shape.iter().flat_map(|shape| &shape.key);
        let key: Vec<[&str; 1]> = key.map(|field| [field.as_str()]).collect();
        let required: Vec<&[&str]> = key.iter().map(|names| &names[..]).collect();
        let mut table = |sheet| table_rows(&sheet, shape, &mut imported.ignored_columns);
        let rows = if file
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("xlsx"))
        {
            table(Sheet::open(file, &required)?)?
        } else {
            let text = read_text(file)?;
            match text.trim_start().bytes().next() {
                None => Vec::new(),
                Some(b'{' | b'[') => json_rows(&name, &text)?,
                Some(_) => table(Sheet::parse(&name, text, &required)?)?,
            }
        };
        let new = |(_, fields): &Row| NewFact {
            ttl,
            ..NewFact::new(kind, fields.clone())
        };
        let names: BTreeSet<_> = rows
            .iter()
            .flat_map(|(_, fields)| fields.iter())
            .map(|(name, _)| name)
            .collect();
        imported.fields = names.into_iter().map(String::from).collect();
        let mut first_with = BTreeMap::new();
        for row in &rows {
            let fact = checker
                .prepare(new(row))
                .and_then(|fact| encode(&fact).map(|_| fact));
            let fact = fact.map_err(|why| at(&name, row.0, why))?;
            let first: &Row = first_with.entry(fact.id).or_insert(row);
            if !std::ptr::eq(first, row) && checker.prepare(new(first))?.fields != fact.fields {
                let why = format!(
                    "it has the same key as line {}, but other values; keep one",
                    first.0
                );
                return Err(at(&name, row.0, why));
            }
        }
        // In order of id, a commit touches few of the store's pages, however the file was ordered.
        let distinct: Vec<&Row> = first_with.into_values().collect();
        for rows in distinct.chunks(BATCH) {
            let (added, updated) = self.transaction(|tx| {
                tx.add_all(rows.iter().copied().map(new))?;
                let count = |action| {
                    tx.changes()
                        .filter(|change| change.action == action)
                        .count()
                };
                Ok::<_, Error>((count(Action::Added), count(Action::Updated)))
            })?;
            imported.added += added;
            imported.updated += updated;
        }
        imported.unchanged = rows.len() - imported.added - imported.updated;
        Ok(imported)
    }
}

impl From<SheetError> for Error {
    fn from(error: SheetError) -> Self {
        Self::Invalid(error.to_string())
    }
}

fn at(file: &str, line: u64, why: impl std::fmt::Display) -> Error {
    Error::Invalid(printable(&format!("{file}, line {line}: {why}")))
}

fn json_rows(name: &str, text: &str) -> Result<Vec<Row>> {
    let objects: serde_json::Result<Vec<&RawValue>> = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text),
        false => serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect(),
    };
    let objects = objects.map_err(|why| Error::Invalid(format!("{name}: {why}")))?;
    let mut line = 1;
    let mut counted = 0;
    let row = |object: &RawValue| {
        let start = object.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count() as u64;
        counted = start;
        let fields = serde_json::from_str(object.get()).and_then(unwrapped);
        fields
            .map(|fields| (line, fields))
            .map_err(|why| at(name, line, why))
    };
    objects.into_iter().map(row).collect()
}

/// A line that `memory list` printed stands for the fact that it shows.
fn unwrapped(object: Fields) -> serde_json::Result<Fields> {
    match (object.get("type"), object.get("id"), object.get("fields")) {
        (ValueRef::Text(_), ValueRef::Text(_), ValueRef::Json(fields)) => {
            serde_json::from_str(fields)
        }
        _ => Ok(object),
    }
}

/// Cells stay text unless the type says otherwise: the account 00123 is not the number 123.
fn table_rows(sheet: &Sheet, shape: Option<&Shape>, ignored: &mut Vec<String>) -> Result<Vec<Row>> {
    let declared = shape
        .iter()
        .flat_map(|shape| shape.fields.keys().chain(&shape.key));
    let declared: HashMap<usize, &String> = declared
        .filter_map(|field| Some((sheet.column(&[field])?, field)))
        .collect();
    let mut columns: Vec<(usize, String)> = Vec::new();
    for (column, heading) in sheet
        .headers()
        .enumerate()
        .filter(|(_, heading)| !heading.is_empty())
    {
        if sheet.column(&[heading]) != Some(column) {
            let cause = format!("two columns are headed {heading:?}; keep one");
            return Err(sheet.error(cause).into());
        }
        match declared.get(&column) {
            Some(&field) => columns.push((column, field.clone())),
            None if shape.is_some_and(|shape| !shape.fields.is_empty()) => {
                ignored.push(heading.into())
            }
            None => columns.push((column, field_name(heading))),
        }
    }
    let is_number = |field: &String| {
        let declared = shape.and_then(|shape| shape.fields.get(field));
        matches!(declared, Some(FieldType::Int | FieldType::Decimal))
    };
    let mut rows = Vec::new();
    let mut footer = None;
    for row in sheet.rows() {
        let row = row?;
        let mut cells = Vec::with_capacity(columns.len());
        for (column, field) in &columns {
            match row.get(*column) {
                None => {}
                Some(_) if is_number(field) => {
                    let number = row.number_text(*column);
                    cells.push((
                        field,
                        number.map_err(|cause| row.cell_error(*column, cause))?,
                    ));
                }
                Some(text) => cells.push((field, text.into())),
            }
        }
        let fields = cells.iter().map(|(field, text)| (*field, text.as_ref()));
        rows.push((row.line(), fields.collect()));
        footer = is_footer(row.get(columns.first().map(|(column, _)| *column))).then(|| {
            row.error("this looks like a footer, not a fact; delete it, or move it up if it is one")
        });
    }
    footer.map_or(Ok(rows), |footer| Err(footer.into()))
}

fn is_footer(first_cell: Option<&str>) -> bool {
    let cell = first_cell.unwrap_or_default().to_lowercase();
    ["total", "totals", "grand total", "sum", "```"].contains(&cell.trim_end_matches(':'))
}

/// `Account ID` becomes `account_id`, as a rule would spell it; `accountId` is already a name.
fn field_name(heading: &str) -> String {
    if heading.starts_with(char::is_lowercase) && !heading.contains([' ', '-']) {
        return heading.into();
    }
    let words = heading
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}
