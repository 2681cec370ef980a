//! Decodes a consignment from JSON.

pub(crate) mod field;
pub(crate) mod record;

use serde::Deserialize;
use serde_json::error::Category;
use serde_json::value::RawValue;

use crate::{Consignment, Issue, Reason, Rejection, Text, limits};
use field::Read;
pub use field::spelling;
pub(crate) use record::record;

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
    let read = serde_json::from_str::<Read<Consignment>>(text);
    let issues = record::take_near_misses(text);
    let consignment = match read {
        Ok(Read(Some(consignment))) => consignment.validated(),
        Ok(Read(None)) => Err(Rejection::invalid("the record is null, not a consignment")),
        Err(error) => Err(locate(text, &error)),
    };
    match consignment {
        Ok(consignment) => Ok(Decoded {
            consignment,
            text,
            issues,
        }),
        Err(rejection) => Err(rejection.noting(&issues)),
    }
}

/// The `id` of a record that may be no consignment, to name it by in a dead letter.
pub fn id_of(bytes: &[u8]) -> Option<Text> {
    #[derive(Deserialize)]
    struct Identified {
        id: Read<Text>,
    }
    let id = serde_json::from_str::<Identified>(text_of(bytes).ok()?)
        .ok()?
        .id
        .0;
    id.filter(|id| id.len() <= limits::TEXT_BYTES)
}

/// The record as text, once it is known to be within the limits of size and nesting.
pub fn text_of(bytes: &[u8]) -> Result<&str, Rejection> {
    Rejection::check_size(bytes)?;
    let text = std::str::from_utf8(bytes).map_err(|error| match bytes {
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
    if is_too_deep(text.as_bytes()) {
        return Err(Rejection::invalid(format!(
            "nested deeper than the limit of {} levels",
            limits::NESTING
        )));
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

/// Reads a failed record again, slowly, to name the field at fault.
fn locate(text: &str, error: &serde_json::Error) -> Rejection {
    if let Err(malformed) = serde_json::from_str::<&RawValue>(text) {
        return Rejection::undecodable(format!("the value is not JSON: {malformed}"));
    }
    let again = serde_path_to_error::deserialize::<_, Read<Consignment>>(
        &mut serde_json::Deserializer::from_str(text),
    );
    record::take_near_misses("");
    let cause = error.to_string();
    let cause = cause
        .rsplit_once(" at line ")
        .map_or(&*cause, |(cause, _)| cause);
    let message = match again
        .err()
        .map(|error| error.path().to_string())
        .filter(|path| path != ".")
    {
        Some(path) => format!("{path}: {cause}"),
        None => cause.to_owned(),
    };
    Rejection::new(
        if error.classify() == Category::Data {
            Reason::Invalid
        } else {
            Reason::Undecodable
        },
        message,
    )
}
