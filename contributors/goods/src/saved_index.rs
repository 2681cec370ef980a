//! Keeps an imported nomenclature's index beside it, so that workers need not build it as they start.
//!
//! The file opens with a fingerprint of itself, of the nomenclature and of this release's own index.
//! Where that does not match, as after an upgrade, the index is built afresh in memory.

use std::hash::BuildHasher;
use std::path::Path;

use foldhash::quality::FixedState;

use crate::built_in::{LEXICON, TABLES};
use crate::index::Index;
use crate::listing::Listing;

pub const FILE: &str = "nomenclature.index";

pub fn bytes(listing: &Listing) -> Vec<u8> {
    let tables = Index::build(listing, LEXICON).into_bytes();
    [&fingerprint(listing, &tables)[..], &tables].concat()
}

pub fn load(listing: &Listing, directory: &Path) -> Index {
    let saved = std::fs::read(directory.join(FILE)).unwrap_or_default();
    match saved.split_first_chunk() {
        Some((stamp, tables)) if *stamp == fingerprint(listing, tables) => {
            Index::from_bytes(tables, |table| table.to_vec().into())
        }
        _ => Index::build(listing, LEXICON),
    }
}

fn fingerprint(listing: &Listing, tables: &[u8]) -> [u8; 8] {
    FixedState::default()
        .hash_one((TABLES, listing.text(), tables))
        .to_le_bytes()
}
