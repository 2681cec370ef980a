//! What the build script made: the whole lexicon, and the index of the built-in nomenclature.

use std::sync::LazyLock;

use crate::index::Index;

pub static LEXICON: &str = include_str!(concat!(env!("OUT_DIR"), "/lexicon.txt"));
static TABLES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/index.bin"));

pub static INDEX: LazyLock<Index> = LazyLock::new(index);

/// Copies nothing: the tables are read where they lie.
pub fn index() -> Index {
    let mut index = Index::default();
    let mut stored = TABLES;
    for table in index.tables() {
        let (length, rest) = stored
            .split_first_chunk()
            .expect("the build script stores every table");
        let (bytes, rest) = rest.split_at(u32::from_le_bytes(*length) as usize);
        (*table, stored) = (bytes.into(), rest);
    }
    index
}
