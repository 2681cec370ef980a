//! Countries: which one a name means, and how each writes its addresses.

use std::sync::LazyLock;

use foldhash::HashMap;

pub(crate) use crate::groups::Groups;
use crate::pack::{self, BUILT_IN};
use crate::spelling::{Key, name_key};
use crate::table::{alternatives, rows};

/// How many two-letter codes there can be.
pub(crate) const SLOTS: usize = 26 * 26;

/// An ISO 3166-1 alpha-2 code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Country([u8; 2]);

impl Country {
    pub(crate) fn new(code: &str) -> Option<Self> {
        let letters: [u8; 2] = code.as_bytes().try_into().ok()?;
        letters
            .iter()
            .all(u8::is_ascii_alphabetic)
            .then(|| Self(letters.map(|letter| letter.to_ascii_uppercase())))
    }

    /// Whether a house number follows the street's name there.
    pub fn puts_number_last(self) -> bool {
        conventions(self).is_some_and(|conventions| conventions.number_last)
    }

    /// The two capital letters.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    pub(crate) fn is(self, code: &str) -> bool {
        self.0 == code.as_bytes()
    }
}

/// One row of `data/countries.tsv`, which explains the fields.
#[derive(Debug)]
pub(crate) struct Conventions {
    pub(crate) code: Country,
    pub(crate) shapes: Vec<&'static str>,
    pub(crate) parts: Vec<&'static str>,
    pub(crate) prefix: &'static str,
    shares: &'static str,
    pub(crate) postcode_required: bool,
    pub(crate) listed: bool,
    pub(crate) names_region: bool,
    pub(crate) coded_region: bool,
    pub(crate) number_last: bool,
    pub(crate) province: bool,
    pub(crate) usps: bool,
    pub(crate) umlaut: bool,
    pub(crate) quarters: bool,
    /// Its rows of `data/groups.tsv`, which explains the fields below.
    pub(crate) groups: Groups,
    pub(crate) postcode_first: bool,
    pub(crate) largest_first: bool,
    pub(crate) numbered_streets: bool,
    pub(crate) numbered_districts: bool,
    pub(crate) direction_last: bool,
    pub(crate) flat_slash_number: bool,
    pub(crate) flat_dash_number: bool,
    pub(crate) number_slash_flat: bool,
    pub(crate) rough_positions: bool,
}

impl Conventions {
    /// The territories whose postcodes are also written under this country's name.
    pub(crate) fn shared(&self) -> impl Iterator<Item = &'static Self> {
        self.shares
            .split_whitespace()
            .filter_map(|code| conventions(Country::new(code)?))
    }

    /// Whether postcodes are an outward code, a space and an inward code.
    pub(crate) fn is_british(&self) -> bool {
        self.shapes
            .first()
            .is_some_and(|shape| shape.ends_with(" #@@"))
    }
}

static CONVENTIONS: LazyLock<Vec<Option<Conventions>>> = LazyLock::new(|| {
    let mut table: Vec<_> = std::iter::repeat_with(|| None).take(SLOTS).collect();
    for [code, shapes, parts, prefix, traits, shares] in rows(include_str!("../data/countries.tsv"))
    {
        let has = |wanted| traits.split(' ').any(|given| given == wanted);
        let code = Country::new(code).expect("countries.tsv starts each row with a country's code");
        let groups = Groups::of(code.as_str());
        let belongs = |group| groups.includes(group);
        table[slot(code)] = Some(Conventions {
            code,
            shapes: alternatives(shapes).collect(),
            parts: alternatives(parts).collect(),
            prefix,
            shares,
            postcode_required: has("required"),
            listed: has("listed"),
            names_region: has("region"),
            coded_region: has("coded"),
            number_last: has("number_last"),
            province: has("province"),
            usps: has("usps"),
            umlaut: has("umlaut"),
            quarters: has("quarters"),
            groups,
            postcode_first: belongs("postcode_first"),
            largest_first: belongs("largest_first"),
            numbered_streets: belongs("numbered_streets"),
            numbered_districts: belongs("numbered_districts"),
            direction_last: belongs("direction_last"),
            flat_slash_number: belongs("flat_slash_number"),
            flat_dash_number: belongs("flat_dash_number"),
            number_slash_flat: belongs("number_slash_flat"),
            rough_positions: belongs("rough_positions"),
        });
    }
    table
});

/// Names in English and three-letter codes: nearly all that is not a two-letter code, and a fiftieth of the names.
static USUAL_NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names = index(&BUILT_IN.text(pack::USUAL_NAMES));
    names.extend(index(include_str!("../data/country_aliases.tsv")));
    names
});

static FOREIGN_NAMES: LazyLock<Names> =
    LazyLock::new(|| index(&BUILT_IN.text(pack::FOREIGN_NAMES)));

/// A name that two countries share, such as Congo, means neither.
type Names = HashMap<Key, Option<Country>>;

fn index(table: &str) -> Names {
    let mut index = Names::default();
    for [code, names] in rows(table) {
        let country = by_code(code);
        for name in alternatives(names) {
            let meant = index.entry(name_key(name)).or_insert(country);
            *meant = meant.filter(|&meant| Some(meant) == country);
        }
    }
    index
}

/// The country that `name` means: an ISO code of any kind, or a name in one of 78 languages, in any case.
pub fn country(name: &str) -> Option<Country> {
    named(name).or_else(|| by_formal_name(name))
}

/// The country that has this very name.
pub(crate) fn named(name: &str) -> Option<Country> {
    let name = name.trim();
    by_code(name).or_else(|| {
        let key = name_key(name);
        // Two letters abbreviate too much to be read in a language that we were not told.
        let foreign = || FOREIGN_NAMES.get(&key).filter(|_| name.len() > 3);
        *USUAL_NAMES.get(&key).or_else(foreign)?
    })
}

/// `Kingdom of the Netherlands`, `Bolivia, Plurinational State of`, `Turks & Caicos Islands`.
fn by_formal_name(name: &str) -> Option<Country> {
    const TITLES: &str = "the of republic rep kingdom state principality commonwealth sultanate grand duchy union federal \
        federative federated democratic people's peoples islamic arab socialist plurinational bolivarian hashemite \
        independent eastern oriental united co-operative";
    /// A title tells these from another country, or from a state of the US.
    const CONTESTED: [&str; 5] = ["CD", "CG", "CN", "GE", "KR"];
    let name = name.replace('&', " and ").replace('’', "'");
    named(&name).or_else(|| {
        let is_title = |word: &&str| {
            TITLES
                .split(' ')
                .any(|title| title.eq_ignore_ascii_case(word))
        };
        let words = name
            .split([' ', ',', '(', ')', '.'])
            .filter(|word| !word.is_empty());
        let mut words: Vec<_> = words.skip_while(is_title).collect();
        while words.pop_if(|word| is_title(&&**word)).is_some() {}
        let bare = words.join(" ");
        named(&bare).filter(|country| bare.len() > 3 && !CONTESTED.contains(&country.as_str()))
    })
}

pub(crate) fn by_code(code: &str) -> Option<Country> {
    Country::new(code).filter(|&country| conventions(country).is_some())
}

pub(crate) fn conventions(country: Country) -> Option<&'static Conventions> {
    CONVENTIONS[slot(country)].as_ref()
}

pub(crate) fn slot(country: Country) -> usize {
    country
        .0
        .into_iter()
        .fold(0, |slot, letter| slot * 26 + usize::from(letter - b'A'))
}

pub(crate) fn all() -> impl Iterator<Item = Country> {
    CONVENTIONS.iter().flatten().map(|country| country.code)
}
