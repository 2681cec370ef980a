//! Reads a postcode by its country's shapes, however it was spaced, and writes it as the post does.

use compact_str::CompactString;

use crate::countries::Conventions;

/// Words for "postcode" that people type in front of one.
const LABELS: [&str; 5] = ["CP", "CAP", "CEP", "PLZ", "ZIP"];

/// Armed Forces Americas, Europe and Pacific.
const MILITARY_ZIPS: [&str; 7] = ["340", "09", "962", "963", "964", "965", "966"];

pub(crate) fn is_military_zip(zip: &str) -> bool {
    zip.len() >= 5 && MILITARY_ZIPS.iter().any(|prefix| zip.starts_with(prefix))
}

/// The first eight letters and digits of a postcode, in upper case.
pub fn start_of_postcode(text: &str) -> CompactString {
    Code::new(text).text()
}

/// The letters and digits of a postcode in upper case, packed so that codes sort as text does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Code(pub(crate) u64);

impl Code {
    /// Only the first eight characters count: no list of places goes further.
    pub(crate) fn new(text: &str) -> Self {
        let mut bytes = [0; 8];
        let characters = text.bytes().filter(u8::is_ascii_alphanumeric);
        bytes
            .iter_mut()
            .zip(characters)
            .for_each(|(slot, byte)| *slot = byte.to_ascii_uppercase());
        Self(u64::from_be_bytes(bytes))
    }

    pub(crate) fn len(self) -> usize {
        8 - self.0.trailing_zeros() as usize / 8
    }

    pub(crate) fn first(self, count: usize) -> Self {
        Self(self.0 & !Self::tail(count))
    }

    pub(crate) fn skip(self, count: usize) -> Self {
        Self(self.0.unbounded_shl(8 * count as u32))
    }

    /// The last code that starts with this one.
    pub(crate) fn last_extension(self) -> Self {
        Self(self.0 | Self::tail(self.len()))
    }

    pub(crate) fn bytes(self) -> impl DoubleEndedIterator<Item = u8> {
        self.0.to_be_bytes().into_iter().take(self.len())
    }

    pub(crate) fn text(self) -> CompactString {
        CompactString::from_utf8(&self.0.to_be_bytes()[..self.len()]).unwrap_or_default()
    }

    fn tail(count: usize) -> u64 {
        u64::MAX.unbounded_shr(8 * count as u32)
    }
}

/// A postcode in its country's written form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Postcode {
    pub(crate) written: CompactString,
    /// False for a beginning that is a name in itself, such as a British outward code.
    pub(crate) whole: bool,
}

impl Postcode {
    pub(crate) fn read(text: &str, country: &Conventions) -> Option<Self> {
        let compact = compact(text)?;
        Self::shaped(&compact, text, country).or_else(|| Self::reprefixed(&compact, country))
    }

    fn shaped(compact: &str, text: &str, country: &Conventions) -> Option<Self> {
        let whole = || country.shapes.iter().find_map(|shape| fill(shape, compact));
        // `W1 1` is a sector and `W11` a district, so a part keeps the space that it was given.
        let spaced = text.trim().contains(' ');
        let part = |strictly: bool| {
            let shapes = country
                .parts
                .iter()
                .filter(|shape| !strictly || shape.contains(' ') == spaced);
            shapes.into_iter().find_map(|shape| fill(shape, compact))
        };
        whole()
            .map(|written| Self {
                written,
                whole: true,
            })
            .or_else(|| {
                part(true).or_else(|| part(false)).map(|written| Self {
                    written,
                    whole: false,
                })
            })
    }

    /// Drops what people put in front (`D-`, `FI-`, `CP`), or adds what the post does (`LV-`).
    fn reprefixed(compact: &str, country: &Conventions) -> Option<Self> {
        let own = country.code.as_str();
        let prefixes = [own, country.prefix].into_iter().chain(LABELS);
        let bare = prefixes.filter_map(|prefix| compact.strip_prefix(prefix));
        let mut prefixed = CompactString::new(own);
        prefixed.push_str(compact);
        let shapes = || country.shapes.iter();
        bare.into_iter()
            .find_map(|bare| shapes().find_map(|shape| fill(shape, bare)))
            .or_else(|| {
                shapes()
                    .filter(|shape| shape.starts_with(own))
                    .find_map(|shape| fill(shape, &prefixed))
            })
            .map(|written| Self {
                written,
                whole: true,
            })
    }

    pub(crate) fn code(&self) -> Code {
        Code::new(&self.written)
    }

    /// A British sector, `W1 1`, is looked up as its district and not as `W11`.
    pub(crate) fn searched(&self) -> Code {
        Code::new(if self.whole {
            &self.written
        } else {
            self.written.split(' ').next().unwrap_or_default()
        })
    }
}

/// The letters and digits of something short enough to be a postcode. French CEDEX marks are routing, not code.
pub(crate) fn compact(text: &str) -> Option<CompactString> {
    let mut bytes = [0; 20];
    let mut length = 0;
    for letter in text.chars() {
        match letter {
            _ if letter.is_ascii_alphanumeric() => {
                *bytes.get_mut(length)? = letter.to_ascii_uppercase() as u8;
                length += 1;
            }
            _ if letter.is_alphanumeric() => return None,
            _ => {}
        }
    }
    let mut compact = CompactString::from_utf8(&bytes[..length]).ok()?;
    if compact.len() >= 10 && &compact[5..10] == "CEDEX" {
        compact.truncate(5);
    }
    Some(compact)
}

/// Whether `compact` could begin a postcode, as in a quote request that gives only the first digits.
pub(crate) fn begins_one(compact: &str, country: &Conventions) -> bool {
    country.shapes.iter().any(|shape| {
        slots(shape).count() > compact.len()
            && slots(shape)
                .zip(compact.bytes())
                .all(|(slot, byte)| fits(slot, byte))
    })
}

/// How many letters and digits a postcode of this shape has.
pub(crate) fn length(shape: &str) -> usize {
    slots(shape).count()
}

pub(crate) fn slots(shape: &str) -> impl Iterator<Item = u8> {
    shape.bytes().filter(|slot| !matches!(slot, b' ' | b'-'))
}

fn fits(slot: u8, byte: u8) -> bool {
    match slot {
        b'#' => byte.is_ascii_digit(),
        b'@' => byte.is_ascii_uppercase(),
        b'*' => true,
        literal => literal == byte,
    }
}

fn fill(shape: &str, compact: &str) -> Option<CompactString> {
    if compact.len() > shape.len() || compact.len() + 1 < shape.len() {
        return None;
    }
    let mut written = [0; 16];
    let mut bytes = compact.bytes();
    for (slot, place) in shape.bytes().zip(&mut written) {
        *place = match slot {
            b' ' | b'-' => slot,
            _ => bytes.next().filter(|&byte| fits(slot, byte))?,
        };
    }
    bytes
        .next()
        .is_none()
        .then(|| CompactString::from_utf8(&written[..shape.len()]).ok())?
}
