//! A shipper's own codes, found by SKU or description, and the listed goods that resemble a new description.

use std::path::Path;

use foldhash::HashMap;
use smallvec::SmallVec;
use waybill_schemas::Text;
use waybill_schemas::sheet::{Row, Sheet, SheetError};
use waybill_schemas::spelling::quoted;

use crate::Nomenclature;
use crate::declared::GLOBAL;
use crate::import::CODE;
use crate::words::{hash, letters, narrow, tokens};

const SKU: &[&str] = &[
    "sku",
    "variant_sku",
    "product_code",
    "item_code",
    "item_number",
    "part_number",
];
const DESCRIPTION: &[&str] = &[
    "description",
    "title",
    "product",
    "product_name",
    "item",
    "name",
];
const ACCOUNT: &[&str] = &["account"];

/// A word is followed to this many products at most, so that a large catalogue costs no more than a small one.
const PRODUCTS_A_WORD: usize = 24;
const WORDS: usize = 24;
const NEIGHBOURS: usize = 3;
const LEAST_LIKENESS: f32 = 0.25;

#[derive(Debug, Default)]
pub struct Catalogue {
    /// Rows that name no account are under "", and serve every account.
    accounts: HashMap<Text, Shelf>,
}

/// A listed product whose description resembles the one in hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub(crate) subheading: u32,
    /// From 0 to 1.
    pub(crate) likeness: f32,
}

#[derive(Debug, Default)]
struct Shelf {
    products: Vec<Product>,
    by_sku: HashMap<Text, u32>,
    /// `None` where products with different SKUs and codes share the description.
    by_description: HashMap<Text, Option<u32>>,
    by_word: HashMap<u64, Vec<u32>>,
}

#[derive(Debug)]
struct Product {
    hs_code: Text,
    line: u64,
    has_sku: bool,
    words: Box<[u64]>,
    /// The sum of its words' weights.
    weight: f32,
}

impl Catalogue {
    /// Reads a CSV with a code column, a SKU or a description column, and optionally `account`.
    /// A row with no code is passed over, and one with a wrong code is an error.
    pub fn read(path: &Path, nomenclature: &Nomenclature) -> Result<Self, SheetError> {
        let sheet = Sheet::open(path, &[CODE, &[SKU, DESCRIPTION].concat()])?;
        let [code, sku, description, account] =
            [CODE, SKU, DESCRIPTION, ACCOUNT].map(|names| sheet.column(names));
        let mut catalogue = Self::default();
        for row in sheet.rows() {
            let row = row?;
            let Some(typed) = row.get(code) else { continue };
            let declared = nomenclature.check(typed);
            if let Some(fault) = declared.fault {
                return Err(row.error(format_args!(
                    "{} {fault}; correct the code or leave it blank",
                    quoted(typed)
                )));
            }
            let shelf = catalogue
                .accounts
                .entry(key(row.get(account).unwrap_or_default()))
                .or_default();
            shelf.add(
                declared.digits.unwrap_or_default(),
                row.get(sku),
                row.get(description),
                &row,
            )?;
        }
        catalogue.accounts.values_mut().for_each(Shelf::weigh);
        Ok(catalogue)
    }

    /// How many rows have a code.
    pub fn products(&self) -> usize {
        self.accounts
            .values()
            .map(|shelf| shelf.products.len())
            .sum()
    }

    /// By SKU and then by description; for each, among the account's own rows and then the shared ones.
    pub fn find(
        &self,
        account: Option<&str>,
        sku: Option<&str>,
        description: Option<&str>,
    ) -> Option<&Text> {
        let by_sku = sku
            .map(key)
            .and_then(|sku| self.shelves(account).find_map(|shelf| shelf.with_sku(&sku)));
        by_sku.or_else(|| {
            let wording = wording(description?);
            let (shelf, product) = self
                .shelves(account)
                .find_map(|shelf| Some((shelf, shelf.by_description.get(&wording)?)))?;
            product.map(|product| shelf.code(product))
        })
    }

    /// The nearest listed products, one for each subheading, to hand to the suggester.
    pub fn neighbours(&self, account: Option<&str>, description: &str) -> SmallVec<[Neighbour; 8]> {
        let words = words(description);
        let mut near: SmallVec<[Neighbour; 8]> = SmallVec::new();
        for found in self
            .shelves(account)
            .flat_map(|shelf| shelf.resembling(&words))
        {
            match near
                .iter_mut()
                .find(|known| known.subheading == found.subheading)
            {
                Some(known) => known.likeness = known.likeness.max(found.likeness),
                None => near.push(found),
            }
        }
        near.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
        near.truncate(NEIGHBOURS);
        near
    }

    fn shelves(&self, account: Option<&str>) -> impl Iterator<Item = &Shelf> {
        let own = account.and_then(|account| self.accounts.get(&key(account)));
        own.into_iter().chain(self.accounts.get(""))
    }
}

