//! A shipper's own products, found by SKU or description.

mod neighbours;
mod product;
mod rows;
mod stored;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hasher};
use std::path::Path;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use smallvec::SmallVec;
use waybill_schemas::Text;
use waybill_schemas::sheet::{Row, Sheet, SheetError};
use waybill_schemas::spelling::quoted;

pub use neighbours::Neighbour;
pub use product::Product;

use crate::Nomenclature;
use crate::words::{narrow, tokens};
use neighbours::Resemblances;
use rows::{Columns, Listing};
use stored::{Number, Products};

const MOST_ROWS: usize = 20_000_000;
const MOST_TEXT_BYTES: usize = 2 << 30;
/// Near matches are sought among the first this many descriptions that have a code.
const MOST_RESEMBLED: usize = 50_000;

#[derive(Debug, Default)]
pub struct Catalogue {
    /// Rows that name no account are under "", and serve every account.
    accounts: HashMap<Text, Shelf>,
    products: Products,
    rows: usize,
    resembled: usize,
}

#[derive(Debug, Default)]
struct Shelf {
    /// A tree, since a large hash table is half empty, and needs half as much again while it grows.
    by_sku: BTreeMap<Digest, Number>,
    by_description: BTreeMap<Digest, Number>,
    resemblances: Resemblances,
}

/// Stands for a SKU or a description, which is not kept. In halves, so that an entry has no padding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Digest([u32; 2]);

impl Catalogue {
    /// The names that the columns `account`, `sku`, `description` and `hs_code` go by.
    pub const HEADINGS: [&[&str]; 4] = [
        rows::ACCOUNT,
        rows::SKU,
        rows::DESCRIPTION,
        crate::import::CODE,
    ];

    pub fn read(path: &Path, nomenclature: &Nomenclature) -> Result<Self, SheetError> {
        Self::read_all(&[path], nomenclature)
    }

    /// Rows with one SKU are one product, also across files. A wrong code is an error.
    pub fn read_all(
        paths: &[impl AsRef<Path>],
        nomenclature: &Nomenclature,
    ) -> Result<Self, SheetError> {
        let mut catalogue = Self::default();
        let sizes = paths
            .iter()
            .filter_map(|path| path.as_ref().metadata().ok());
        catalogue
            .products
            .reserve(sizes.map(|file| file.len() as usize).sum());
        for path in paths {
            let sheet = Self::open(path.as_ref())?;
            let add = &mut |listing: Listing, row: &Row| catalogue.add(listing, row);
            Columns::of(&sheet)?.read(&sheet, nomenclature, add)?;
        }
        catalogue.accounts.values_mut().for_each(Shelf::finish);
        Ok(catalogue)
    }

    pub fn open(path: &Path) -> Result<Sheet, SheetError> {
        Sheet::open(path, &[&[rows::SKU, rows::DESCRIPTION].concat()])
    }

    /// How many rows list a product.
    pub fn products(&self) -> usize {
        self.rows
    }

    /// The code alone, as [`Self::product`] finds it.
    pub fn find(
        &self,
        account: Option<&str>,
        sku: Option<&str>,
        description: Option<&str>,
    ) -> Option<&Text> {
        let mut by_sku = self.by_sku(account, sku);
        let by_sku = by_sku.find_map(|number| self.products.code(number));
        by_sku.or_else(|| {
            self.products
                .code(self.by_description(account, description?)?)
        })
    }

    /// Each field by SKU and then by description; for each, among the account's own rows and then the shared ones.
    pub fn product(
        &self,
        account: Option<&str>,
        sku: Option<&str>,
        description: Option<&str>,
    ) -> Option<Product> {
        let by_sku = self
            .by_sku(account, sku)
            .map(|number| self.products.product(number));
        let by_sku = by_sku.reduce(Product::or);
        if by_sku
            .as_ref()
            .is_some_and(|found| found.hs_code.is_some() && found.weight.is_some())
        {
            return by_sku;
        }
        let namesake =
            description.and_then(|description| self.by_description(account, description));
        let namesake = namesake.map(|number| {
            let mut product = self.products.product(number);
            // Another SKU under the same name is another variant.
            if sku.is_some() && self.products.stored(number).has_sku {
                product.weight = None;
                product.size = None;
            }
            product
        });
        by_sku.into_iter().chain(namesake).reduce(Product::or)
    }

    /// The nearest listed products, one for each subheading, to hand to the suggester.
    pub fn neighbours(&self, account: Option<&str>, description: &str) -> SmallVec<[Neighbour; 8]> {
        neighbours::nearest(
            self.shelves(account).map(|shelf| &shelf.resemblances),
            description,
        )
    }

    fn shelves(&self, account: Option<&str>) -> impl Iterator<Item = &Shelf> {
        let own = account.and_then(|account| self.accounts.get(&key(account)));
        own.into_iter().chain(self.accounts.get(""))
    }

