//! Steps through the text of JSON. Escapes, unusual numbers and skipped values are left to jiter.

use jiter::{Jiter, JiterError, Peek};

use crate::fault::Fault;
use crate::plain_text::plain_length;

pub(crate) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// The latest string that had escapes.
    unescaped: String,
}

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        Self::invalid(error.error_type.to_string())
    }
}

/// Whoever reads a whole record has serde_json say what is wrong with it, and where.
#[cold]
fn malformed() -> Fault {
    Fault::invalid("this is not JSON")
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            unescaped: String::new(),
        }
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Passes white space, and gives the byte after it.
    #[inline(always)]
    fn next_byte(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn passes(&mut self, mark: u8) -> bool {
        let is_there = self.rest().first() == Some(&mark) || self.next_byte() == Some(mark);
        if is_there {
            self.at += 1;
        }
        is_there
    }

    /// How the next value starts.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<Peek, Fault> {
        self.next_byte().map(Peek::new).ok_or_else(malformed)
    }

    #[inline(always)]
    pub fn passes_null(&mut self) -> bool {
        let is_there = self.rest().starts_with(b"null");
        if is_there {
            self.at += "null".len();
        }
        is_there
    }

    /// A string's text, or any other value as it was written. So no number passes through a float.
    #[inline]
    pub fn spelling(&mut self, next: Peek) -> Result<&str, Fault> {
        if next == Peek::String {
            let plain = self.string()?;
            return Ok(plain.unwrap_or(&self.unescaped));
        }
        let start = self.at;
        match usual_length(self.rest()) {
            Some(length) => self.at += length,
            None => self.skip()?,
        }
        Ok(&self.text[start..self.at])
    }

    /// Passes a string. None if it had escapes, and is left in `unescaped`.
    #[inline(always)]
    fn string(&mut self) -> Result<Option<&'a str>, Fault> {
        let start = self.at + 1;
        let end = start + plain_length(&self.text.as_bytes()[start..]);
        if self.text.as_bytes().get(end) != Some(&b'"') {
            return self.unescape().map(|()| None);
        }
        self.at = end + 1;
        Ok(Some(&self.text[start..end]))
    }

    #[cold]
    fn unescape(&mut self) -> Result<(), Fault> {
        let mut json = Jiter::new(self.rest());
        json.next_str()?.clone_into(&mut self.unescaped);
        self.at += json.current_index();
        Ok(())
    }

    pub fn skip(&mut self) -> Result<(), Fault> {
        let mut json = Jiter::new(self.rest());
        match json.peek()? {
            next if next.is_num() => json.known_number_bytes(next).map(drop)?,
            next => json.known_skip(next)?,
        }
        self.at += json.current_index();
        Ok(())
    }

    /// Passes the brace that was peeked. False if the object is empty.
    #[inline(always)]
    pub fn enter_object(&mut self) -> bool {
        self.at += 1;
        !self.passes(b'}')
    }

    /// False at the end of the object.
    #[inline(always)]
    pub fn has_next_key(&mut self) -> Result<bool, Fault> {
        self.goes_on_before(b'}')
    }

    /// Passes the next key if it is spelt just so, with its quotes and colon.
    #[inline(always)]
    pub fn passes_key(&mut self, spelling: &str) -> bool {
        if self.rest().first() != Some(&b'"') {
            self.next_byte();
        }
        let is_there = self.rest().starts_with(spelling.as_bytes());
        if is_there {
            self.at += spelling.len();
        }
        is_there
    }

    pub fn key(&mut self) -> Result<&str, Fault> {
        if self.next_byte() != Some(b'"') {
            return Err(malformed());
        }
        let plain = self.string()?;
        match self.passes(b':') {
            true => Ok(plain.unwrap_or(&self.unescaped)),
            false => Err(malformed()),
        }
    }

    /// Passes the bracket that was peeked.
    #[inline]
    pub fn first_entry(&mut self) -> Result<Option<Peek>, Fault> {
        self.at += 1;
        (!self.passes(b']')).then(|| self.peek()).transpose()
    }

    #[inline]
    pub fn next_entry(&mut self) -> Result<Option<Peek>, Fault> {
        self.goes_on_before(b']')?.then(|| self.peek()).transpose()
    }

    /// Passes a comma, or else the bracket.
    #[inline(always)]
    fn goes_on_before(&mut self, bracket: u8) -> Result<bool, Fault> {
        let goes_on = self.passes(b',');
        match goes_on || self.passes(bracket) {
            true => Ok(goes_on),
            false => Err(malformed()),
        }
    }

    pub fn finish(&mut self) -> Result<(), Fault> {
        self.next_byte().map_or(Ok(()), |_| Err(malformed()))
    }
}

/// The length of a `true`, a `false`, or a number with no sign or exponent, that the text starts with.
#[inline(always)]
fn usual_length(text: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        let digits = text[from..].iter().take_while(|byte| byte.is_ascii_digit());
        Some(digits.count()).filter(|count| *count > 0)
    };
    let mut length = match text {
        [b't', b'r', b'u', b'e', ..] => return Some("true".len()),
        [b'f', b'a', b'l', b's', b'e', ..] => return Some("false".len()),
        [b'0', b'0'..=b'9', ..] => return None,
        _ => digits(0)?,
    };
    if text.get(length) == Some(&b'.') {
        length += 1 + digits(length + 1)?;
    }
    (!matches!(text.get(length), Some(b'e' | b'E'))).then_some(length)
}
