//! Reads a record once, keeping the JSON text at each wanted path and skipping the rest.

use std::fmt;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, Error, IgnoredAny, Visitor};
use serde_json::value::RawValue;
use waybill_schemas::limits;

use super::tree::{Cell, NodeId, RECORD, Scope, Tree, find};

/// Array entries that one record's paths may reach.
const MOST_ENTRIES: usize = 4 * limits::ITEMS;

/// Where the cells of the record, or of one array entry, start.
pub type Frame = usize;

/// What a scan found. It is reused, so a scan allocates nothing.
#[derive(Default)]
pub struct Found {
    text: String,
    cells: Vec<Range<usize>>,
    entries: Vec<(Scope, Frame)>,
}

impl Found {
    pub fn clear(&mut self, tree: &Tree) {
        self.text.clear();
        self.entries.clear();
        self.cells.clear();
        self.cells.resize(tree.widths[RECORD], 0..0);
    }

    /// Reads `json` as the value at `node`, which is in no array.
    pub fn scan(&mut self, tree: &Tree, node: NodeId, json: &str) -> serde_json::Result<()> {
        let mut from = serde_json::Deserializer::from_str(json);
        Walk {
            tree,
            found: self,
            node,
            frame: 0,
        }
        .deserialize(&mut from)?;
        from.end()
    }

    /// The JSON at a cell, unless it is missing or null.
    #[inline]
    pub fn get(&self, cell: Cell, frame: Frame) -> Option<&str> {
        let frame = if cell.scope == RECORD { 0 } else { frame };
        Some(&self.text[self.cells[frame + cell.place].clone()])
            .filter(|json| !json.is_empty() && *json != "null")
    }

    pub fn frames(&self, scope: Scope) -> impl Iterator<Item = Frame> {
        self.entries
            .iter()
            .filter(move |(own, _)| *own == scope)
            .map(|(_, frame)| *frame)
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    found: &'a mut Found,
    node: NodeId,
    frame: Frame,
}

impl Walk<'_> {
    fn to(&mut self, node: NodeId) -> Walk<'_> {
        Walk {
            tree: self.tree,
            found: self.found,
            node,
            frame: self.frame,
        }
    }

    fn fault<E: Error>(&self, cause: impl fmt::Display) -> E {
        E::custom(format_args!("{}: {cause}", self.tree.nodes[self.node].path))
    }

    fn entry<E: Error>(&mut self, node: NodeId) -> Result<Walk<'_>, E> {
        if self.found.entries.len() == MOST_ENTRIES {
            return Err(self.fault(format_args!(
                "more than the limit of {MOST_ENTRIES} entries"
            )));
        }
        let (scope, frame) = (self.tree.nodes[node].scope, self.found.cells.len());
        self.found
            .cells
            .resize(frame + self.tree.widths[scope], 0..0);
        self.found.entries.push((scope, frame));
        Ok(Walk {
            frame,
            ..self.to(node)
        })
    }

    /// Takes a value whose extent is known.
    fn take<E: Error>(mut self, json: &str) -> Result<(), E> {
        let node = &self.tree.nodes[self.node];
        node.see();
        if let Some(place) = node.place {
            let Found { text, cells, .. } = self.found;
            let cell = std::mem::replace(
                &mut cells[self.frame + place],
                text.len()..text.len() + json.len(),
            );
            text.push_str(json);
            if !cell.is_empty() {
                return Err(self.fault("the record has this field twice"));
            }
        }
        if !node.has_children() || json == "null" || json == "\"\"" {
            return Ok(());
        }
        // Senders write a lone entry without its array.
        if let Some(every) = node
            .every
            .filter(|_| !json.starts_with('[') && !json.starts_with("\"["))
        {
            self.entry(every)?.take(json)?;
        }
        self.descend(json)
    }

    fn descend<E: Error>(self, json: &str) -> Result<(), E> {
        serde_json::Deserializer::from_str(json)
            .deserialize_any(self)
            .map_err(|error| E::custom(without_position(&error)))
    }
}

pub fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause)
        .into()
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let node = &self.tree.nodes[self.node];
        if node.place.is_some() || node.every.is_some() {
            return self.take(<&RawValue>::deserialize(from)?.get());
        }
        node.see();
        from.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($visit:ident($($kind:ty)?))+) => {$(
        fn $visit<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        }
    )+};
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    pass_over!(visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64));

    /// A database's JSON column arrives as a string, and an event's data may arrive in base64.
    fn visit_str<E: Error>(mut self, text: &str) -> Result<(), E> {
        if let Some(node) = self.tree.nodes[self.node].encodes {
            let json = BASE64_STANDARD
                .decode(text)
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok());
            let json = json.ok_or_else(|| self.fault("not the base64 of JSON text"))?;
            return self.to(node).embedded(&json);
        }
        match text.trim_start().starts_with(['{', '[']) {
            true => self.embedded(text),
            false => Ok(()),
        }
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(child) = map.next_key_seed(Keys(&self.tree.nodes[self.node].keys))? {
            match child {
                Some(child) => map.next_value_seed(self.to(child))?,
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        let (node, mut index) = (&self.tree.nodes[self.node], 0);
        while let Some(entry) = entries.next_element::<&RawValue>()? {
            if let Some(child) = find(&node.indexes, &index) {
                self.to(child).take(entry.get())?;
            }
            if let Some(every) = node.every {
                self.entry(every)?.take(entry.get())?;
            }
            index += 1;
        }
        Ok(())
    }
}

impl Walk<'_> {
    fn embedded<E: Error>(self, text: &str) -> Result<(), E> {
        match serde_json::from_str::<&RawValue>(text) {
            Ok(json) => self.descend(json.get()),
            Err(error) => Err(self.fault(format_args!(
                "the text in this field is not JSON: {}",
                without_position(&error)
            ))),
        }
    }
}

/// Looks a key up without keeping it.
struct Keys<'a>(&'a [(waybill_schemas::Text, NodeId)]);

impl<'de> DeserializeSeed<'de> for Keys<'_> {
    type Value = Option<NodeId>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_str(self)
    }
}

impl Visitor<'_> for Keys<'_> {
    type Value = Option<NodeId>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    #[inline]
    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(find(self.0, name))
    }
}
