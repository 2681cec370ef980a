//! What screening a name costs, against 50,000 made-up entries whose words are as unevenly common as real ones.

use std::hint::black_box;
use std::time::Instant;

use fastrand::Rng;
use waybill_parties::{Entry, Index, List};
use waybill_schemas::{PartyKind, Text};

use crate::drain::median;

const ENTRIES: usize = 50_000;
const WORDS: usize = 60_000;
const NAMES: usize = 20_000;

pub fn time(seed: u64, rounds: usize) {
    let rng = &mut Rng::with_seed(seed);
    let words: Vec<_> = (0..WORDS).map(|_| word(rng)).collect();
    let entry = |id: usize| Entry {
        id: id.to_string().into(),
        name: name(&words, rng),
        aliases: vec![name(&words, rng)],
        ..Entry::default()
    };
    let entries: Vec<_> = (0..ENTRIES).map(entry).collect();
    let listed = entries
        .iter()
        .take(NAMES)
        .map(|entry| entry.name.clone())
        .collect();
    let unlisted: Vec<_> = (0..NAMES).map(|_| name(&words, rng)).collect();
    let start = Instant::now();
    let index = Index::new(vec![List {
        name: "made_up".into(),
        entries,
    }]);
    println!("Indexing {ENTRIES} entries took {:.2?}.\n", start.elapsed());
    println!("| A name | Time to screen |\n|---|--:|");
    for (sort, names) in [("Not on the list", unlisted), ("On the list", listed)] {
        let round = |_| {
            let start = Instant::now();
            for name in &names {
                black_box(index.find(name, PartyKind::Person));
            }
            start.elapsed().as_secs_f64() * 1e6 / NAMES as f64
        };
        println!("| {sort} | {:.1} µs |", median((0..rounds).map(round)));
    }
}

/// A user's own list, as CSV.
pub fn own_list(entries: usize, seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let words: Vec<_> = (0..WORDS).map(|_| word(rng)).collect();
    let row = |id| format!("{id},{},{}\n", name(&words, rng), name(&words, rng));
    let rows: String = (0..entries).map(row).collect();
    format!("id,name,aliases\n{rows}")
}

fn word(rng: &mut Rng) -> String {
    let mut word = String::new();
    for _ in 0..rng.usize(2..5) {
        word.extend(rng.choice(*b"bdfghklmnprstvz").map(char::from));
        word.extend(rng.choice(*b"aeiou").map(char::from));
        word.extend(b"lnrs".get(rng.usize(..12)).copied().map(char::from));
    }
    word
}

/// The commonest word is in about one name in twenty.
fn name(words: &[String], rng: &mut Rng) -> Text {
    const FLATNESS: f64 = 6.0;
    let count = rng.usize(2..5);
    let mut rank = || FLATNESS * ((WORDS as f64 / FLATNESS).powf(rng.f64()) - 1.0);
    let parts: Vec<_> = (0..count)
        .map(|_| words[rank() as usize].as_str())
        .collect();
    parts.join(" ").into()
}