    fn by_sku(&self, account: Option<&str>, sku: Option<&str>) -> impl Iterator<Item = Number> {
        let sku = sku.map(key);
        self.shelves(account)
            .filter_map(move |shelf| shelf.with_sku(sku.as_ref()?))
    }

    fn by_description(&self, account: Option<&str>, description: &str) -> Option<Number> {
        let wording = Digest::of_wording(description)?;
        self.shelves(account)
            .find_map(|shelf| shelf.by_description.get(&wording).copied())
    }

    fn add(&mut self, listing: Listing, row: &Row) -> Result<(), SheetError> {
        let Listing { sku, product, .. } = &listing;
        if sku.is_none() && product.description.is_none() {
            return match product.hs_code {
                Some(_) => Err(row.error("the code has no SKU or description beside it")),
                None => Ok(()),
            };
        }
        self.rows += 1;
        if self.rows > MOST_ROWS || self.products.text_bytes() > MOST_TEXT_BYTES {
            return Err(row.error(format_args!(
                "a catalogue may have {MOST_ROWS} rows and 2 GiB of descriptions"
            )));
        }
        let products = &mut self.products;
        let shelf = self.accounts.entry(key(listing.account)).or_default();
        let mut number = products.add(product, sku.is_some(), row.line());
        if let Some(sku) = sku {
            let first = *shelf.by_sku.entry(Digest::of(&key(sku))).or_insert(number);
            if first != number {
                refuse_two_codes(products, [first, number], sku, row)?;
                products.replace(first, products.merged(first, number, false));
                number = first;
            }
        }
        for name in product
            .description
            .as_deref()
            .into_iter()
            .chain(listing.family)
        {
            let is_new = shelf.add_name(name, number, products, row)?;
            if let Some(code) = &product.hs_code
                && is_new
                && self.resembled < MOST_RESEMBLED
            {
                shelf.resemblances.add(name, code);
                self.resembled += 1;
            }
        }
        Ok(())
    }
}

impl Shelf {
    /// A tree that is built from keys in order has full nodes, and is a third smaller.
    fn finish(&mut self) {
        for tree in [&mut self.by_sku, &mut self.by_description] {
            *tree = std::mem::take(tree).into_iter().collect();
        }
        self.resemblances.weigh();
    }

    /// A name that several products have finds what they agree on. True if it did not have this code before.
    fn add_name(
        &mut self,
        name: &str,
        number: Number,
        products: &mut Products,
        row: &Row,
    ) -> Result<bool, SheetError> {
        let Some(wording) = Digest::of_wording(name) else {
            return Ok(false);
        };
        let known = self.by_description.entry(wording).or_insert(number);
        if *known == number {
            return Ok(true);
        }
        let have_skus = [*known, number].map(|number| products.stored(number).has_sku);
        if have_skus == [false; 2] {
            refuse_two_codes(products, [*known, number], name, row)?;
        }
        let is_new = products.code(*known) != products.code(number);
        let merged = products.merged(*known, number, have_skus == [true; 2]);
        *known = products.share(*known, merged);
        Ok(is_new)
    }

    /// A spreadsheet drops the leading zeros of a SKU that is all digits.
    fn with_sku(&self, sku: &str) -> Option<Number> {
        let get = |sku| self.by_sku.get(&Digest::of(sku)).copied();
        let is_digits = || sku.bytes().all(|byte| byte.is_ascii_digit());
        get(sku).or_else(|| is_digits().then(|| get(sku.trim_start_matches('0')))?)
    }
}

fn refuse_two_codes(
    products: &Products,
    [earlier, later]: [Number; 2],
    name: &str,
    row: &Row,
) -> Result<(), SheetError> {
    match (products.code(earlier), products.code(later)) {
        (Some(there), Some(here)) if there != here => Err(row.error(format_args!(
            "{} has the code {here} here and {there} on line {}; keep one",
            quoted(name),
            products.stored(earlier).line
        ))),
        _ => Ok(()),
    }
}

impl Digest {
    fn of(text: &str) -> Self {
        Self::from_hash(FixedState::default().hash_one(text))
    }

    /// Descriptions match whatever their case, accents, spacing and punctuation. `None` if it has no words.
    fn of_wording(description: &str) -> Option<Self> {
        let mut hasher = FixedState::default().build_hasher();
        let mut words = tokens(description).peekable();
        words.peek()?;
        words.for_each(|word| hasher.write_u64(word.hash));
        Some(Self::from_hash(hasher.finish()))
    }

    fn from_hash(hash: u64) -> Self {
        Self([hash as u32, (hash >> 32) as u32])
    }
}

/// SKUs and accounts match in any letter case or width, and with a stray full stop.
fn key(text: &str) -> Text {
    let text = text.trim().trim_end_matches('.');
    match text.is_ascii() {
        true => Text::from_str_to_lowercase(text),
        false => text
            .chars()
            .map(narrow)
            .flat_map(char::to_lowercase)
            .collect(),
    }
}
