//! Decodes a consignment from JSON, and writes any value as JSON.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::from_json::reader::Reader;
use crate::to_json::Writer;
use crate::{Consignment, Issue, Rejection, Text, limits};

pub use crate::spelling::truth;

/// A valid consignment, the text that it came from, and what was odd about that text.
#[derive(Debug)]
pub struct Decoded<'a> {
    pub consignment: Consignment,
    /// One well-formed JSON object.
    pub text: &'a str,
    pub issues: Vec<Issue>,
}

pub fn decode(bytes: &[u8]) -> Result<Decoded<'_>, Rejection> {
    let text = text_of(bytes)?;
    if is_too_deep(text.as_bytes()) {
        return Err(Rejection::invalid(format!(
            "nested deeper than the limit of {} levels",
            limits::NESTING
        )));
    }
    let mut reader = Reader::new(text);
    let mut consignment = Consignment::default();
    let read = reader.whole(&mut consignment);
    let issues = reader.issues();
    let checked = match read {
        Ok(true) => consignment.validated(),
        Ok(false) => Err(Rejection::invalid("the record is null, not a consignment")),
        // The reader stops at the first fault, and text that is not JSON at all is the graver one.
        Err(fault) => Err(match serde_json::from_str::<&RawValue>(text) {
            Ok(_) => fault.into(),
            Err(cause) => Rejection::undecodable(format!("the value is not JSON: {cause}")),
        }),
    };
    match checked {
        Ok(consignment) => Ok(Decoded {
            consignment,
            text,
            issues,
        }),
        Err(rejection) => Err(rejection.noting(&issues)),
    }
}

/// Appends `value` as serde_json would write it, in a third of the time.
pub fn write(value: &impl Serialize, out: &mut Vec<u8>) -> serde_json::Result<()> {
    value.serialize(Writer::new(out))
}

/// The `id` of a record that may be no consignment, to name it by in a dead letter.
pub fn id_of(bytes: &[u8]) -> Option<Text> {
    let mut reader = Reader::new(text_of(bytes).ok()?);
    let next = reader.json.peek().ok()?;
    let mut has_key = reader.open_object(next).ok()?;
    while has_key && reader.json.key().ok()? != "id" {
        reader.json.skip().ok()?;
        has_key = reader.json.has_next_key().ok()?;
    }
    let mut id = None::<Text>;
    has_key.then(|| reader.field("id", &mut id))?.ok()?;
    id.filter(|id| id.len() <= limits::TEXT_BYTES)
}

/// The text of a JSON string, or the literal spelling of any other value.
pub fn spelling(raw: &str) -> serde_json::Result<Cow<'_, str>> {
    match raw.strip_prefix('"') {
        Some(_) if raw.as_bytes().contains(&b'\\') => serde_json::from_str(raw).map(Cow::Owned),
        Some(text) => Ok(Cow::Borrowed(&text[..text.len() - 1])),
        None => Ok(Cow::Borrowed(raw)),
    }
}

/// The record as text, once it is known to be within the limit of size.
pub fn text_of(bytes: &[u8]) -> Result<&str, Rejection> {
    Rejection::check_size(bytes)?;
    let text = simdutf8::compat::from_utf8(bytes).map_err(|error| match bytes {
        [0, ..] => Rejection::undecodable(
            "the value is not JSON; it starts like Avro, which needs --format avro",
        ),
        _ => Rejection::undecodable(format!(
            "the value is not JSON: it is not UTF-8 at byte {}",
            error.valid_up_to()
        )),
    })?;
    let text = text.trim_start_matches('\u{feff}').trim_ascii();
    if text.is_empty() {
        return Err(Rejection::undecodable("the value is empty"));
    }
    Ok(text)
}

fn is_too_deep(json: &[u8]) -> bool {
    // `[` and `{` differ in one bit. Counting in bytes lets the compiler use vector instructions.
    let count = |chunk: &[u8]| {
        chunk
            .iter()
            .fold(0u8, |n, byte| n + u8::from(byte | 0x20 == b'{'))
    };
    let openings: usize = json
        .chunks(128)
        .map(|chunk| usize::from(count(chunk)))
        .sum();
    let mut scanner = Scanner::default();
    openings > limits::NESTING
        && json
            .iter()
            .any(|&byte| scanner.step(byte) && scanner.depth > limits::NESTING)
}

/// Follows strings and brackets through JSON without parsing it.
#[derive(Debug, Default)]
pub struct Scanner {
    pub depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Scanner {
    pub fn is_in_string(&self) -> bool {
        self.in_string
    }

    /// Takes the next byte, and says whether it stands outside any string.
    #[inline]
    pub fn step(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            b'\\' if self.in_string => self.escaped = true,
            _ if self.in_string => {}
            b'[' | b'{' => self.depth += 1,
            b']' | b'}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        !self.in_string && byte != b'"'
    }
}
