//! What the build script made: the whole lexicon, and the index of the built-in nomenclature.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::index::Index;

pub static LEXICON: &str = include_str!(concat!(env!("OUT_DIR"), "/lexicon.txt"));
pub static TABLES: &[u8] = &ALIGNED.0;

/// The tables are laid out by cache lines.
#[repr(align(64))]
struct Aligned<Bytes: ?Sized>(Bytes);

static ALIGNED: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/index.bin")));

pub static INDEX: LazyLock<Index> = LazyLock::new(index);

/// Copies nothing: the tables are read where they lie.
pub fn index() -> Index {
    Index::from_bytes(TABLES, Cow::Borrowed)
}
