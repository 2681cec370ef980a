//! Reads the lists that are tables with a header. Each layout names its columns.

use std::path::Path;

use waybill_schemas::sheet::{Row, Sheet};
use waybill_schemas::{PartyKind, Text};

use super::{Rows, Subject, joined};
use crate::{Entry, ListError};

type Headings = &'static [&'static str];

pub(super) struct Layout {
    /// `None` for a user's own, which is named after its file.
    list: Option<&'static str>,
    /// A header with one of each is in this layout.
    known_by: &'static [Headings],
    /// The first that a row has.
    id: Headings,
    kind: Headings,
    /// Joined with spaces.
    name: Headings,
    /// Says `primary` of a row whose name is the entry's own.
    name_type: Headings,
    /// Says `low` of a weak alias.
    strength: Headings,
    /// In these and the three below, a cell may hold several, between semicolons.
    aliases: Headings,
    dates_of_birth: Headings,
    countries: Headings,
    programmes: Headings,
    /// Joined with commas.
    address: Headings,
    remarks: Headings,
}

const OWN_NAME: Headings = &[
    "name",
    "full_name",
    "company",
    "company_name",
    "last_name",
    "surname",
];

const OWN: Layout = Layout {
    list: None,
    known_by: &[OWN_NAME],
    id: &["id", "reference"],
    kind: &["type", "kind"],
    name: &["name", "full_name", "first_name", "last_name", "surname"],
    name_type: &[],
    strength: &[],
    aliases: &["aliases", "alias", "aka", "company", "company_name"],
    dates_of_birth: &["date_of_birth", "birth_date", "dob"],
    countries: &["country", "countries", "nationality"],
    programmes: &["programme", "program"],
    address: &["address", "city", "postcode"],
    remarks: &["reason", "remarks", "notes", "note"],
};

const US_CONSOLIDATED: Layout = Layout {
    list: Some("us_csl"),
    known_by: &[&["source"], &["entity_number"], &["name"], &["alt_names"]],
    id: &["_id", "entity_number"],
    name: &["name"],
    aliases: &["alt_names"],
    dates_of_birth: &["dates_of_birth"],
    countries: &["citizenships", "nationalities"],
    programmes: &["source", "programs"],
    address: &["addresses"],
    remarks: &["remarks", "federal_register_notice", "license_requirement"],
    ..OWN
};

const OPENSANCTIONS: Layout = Layout {
    list: Some("opensanctions"),
    known_by: &[&["id"], &["schema"], &["name"], &["aliases"]],
    kind: &["schema"],
    name: &["name"],
    programmes: &["dataset"],
    address: &["addresses"],
    remarks: &["sanctions"],
    ..OWN
};

/// A row for each of an entry's names, with each of its addresses and dates.
const UK: Layout = Layout {
    list: Some("uk"),
    known_by: &[&["Unique ID", "Group ID"], &["Name 6"]],
    id: &["Unique ID", "Group ID"],
    kind: &["Designation Type", "Group Type"],
    name: &["Name 1", "Name 2", "Name 3", "Name 4", "Name 5", "Name 6"],
    name_type: &["Name type", "Alias Type"],
    strength: &["Alias strength", "Alias Quality"],
    aliases: &["Name non-latin script"],
    dates_of_birth: &["D.O.B"],
    countries: &["Nationality(/ies)", "Nationality", "Address Country"],
    programmes: &["Regime Name", "Regime"],
    address: &[
        "Address Line 1",
        "Address Line 2",
        "Address Line 3",
        "Address Line 4",
        "Address Line 5",
        "Address Line 6",
        "Address Postal Code",
        "Address Country",
    ],
    remarks: &["Other Information"],
};

/// A row for each name, address or date.
const EU: Layout = Layout {
    list: Some("eu"),
    // The older layout heads several columns with the id, so that cannot be required.
    known_by: &[&["NameAlias_WholeName", "Naal_wholename"]],
    id: &["Entity_EU_ReferenceNumber", "Entity_LogicalId"],
    kind: &[
        "Entity_SubjectType_ClassificationCode",
        "Entity_SubjectType",
        "Subject_type",
    ],
    name: &["NameAlias_WholeName", "Naal_wholename"],
    aliases: &[],
    dates_of_birth: &["BirthDate_BirthDate", "BirthDate_Year"],
    countries: &[
        "Citizenship_CountryDescription",
        "Citi_country",
        "Address_CountryDescription",
    ],
    programmes: &["Entity_Regulation_Programme"],
    address: &[
        "Address_Street",
        "Address_City",
        "Address_ZipCode",
        "Address_CountryDescription",
    ],
    remarks: &["Entity_Remark"],
    ..OWN
};

/// A table with one of these is of places or goods, whatever it calls its names.
const NO_LIST: Headings = &["lat", "latitude", "lon", "longitude", "hs_code", "sku"];

