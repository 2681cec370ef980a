//! A country's states or provinces, under all their names.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::countries::Country;
use crate::spelling::{Key, name_key};
use crate::table::{alternatives, rows};

/// A position in a country's list of regions, or one past any list for "not known".
pub(crate) type RegionId = u16;

pub(crate) const NO_REGION: RegionId = RegionId::MAX;

/// A state or province.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// What an address calls it: `PA`, `Barcelona`.
    pub written: String,
    /// Its other names and codes.
    pub names: Vec<String>,
    /// The names of the larger region that it lies in.
    pub within: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Regions {
    pub(crate) list: Vec<Region>,
    by_name: HashMap<Key, Meaning>,
}

/// The regions that one name covers.
#[derive(Clone, Default)]
pub(crate) struct Meaning {
    /// The region whose own name it is.
    pub(crate) own: Option<RegionId>,
    covered: SmallVec<[RegionId; 8]>,
}

impl Meaning {
    pub(crate) fn covers(&self, region: RegionId) -> bool {
        self.covered.contains(&region)
    }

    /// Whether we know what lies in it.
    pub(crate) fn is_mapped(&self) -> bool {
        !self.covered.is_empty()
    }
}

impl Regions {
    pub(crate) fn new(list: Vec<Region>) -> Self {
        let mut by_name = HashMap::<Key, Meaning>::default();
        for (id, region) in (0..).zip(&list) {
            let own = region
                .names
                .iter()
                .chain([&region.written])
                .map(|name| (name, Some(id)));
            for (name, own) in own.chain(region.within.iter().map(|name| (name, None))) {
                let meaning = by_name.entry(name_key(name)).or_default();
                meaning.own = meaning.own.or(own);
                meaning.covered.push(id);
            }
        }
        by_name.remove(&name_key(""));
        Self { list, by_name }
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Meaning> {
        let listed = |name| self.by_name.get(&name_key(name));
        // ISO 3166-2 puts the country first: `US-CA`.
        let code = || {
            name.get(3..)
                .filter(|code| name.as_bytes()[2] == b'-' && code.len() <= 3)
        };
        // Bilingual regions are written `Alicante / Alacant`.
        let either_part = || {
            let has_parts = name.bytes().any(|byte| matches!(byte, b'/' | b'('));
            has_parts.then(|| name.split(['/', '(']).take(2).find_map(listed))?
        };
        listed(name)
            .or_else(|| listed(code()?))
            .or_else(either_part)
    }

    /// The same, if we know what lies in it. Ireland's list has provinces, so a county rules no town out.
    pub(crate) fn mapped(&self, name: &str) -> Option<&Meaning> {
        self.named(name).filter(|meaning| meaning.is_mapped())
    }

    /// Adds the names that `data/region_codes.tsv` has for this country's regions.
    pub(crate) fn learn_codes(&mut self, country: Country) {
        let table = rows(include_str!("../../data/region_codes.tsv"));
        for [_, region, codes] in table.filter(|[code, _, _]| country.is(code)) {
            if let Some(meaning) = self.named(region).cloned() {
                let named = alternatives(codes).map(|code| (name_key(code), meaning.clone()));
                self.by_name.extend(named);
            }
        }
    }

    /// Forgets what a name covers where no place is in any of it.
    pub(super) fn keep_mapped(&mut self, used: impl Iterator<Item = RegionId>) {
        let mut mapped = vec![false; self.list.len()];
        used.for_each(|id| {
            mapped
                .get_mut(usize::from(id))
                .into_iter()
                .for_each(|mapped| *mapped = true)
        });
        self.by_name
            .values_mut()
            .for_each(|meaning| meaning.covered.retain(|id| mapped[usize::from(*id)]));
    }

    pub(crate) fn get(&self, id: RegionId) -> Option<&Region> {
        self.list.get(usize::from(id))
    }

    pub(super) fn to_table(&self) -> String {
        let row = |region: &Region| {
            format!(
                "{}\t{}\t{}\n",
                region.written,
                region.names.join("|"),
                region.within.join("|")
            )
        };
        self.list.iter().map(row).collect()
    }

    pub(super) fn from_table(table: &str) -> Self {
        let list = |cell| alternatives(cell).map(str::to_owned).collect();
        let region = |[written, names, within]: [_; 3]| Region {
            written: String::from(written),
            names: list(names),
            within: list(within),
        };
        Self::new(rows(table).map(region).collect())
    }
}
