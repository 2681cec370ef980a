//! Walks a record's JSON, and keeps note of field names that were mistyped.

use jiter::{Jiter, JiterError, Peek};

use super::field::Field;
use crate::fault::{Fault, Place};
use crate::spelling::is_near_miss;
use crate::{Issue, Text};

const MOST_NEAR_MISSES: usize = 16;

pub(crate) struct Reader<'a> {
    pub json: Jiter<'a>,
    text: &'a str,
    /// The path so far, the name as typed and the field that it was likely meant for.
    near_misses: Vec<(String, Text, &'static str)>,
}

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        Self::invalid(error.error_type.to_string())
    }
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            json: Jiter::new(text.as_bytes()),
            text,
            near_misses: Vec::new(),
        }
    }

    /// Reads all of the text into `slot`. False if it is null.
    pub fn whole(&mut self, slot: &mut impl Field) -> Result<bool, Fault> {
        let next = self.json.peek()?;
        let found = self.nullable(next, slot)?;
        self.json.finish()?;
        Ok(found)
    }

    /// Reads the value at a field or an entry into `slot`. False if it is null or blank.
    #[inline]
    pub fn within(
        &mut self,
        place: impl Place,
        next: Peek,
        slot: &mut impl Field,
    ) -> Result<bool, Fault> {
        let known = self.near_misses.len();
        let found = self.nullable(next, slot);
        if self.near_misses.len() > known {
            self.near_misses[known..]
                .iter_mut()
                .for_each(|(path, ..)| place.prefix(path));
        }
        found.map_err(|fault| fault.at(place))
    }

    #[inline]
    fn nullable(&mut self, next: Peek, slot: &mut impl Field) -> Result<bool, Fault> {
        if next == Peek::Null {
            Ok(self.json.known_null().map(|()| false)?)
        } else {
            slot.read(next, self)
        }
    }

    /// A string's text, or any other value as it was written. So no number passes through a float.
    #[inline]
    pub fn spelling(&mut self, next: Peek) -> Result<&str, Fault> {
        let start = self.json.current_index();
        match next {
            Peek::String => return Ok(self.json.known_str()?),
            _ if next.is_num() => self.json.known_number_bytes(next).map(drop)?,
            _ => self.json.known_skip(next)?,
        }
        Ok(&self.text[start..self.json.current_index()])
    }

    #[inline]
    pub fn scalar(&mut self, next: Peek) -> Result<&str, Fault> {
        match next {
            Peek::Array | Peek::Object => Err(Fault::invalid(
                "expected a single value, not a list or an object",
            )),
            _ => self.spelling(next),
        }
    }

    /// Gives the first key.
    #[inline]
    pub fn open_object(&mut self, next: Peek) -> Result<Option<&str>, Fault> {
        if next == Peek::Object {
            Ok(self.json.known_object()?)
        } else {
            Err(Fault::invalid("expected an object"))
        }
    }

    /// Gives the start of the first entry.
    #[inline]
    pub fn open_list(&mut self, next: Peek) -> Result<Option<Peek>, Fault> {
        if next == Peek::Array {
            Ok(self.json.known_array()?)
        } else {
            Err(Fault::invalid("expected a list"))
        }
    }

    /// Takes a record's unknown names, and the fields that it did not have.
    pub fn note_strays(
        &mut self,
        strays: &[Text],
        absent: impl Iterator<Item = &'static str> + Clone,
    ) {
        let misses = strays.iter().filter_map(|typed| {
            let meant = absent.clone().find(|field| is_near_miss(typed, field))?;
            Some((format!(".{typed}"), typed.clone(), meant))
        });
        self.near_misses
            .extend(misses.take(MOST_NEAR_MISSES - self.near_misses.len()));
    }

    pub fn issues(&self) -> Vec<Issue> {
        self.near_misses
            .iter()
            .map(|(path, typed, meant)| Issue::unknown_field(path, typed, meant))
            .collect()
    }
}