impl Layout {
    pub fn of(path: &Path) -> Option<&'static Self> {
        let fits = |layout: &&Self| {
            Sheet::open(path, layout.known_by).is_ok_and(|sheet| sheet.column(NO_LIST).is_none())
        };
        [&US_CONSOLIDATED, &OPENSANCTIONS, &UK, &EU, &OWN]
            .into_iter()
            .find(fits)
    }

    pub fn list_name(&self, path: &Path) -> Text {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let of_file = || {
            stem.to_lowercase()
                .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
                .into()
        };
        self.list.map_or_else(of_file, Text::from)
    }

    pub fn read(&self, path: &Path) -> Result<Rows, ListError> {
        let sheet = Sheet::open(path, self.known_by)?;
        let columns = Columns::of(self, &sheet);
        let mut rows = Rows::default();
        for row in sheet.rows() {
            let row = row?;
            let subject = Subject::of(cells(&row, &columns.kind).next());
            let mut entry = columns.entry(&row);
            if entry.id.is_empty() {
                if self.list.is_some() {
                    return Err(row.error("the row has no id").into());
                }
                let name = entry.names().find(|name| !name.is_empty());
                let name = name.ok_or_else(|| row.error("the row has no name"))?;
                entry.id = waybill_shared_facts::digest(name.as_bytes())[..8].into();
            }
            // This layout does not mark its weak aliases, and nicknames are among them.
            if self.list == OPENSANCTIONS.list && subject == Subject::Party(Some(PartyKind::Person))
            {
                let is_nickname =
                    |alias: &mut Text| alias.is_ascii() && !alias.contains([' ', '-', ',']);
                entry
                    .weak_aliases
                    .extend(entry.aliases.extract_if(.., is_nickname));
            }
            rows.add(subject, entry);
        }
        Ok(rows)
    }
}

struct Columns {
    id: Vec<usize>,
    kind: Vec<usize>,
    name: Vec<usize>,
    name_type: Option<usize>,
    strength: Option<usize>,
    aliases: Vec<usize>,
    dates_of_birth: Vec<usize>,
    countries: Vec<usize>,
    programmes: Vec<usize>,
    address: Vec<usize>,
    remarks: Vec<usize>,
}

impl Columns {
    fn of(layout: &Layout, sheet: &Sheet) -> Self {
        let all = |headings: Headings| {
            headings
                .iter()
                .filter_map(|heading| sheet.column(&[heading]))
                .collect()
        };
        Self {
            id: all(layout.id),
            kind: all(layout.kind),
            name: all(layout.name),
            name_type: sheet.column(layout.name_type),
            strength: sheet.column(layout.strength),
            aliases: all(layout.aliases),
            dates_of_birth: all(layout.dates_of_birth),
            countries: all(layout.countries),
            programmes: all(layout.programmes),
            address: all(layout.address),
            remarks: all(layout.remarks),
        }
    }

    fn entry(&self, row: &Row) -> Entry {
        let several = |columns| cells(row, columns).flat_map(values).collect();
        let name = joined(cells(row, &self.name), " ");
        // The State Department adds "; and any successor, sub-unit, or subsidiary thereof".
        let name = name
            .split_once(" and any successor")
            .map_or(name.as_str(), |(name, _)| name.trim_end_matches([';', ',']));
        let mut entry = Entry {
            id: cells(row, &self.id).next().unwrap_or_default().into(),
            aliases: several(&self.aliases),
            dates_of_birth: several(&self.dates_of_birth),
            countries: several(&self.countries),
            programmes: several(&self.programmes),
            addresses: vec![joined(cells(row, &self.address), ", ")],
            remarks: cells(row, &self.remarks).map(Text::from).collect(),
            ..Entry::default()
        };
        entry.add_name(name.into(), row.get(self.name_type), row.get(self.strength));
        entry
    }
}

fn cells<'a>(row: &'a Row, columns: &'a [usize]) -> impl Iterator<Item = &'a str> {
    columns.iter().filter_map(|&column| row.get(column))
}

/// The values between a cell's semicolons. OpenSanctions quotes one that holds a semicolon or a quote, as CSV does.
fn values(cell: &str) -> Vec<Text> {
    let mut values = Vec::new();
    let mut rest = cell;
    while !rest.is_empty() {
        let (value, after) = quoted_value(rest).unwrap_or_else(|| {
            let (value, after) = rest.split_once(';').unwrap_or((rest, ""));
            (value.trim().into(), after)
        });
        values.push(value);
        rest = after;
    }
    values
}

/// With what follows it. `None` unless the quotes enclose the whole value: other lists have bare ones.
fn quoted_value(text: &str) -> Option<(Text, &str)> {
    let inside = text.strip_prefix('"')?;
    let mut end = inside.find('"')?;
    while inside[end..].starts_with("\"\"") {
        end += 2 + inside[end + 2..].find('"')?;
    }
    let after = match &inside[end + 1..] {
        "" => "",
        after => after.strip_prefix(';')?,
    };
    Some((inside[..end].replace("\"\"", "\"").into(), after))
}
