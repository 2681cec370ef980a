//! The file that holds places: named sections, each compressed alone so that it is unpacked only when needed.

pub(crate) mod columns;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use crate::spelling::checksum;
use columns::{Reader, Writer};

pub(crate) const USUAL_NAMES: &str = "usual names";
pub(crate) const FOREIGN_NAMES: &str = "foreign names";

const MAGIC: &[u8] = b"waybill places\n";
const FORMAT: u8 = 1;

pub(crate) static BUILT_IN: LazyLock<Pack> = LazyLock::new(|| {
    static BYTES: &[u8] = include_bytes!("../../data/places.pack");
    Pack::open(Cow::Borrowed(BYTES)).expect("the built-in pack is in this release's format")
});

/// Why a file is not a pack that we can use.
#[derive(Debug, thiserror::Error)]
pub enum PackError {
    /// It was cut short or changed, or never was a pack.
    #[error("it is damaged")]
    Damaged,
    /// A later release wrote it.
    #[error("it is in format {0}, and this release reads format {FORMAT}")]
    Format(u8),
}

pub(crate) struct Pack {
    bytes: Cow<'static, [u8]>,
    /// What the pack was made from, for people to read.
    pub(crate) about: String,
    pub(crate) checksum: u64,
    body: usize,
    sections: Vec<(String, Range<usize>)>,
}

impl Pack {
    /// Opens a file from disk, proving it whole so that unpacking cannot fail later.
    pub(crate) fn verified(bytes: Vec<u8>, section: &str) -> Result<Self, PackError> {
        let pack = Self::open(Cow::Owned(bytes))?;
        let whole = checksum(&pack.bytes[pack.body..]) == pack.checksum
            && pack.sections.iter().any(|(name, _)| name == section);
        whole.then_some(pack).ok_or(PackError::Damaged)
    }

    fn open(bytes: Cow<'static, [u8]>) -> Result<Self, PackError> {
        match bytes.strip_prefix(MAGIC).and_then(<[u8]>::first) {
            Some(&FORMAT) => Self::index(bytes).ok_or(PackError::Damaged),
            Some(&other) => Err(PackError::Format(other)),
            None => Err(PackError::Damaged),
        }
    }

    fn index(bytes: Cow<'static, [u8]>) -> Option<Self> {
        let (checksum, body) = bytes[MAGIC.len() + 1..].split_first_chunk()?;
        let mut reader = Reader::new(body);
        let about = reader.text()?;
        let names = reader.text()?;
        let lengths = reader.numbers()?;
        let mut end = bytes.len() - reader.remaining();
        let mut sections = Vec::new();
        for (name, length) in names.lines().zip(lengths) {
            let start = end;
            end = start.checked_add(usize::try_from(length).ok()?)?;
            sections.push((name.to_owned(), start..end));
        }
        let about = about.to_owned();
        let checksum = u64::from_le_bytes(*checksum);
        let body = bytes.len() - body.len();
        (end == bytes.len()).then_some(Self {
            bytes,
            about,
            checksum,
            body,
            sections,
        })
    }

    pub(crate) fn section(&self, name: &str) -> Option<Vec<u8>> {
        let (_, range) = self.sections.iter().find(|(known, _)| known == name)?;
        let packed = &self.bytes[range.clone()];
        let length = zstd::zstd_safe::get_frame_content_size(packed).ok()??;
        zstd::bulk::decompress(packed, length as usize).ok()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        self.section(name)
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .unwrap_or_default()
    }
}

/// Writes a pack. The same sections give the same bytes.
pub(crate) fn write(
    about: &str,
    sections: &[(String, Vec<u8>)],
    level: i32,
) -> std::io::Result<Vec<u8>> {
    let packed = sections
        .iter()
        .map(|(_, bytes)| zstd::bulk::compress(bytes, level));
    let packed = packed.collect::<Result<Vec<_>, _>>()?;
    let mut index = Writer::default();
    index.text(about);
    index.lines(sections.iter().map(|(name, _)| name.as_str()));
    index.numbers(packed.iter().map(|bytes| bytes.len() as i64));
    let body = [index.finish(), packed.concat()].concat();
    Ok([MAGIC, &[FORMAT], &checksum(&body).to_le_bytes(), &body].concat())
}
