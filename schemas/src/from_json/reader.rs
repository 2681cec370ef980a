//! Walks a record's JSON, and keeps note of field names that were mistyped.

use jiter::Peek;

use super::cursor::Cursor;
use super::field::Field;
use crate::fault::{Fault, Place};
use crate::spelling::is_near_miss;
use crate::{Issue, Text};

const MOST_NEAR_MISSES: usize = 16;

pub(crate) struct Reader<'a> {
    pub json: Cursor<'a>,
    /// The path so far, the name as typed and the field that it was likely meant for.
    near_misses: Vec<(String, Text, &'static str)>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            json: Cursor::new(text),
            near_misses: Vec::new(),
        }
    }

    /// Reads all of the text into `slot`. False if it is null.
    pub fn whole(&mut self, slot: &mut impl Field) -> Result<bool, Fault> {
        let next = self.json.peek()?;
        let found = !self.json.passes_null() && slot.read(next, self)?;
        self.json.finish()?;
        Ok(found)
    }

    /// Reads the value of a field into `slot`. False if it is null or blank.
    #[inline(always)]
    pub fn field(&mut self, name: &'static str, slot: &mut impl Field) -> Result<bool, Fault> {
        let next = self.json.peek()?;
        self.within(name, next, slot)
    }

    /// The same, at a field or an entry whose start has been peeked.
    #[inline(always)]
    pub fn within(
        &mut self,
        place: impl Place,
        next: Peek,
        slot: &mut impl Field,
    ) -> Result<bool, Fault> {
        if self.json.passes_null() {
            return Ok(false);
        }
        let known = self.near_misses.len();
        match slot.read(next, self) {
            Ok(found) if self.near_misses.len() == known => Ok(found),
            outcome => self.note_place(place, known, outcome),
        }
    }

    /// Puts the place before the path of a fault, and of each near miss but those that were `known`.
    #[cold]
    fn note_place(
        &mut self,
        place: impl Place,
        known: usize,
        outcome: Result<bool, Fault>,
    ) -> Result<bool, Fault> {
        for (path, ..) in &mut self.near_misses[known..] {
            place.prefix(path);
        }
        outcome.map_err(|fault| fault.at(place))
    }

    #[inline]
    pub fn scalar(&mut self, next: Peek) -> Result<&str, Fault> {
        match next {
            Peek::Array | Peek::Object => Err(Fault::invalid(
                "expected a single value, not a list or an object",
            )),
            _ => self.json.spelling(next),
        }
    }

    /// False if it is empty.
    #[inline]
    pub fn open_object(&mut self, next: Peek) -> Result<bool, Fault> {
        if next == Peek::Object {
            Ok(self.json.enter_object())
        } else {
            Err(Fault::invalid("expected an object"))
        }
    }

    /// Gives the start of the first entry.
    #[inline]
    pub fn open_list(&mut self, next: Peek) -> Result<Option<Peek>, Fault> {
        if next == Peek::Array {
            self.json.first_entry()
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
