//! The table of territories, the areas that group them and the crossings between them.

pub(crate) mod easement;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;
use waybill_blackboard::SetupError;
use waybill_schemas::spelling::{did_you_mean, quoted};
use waybill_schemas::{Date, Location, Text};

use self::easement::Easement;

pub static ATLAS: LazyLock<Atlas> = LazyLock::new(|| {
    Atlas::parse(include_str!("territories.toml")).expect("territories.toml is sound")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    territories: BTreeMap<Text, Listing>,
    areas: BTreeMap<Text, Vec<Text>>,
    crossings: Vec<Crossing>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listing {
    postcodes: BTreeMap<Text, Vec<Text>>,
    #[serde(default)]
    shared: Vec<Text>,
    #[serde(default)]
    names: Vec<Text>,
    within: Option<Extent>,
    #[serde(default)]
    forces: bool,
    #[serde(default, rename = "unconfirmed")]
    _unconfirmed: bool,
}

/// The least and greatest degrees.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Extent {
    lat: [f64; 2],
    lon: [f64; 2],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crossing {
    between: [Vec<Text>; 2],
    #[serde(default)]
    one_way: bool,
    until: Option<Date>,
    pub regime: Text,
    pub declaration: Needs,
    pub easement: Option<Easement>,
    #[serde(default)]
    pub carriers: BTreeMap<Text, bool>,
    pub only_carrier: Option<Text>,
    #[serde(default, rename = "unconfirmed")]
    _unconfirmed: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Needs {
    Yes,
    No,
    ByCarrier,
}

/// One bit for each area.
type Areas = u64;

#[derive(Clone, Copy)]
pub struct Territory<'a> {
    pub name: &'a str,
    areas: Areas,
}

/// A territory that is addressed under another country's code.
pub struct Part {
    pub name: Text,
    areas: Areas,
    pub prefixes: Vec<Text>,
    /// Postcodes that places outside it use too.
    pub shared: Vec<Text>,
    /// As [`plain_name`] leaves them.
    pub names: Vec<Text>,
    within: Option<Extent>,
    /// Whether it is the armed forces' post, which is no place.
    pub forces: bool,
}

#[derive(Default)]
struct Country {
    areas: Areas,
    parts: Vec<Part>,
}

pub struct Atlas {
    countries: HashMap<Text, Country>,
    areas: BTreeMap<Text, Vec<Text>>,
    crossings: Vec<([Areas; 2], Crossing)>,
}

impl Atlas {
    fn parse(text: &str) -> Result<Self, SetupError> {
        let Table {
            territories,
            areas,
            crossings,
        } = toml::from_str(text)?;
        let bits = || {
            areas
                .iter()
                .enumerate()
                .map(|(n, (area, members))| (area, members, 1 << n))
        };
        let areas_of = |name| {
            bits()
                .filter(|(_, members, _)| members.contains(name))
                .map(|(.., bit)| bit)
                .sum()
        };
        let mut countries = HashMap::<Text, Country>::default();
        for name in areas.values().flatten() {
            countries.entry(name.clone()).or_default().areas = areas_of(name);
        }
        for (name, listing) in &territories {
            for (country, prefixes) in &listing.postcodes {
                let part = Part {
                    name: name.clone(),
                    areas: areas_of(name),
                    prefixes: prefixes.clone(),
                    shared: listing.shared.clone(),
                    names: listing.names.iter().map(|name| plain_name(name)).collect(),
                    within: listing.within,
                    forces: listing.forces,
                };
                countries
                    .entry(country.clone())
                    .or_default()
                    .parts
                    .push(part);
            }
        }
        let bit = |wanted: &Text| {
            bits()
                .find(|(area, ..)| *area == wanted)
                .map(|(.., bit)| bit)
                .ok_or_else(|| format!("no area is called {wanted}"))
        };
        let crossings = crossings.into_iter().map(|crossing| {
            let [from, to] = crossing
                .between
                .each_ref()
                .map(|side| side.iter().map(bit).sum::<Result<Areas, _>>());
            Ok(([from?, to?], crossing))
        });
        let crossings = crossings.collect::<Result<_, String>>()?;
        Ok(Self {
            countries,
            areas,
            crossings,
        })
    }

    pub fn crossing(&self, from: Territory, to: Territory, day: Date) -> Option<&Crossing> {
        let found = self.crossings.iter().find(|([one, other], crossing)| {
            let leads =
                |from: Territory, to: Territory| from.areas & one != 0 && to.areas & other != 0;
            (leads(from, to) || !crossing.one_way && leads(to, from))
                && crossing.until.is_none_or(|last| day <= last)
        });
        found.map(|(_, crossing)| crossing)
    }

    /// What is left of a country without its parts, and those parts.
    pub fn country<'a>(&'a self, code: &'a str) -> (Territory<'a>, &'a [Part]) {
        let country = self.countries.get(code);
        let rest = Territory {
            name: code,
            areas: country.map_or(0, |country| country.areas),
        };
        (rest, country.map_or(&[], |country| &country.parts))
    }

    /// The territories of an area, a territory or a country. A country has its parts that have no ISO code.
    pub fn territories_in(&self, place: &str) -> Result<Vec<Text>, String> {
        if let Some(members) = self.areas.get(place) {
            return Ok(members
                .iter()
                .flat_map(|name| self.with_parts(name))
                .collect());
        }
        if self.parts().any(|part| part.name == place) {
            return Ok(vec![place.into()]);
        }
        let country = waybill_places::country(place).ok_or_else(|| {
            let known = self.areas.keys().chain(self.parts().map(|part| &part.name));
            let advice = did_you_mean(place, known.map(Text::as_str));
            format!("{} is no country, territory or area{advice}", quoted(place))
        })?;
        Ok(self.with_parts(country.as_str()))
    }

    pub fn forces(&self) -> impl Iterator<Item = &Text> {
        self.parts()
            .filter(|part| part.forces)
            .map(|part| &part.name)
    }

    fn with_parts(&self, name: &str) -> Vec<Text> {
        let (_, parts) = self.country(name);
        let own = parts
            .iter()
            .filter(|part| !part.forces && !part.is_a_country());
        own.map(|part| part.name.clone())
            .chain([name.into()])
            .collect()
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.countries.values().flat_map(|country| &country.parts)
    }
}

impl Part {
    pub fn territory(&self) -> Territory<'_> {
        Territory {
            name: &self.name,
            areas: self.areas,
        }
    }

    /// Whether it has an ISO code, and so a list of towns of its own.
    pub fn is_a_country(&self) -> bool {
        self.name.len() == 2
    }

    pub fn surrounds(&self, location: &Location) -> bool {
        let spans = |[least, most]: [f64; 2], degrees| (least..=most).contains(&degrees);
        self.within.is_some_and(|within| {
            spans(within.lat, location.lat) && spans(within.lon, location.lon)
        })
    }
}

/// A name's letters and digits in lower case, without a leading `County` or `Co.`.
pub fn plain_name(name: &str) -> Text {
    let is_county = |word: &str| {
        ["co", "county"]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(word))
    };
    let name = match name.trim().split_once([' ', '.']) {
        Some((first, rest)) if is_county(first) => rest,
        _ => name,
    };
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Text::from(name).to_ascii_lowercase();
    }
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}
