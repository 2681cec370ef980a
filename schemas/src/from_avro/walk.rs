//! Walks a value of any schema, to pass over it or to write it as JSON.

use serde::de::IgnoredAny;

use super::cursor::Cursor;
use super::scalar::{Leaf, Scalar};
use super::schema::{Node, NodeId};
use crate::fault::Fault;
use crate::limits;

/// Field names are not in the datum, so a small one could otherwise make any amount of JSON.
const MOST_JSON_BYTES: usize = 8 * limits::RECORD_BYTES;

/// Where in a value the walk is.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    holds_json: bool,
    /// The length of the output at which to give up.
    end: usize,
}

fn deeper(depth: usize) -> Result<usize, Fault> {
    match depth < limits::NESTING {
        true => Ok(depth + 1),
        false => Err(Fault::invalid(format!(
            "nested deeper than the limit of {} levels",
            limits::NESTING
        ))),
    }
}

impl Cursor<'_> {
    pub(crate) fn skip(&mut self, node: NodeId, depth: usize) -> Result<(), Fault> {
        match self.schema.node(node) {
            Node::Leaf(Leaf::String) => self.bytes().map(drop),
            Node::Leaf(leaf) => self.scalar(leaf).map(drop),
            Node::Union(branches) => self
                .choice(branches)
                .and_then(|&branch| self.skip(branch, depth)),
            &Node::Array(item) => self.entries(|from| from.skip(item, deeper(depth)?)),
            &Node::Map(value) => {
                self.entries(|from| from.bytes().and_then(|_| from.skip(value, deeper(depth)?)))
            }
            Node::Record(record) => {
                self.count_values(record.fields.len())?;
                let depth = deeper(depth)?;
                record
                    .fields
                    .iter()
                    .try_for_each(|field| self.skip(field.node, depth))
            }
        }
    }

    pub(crate) fn write_json(&mut self, node: NodeId, out: &mut Vec<u8>) -> Result<(), Fault> {
        let place = Place {
            end: out.len() + MOST_JSON_BYTES,
            ..Place::default()
        };
        self.value(node, place, out)
    }

    fn value(&mut self, node: NodeId, place: Place, out: &mut Vec<u8>) -> Result<(), Fault> {
        if out.len() > place.end {
            return Err(Fault::invalid(format!(
                "as JSON it is over the limit of {MOST_JSON_BYTES} bytes"
            )));
        }
        let inner = || deeper(place.depth).map(|depth| Place { depth, ..place });
        match self.schema.node(node) {
            Node::Leaf(leaf) => write_scalar(self.scalar(leaf)?, place.holds_json, out),
            Node::Union(branches) => self
                .choice(branches)
                .and_then(|&branch| self.value(branch, place, out)),
            &Node::Array(item) => enclose(*b"[]", out, |out| {
                self.entries(|from| from.value(item, inner()?, out).map(|()| out.push(b',')))
            }),
            &Node::Map(value) => enclose(*b"{}", out, |out| {
                self.entries(|from| {
                    from.text()
                        .and_then(|key| from.member(key, value, inner()?, out))
                })
            }),
            Node::Record(record) => enclose(*b"{}", out, |out| {
                self.count_values(record.fields.len())?;
                let inner = inner()?;
                record.fields.iter().try_for_each(|field| {
                    let place = Place {
                        holds_json: field.holds_json,
                        ..inner
                    };
                    self.member(&field.names.name, field.node, place, out)
                        .map_err(|fault| fault.at(&*field.names.name))
                })
            }),
        }
    }

    fn member(
        &mut self,
        name: &str,
        node: NodeId,
        place: Place,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        write_text(name, out);
        out.push(b':');
        self.value(node, place, out).map(|()| out.push(b','))
    }
}

/// `write` follows each entry with a comma.
fn enclose(
    [open, close]: [u8; 2],
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    out.push(open);
    write(out)?;
    out.pop_if(|last| *last == b',');
    out.push(close);
    Ok(())
}

fn write_scalar(scalar: Scalar<'_>, holds_json: bool, out: &mut Vec<u8>) -> Result<(), Fault> {
    let is_json = |text: &str| {
        !text.contains(['\n', '\r']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
    };
    match scalar {
        Scalar::Null => out.extend_from_slice(b"null"),
        Scalar::Text(text) if holds_json && is_json(text) => out.extend_from_slice(text.as_bytes()),
        Scalar::Text(text) => write_text(text, out),
        _ if is_literal(scalar) => out.extend_from_slice(scalar.spelling()?.as_bytes()),
        _ => write_text(&scalar.spelling()?, out),
    }
    Ok(())
}

fn is_literal(scalar: Scalar<'_>) -> bool {
    match scalar {
        Scalar::Float(number) => number.is_finite(),
        Scalar::Double(number) => number.is_finite(),
        _ => matches!(
            scalar,
            Scalar::Boolean(_) | Scalar::Whole(_) | Scalar::Decimal(..)
        ),
    }
}

fn write_text(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes any text");
}