impl Shelf {
    fn add(
        &mut self,
        hs_code: Text,
        sku: Option<&str>,
        description: Option<&str>,
        row: &Row,
    ) -> Result<(), SheetError> {
        if sku.is_none() && description.is_none() {
            return Err(row.error("the code has no SKU or description beside it"));
        }
        let number = self.products.len() as u32;
        let clash = |what: &str, earlier: &Product| {
            let Product {
                hs_code: other,
                line,
                ..
            } = earlier;
            row.error(format_args!(
                "{} has the code {hs_code} here and {other} on line {line}; keep one",
                quoted(what)
            ))
        };
        if let Some(sku) = sku {
            let first = *self.by_sku.entry(key(sku)).or_insert(number);
            if let Some(earlier) = self
                .products
                .get(first as usize)
                .filter(|earlier| earlier.hs_code != hs_code)
            {
                return Err(clash(sku, earlier));
            }
        }
        let description = description.unwrap_or_default();
        let words = words(description);
        if !words.is_empty() {
            let first = self
                .by_description
                .entry(wording(description))
                .or_insert(Some(number));
            match first.and_then(|first| self.products.get(first as usize)) {
                Some(earlier) if earlier.hs_code == hs_code => {}
                Some(earlier) if !earlier.has_sku && sku.is_none() => {
                    return Err(clash(description, earlier));
                }
                earlier => {
                    first.take_if(|_| earlier.is_some());
                    words
                        .iter()
                        .for_each(|&word| self.by_word.entry(word).or_default().push(number));
                }
            }
        }
        self.products.push(Product {
            hs_code,
            line: row.line(),
            has_sku: sku.is_some(),
            words: words[..].into(),
            weight: 0.0,
        });
        Ok(())
    }

    /// A spreadsheet drops the leading zeros of a SKU that is all digits.
    fn with_sku(&self, sku: &str) -> Option<&Text> {
        let shortened = || {
            sku.bytes()
                .all(|byte| byte.is_ascii_digit())
                .then(|| self.by_sku.get(sku.trim_start_matches('0')))?
        };
        self.by_sku
            .get(sku)
            .or_else(shortened)
            .map(|&product| self.code(product))
    }

    fn code(&self, product: u32) -> &Text {
        &self.products[product as usize].hs_code
    }

    fn holders(&self, word: u64) -> &[u32] {
        self.by_word.get(&word).map_or(&[], Vec::as_slice)
    }

    /// Rare words say more than common ones. One that no product has counts as if one did.
    fn weight(&self, holders: &[u32]) -> f32 {
        (1.0 + self.products.len() as f32 / holders.len().max(1) as f32).ln()
    }

    fn weigh(&mut self) {
        for at in 0..self.products.len() {
            self.products[at].weight = self.products[at]
                .words
                .iter()
                .map(|&word| self.weight(self.holders(word)))
                .sum();
        }
    }

    /// Products that hold one of the two rarest words, by the cosine of their weighted words.
    fn resembling(&self, words: &[u64]) -> impl Iterator<Item = Neighbour> {
        let weighed = words
            .iter()
            .map(|&word| (word, self.holders(word)))
            .map(|(word, holders)| (word, holders, self.weight(holders)));
        let mut known: SmallVec<[_; WORDS]> = weighed.collect();
        let whole: f32 = known.iter().map(|(.., weight)| weight).sum();
        known.retain(|(_, holders, _)| !holders.is_empty());
        known.sort_by_key(|(_, holders, _)| holders.len());
        let holders = known
            .iter()
            .take(2)
            .flat_map(|(_, holders, _)| holders.iter().take(PRODUCTS_A_WORD).copied());
        let holders: SmallVec<[u32; 2 * PRODUCTS_A_WORD]> = holders.collect();
        holders.into_iter().filter_map(move |product| {
            let product = &self.products[product as usize];
            let shared: f32 = known
                .iter()
                .filter(|(word, ..)| product.words.contains(word))
                .map(|(.., weight)| weight)
                .sum();
            let likeness = shared / (whole * product.weight).sqrt();
            let subheading = product.hs_code[..GLOBAL].parse().ok()?;
            (likeness >= LEAST_LIKENESS).then_some(Neighbour {
                subheading,
                likeness,
            })
        })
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

/// Descriptions match whatever their case, accents, spacing and punctuation.
fn wording(description: &str) -> Text {
    tokens(description)
        .flat_map(|token| letters(token.text).chain([' ']))
        .collect()
}

fn words(description: &str) -> SmallVec<[u64; WORDS]> {
    let singulars = tokens(description)
        .take(WORDS)
        .map(|token| token.text.strip_suffix(['s', 'S']).map_or(token.hash, hash));
    let mut words: SmallVec<_> = singulars.collect();
    words.sort_unstable();
    words.dedup();
    words
}
