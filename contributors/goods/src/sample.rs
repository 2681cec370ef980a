//! Draws realistic descriptions of goods, with a long tail, for generated consignments.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::built_in::LEXICON;
use crate::index::sources::{Entry, entries, lists, priors};

const TRIMMINGS: &str = include_str!("../data/trimmings.txt");
/// The width of many carriers' description field.
const FIELD: usize = 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SampleGoods {
    pub description: String,
    /// Present for about a third, as shippers give it.
    pub hs_code: Option<&'static str>,
}

struct Stock {
    /// Each name with the running total of the odds.
    names: Vec<(f64, Entry<'static>)>,
    trimmings: Vec<(&'static str, Vec<&'static str>)>,
}

static STOCK: LazyLock<Stock> = LazyLock::new(|| {
    let priors = priors();
    let mut total = 0.0;
    let names = entries(LEXICON)
        .filter(|entry| !entry.weak)
        .filter_map(|entry| {
            let heading: usize = entry.code.get(..4)?.parse().ok()?;
            total += 0.01 + f64::from(priors[heading]).powi(3);
            Some((total, entry))
        });
    Stock {
        names: names.collect(),
        trimmings: lists(TRIMMINGS)
            .map(|(key, words)| (key, words.collect()))
            .collect(),
    }
});

pub fn sample_goods(rng: &mut Rng) -> SampleGoods {
    let drawn = rng.f64() * STOCK.names.last().map_or(0.0, |(total, _)| *total);
    let (_, entry) = STOCK.names[STOCK.names.partition_point(|(total, _)| *total < drawn)];
    let hs_code = (rng.u8(..3) == 0).then_some(entry.code);
    let name = entry.name;
    let mut pick = |kind| trimming(kind, rng);
    let [vague, maker, praise, colour, size, occasion] =
        ["vague", "maker", "praise", "colour", "size", "occasion"].map(&mut pick);
    let description = match rng.u8(..100) {
        0..2 => vague.to_owned(),
        2..32 => name.to_owned(),
        32..47 => format!("{colour} {name}"),
        47..62 => format!("{maker} {name} - {size}"),
        62..72 => format!("{praise} {name}, {colour}"),
        72..80 => format!("{name} {}{}", rng.uppercase(), rng.u16(100..9999)),
        80..90 => format!("{maker} {praise} {name} {colour} {size} {occasion}"),
        _ => format!("{maker} {colour} {name} {size}")
            .to_uppercase()
            .chars()
            .take(FIELD)
            .collect(),
    };
    SampleGoods {
        description,
        hs_code,
    }
}

fn trimming(kind: &str, rng: &mut Rng) -> &'static str {
    let (_, words) = STOCK
        .trimmings
        .iter()
        .find(|(key, _)| *key == kind)
        .expect("trimmings.txt lists every kind");
    words[rng.usize(..words.len())]
}
