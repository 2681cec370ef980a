//! Reads a record once, keeping the JSON text at each wanted path and skipping the rest.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiter::{Jiter, JiterError, Peek};
use serde::de::IgnoredAny;
use waybill_schemas::{Rejection, limits};

use super::found::{Found, Frame, WHOLE};
use super::tree::{NodeId, Tree, find};

/// Array entries that one record's paths may reach.
const MOST_ENTRIES: usize = 10 * limits::ITEMS;

impl Found {
    /// Reads `json` as the value at `node`, which is in no array.
    pub fn scan(&mut self, tree: &Tree, node: NodeId, json: &str) -> Result<(), Rejection> {
        let walked = Walk::new(tree, self, json, 0).whole(node, WHOLE);
        walked.map_err(
            |fault| match (serde_json::from_str::<IgnoredAny>(json), *fault) {
                (Err(cause), _) => {
                    Rejection::undecodable(format!("the value is not JSON: {cause}"))
                }
                (_, Fault::Syntax(cause)) => {
                    Rejection::undecodable(format!("the value is not JSON: {cause}"))
                }
                (_, Fault::At(node, cause)) => {
                    Rejection::invalid(format!("{}: {cause}", tree.nodes[node].path))
                }
            },
        )
    }
}

enum Fault {
    Syntax(String),
    At(NodeId, String),
}

type Walked<T = ()> = Result<T, Box<Fault>>;

impl From<JiterError> for Box<Fault> {
    #[cold]
    fn from(error: JiterError) -> Self {
        Fault::Syntax(error.error_type.to_string()).into()
    }
}

#[cold]
fn fault(node: NodeId, cause: impl Into<String>) -> Box<Fault> {
    Fault::At(node, cause.into()).into()
}

/// A place in one JSON text.
struct Walk<'a> {
    tree: &'a Tree,
    found: &'a mut Found,
    text: &'a str,
    json: Jiter<'a>,
    /// Counts through JSON in strings too, which the limit on a record's nesting does not see.
    depth: usize,
}

impl<'a> Walk<'a> {
    fn new(tree: &'a Tree, found: &'a mut Found, text: &'a str, depth: usize) -> Self {
        Self {
            tree,
            found,
            text,
            json: Jiter::new(text.as_bytes()),
            depth,
        }
    }

    fn of<'b>(&'b mut self, text: &'b str) -> Walk<'b> {
        Walk::new(self.tree, self.found, text, self.depth)
    }

    fn whole(mut self, node: NodeId, frame: Frame) -> Walked {
        let next = self.json.peek()?;
        self.value(next, node, frame)?;
        Ok(self.json.finish()?)
    }

    #[inline]
    fn value(&mut self, next: Peek, id: NodeId, frame: Frame) -> Walked {
        let node = &self.tree.nodes[id];
        let start = self.json.current_index();
        node.see();
        match node.has_children() {
            true => self.inside(next, id, frame)?,
            false => self.skip(next)?,
        }
        let Some(place) = node.place else {
            return Ok(());
        };
        let json = &self.text[start..self.json.current_index()];
        match self.found.fill(frame, place, json) {
            true => Ok(()),
            false => Err(fault(id, "the record has this field twice")),
        }
    }

    #[inline]
    fn skip(&mut self, next: Peek) -> Walked {
        match next {
            Peek::String => self.json.known_bytes().map(drop)?,
            Peek::Null => self.json.known_null()?,
            _ => self.json.known_skip(next)?,
        }
        Ok(())
    }

    fn inside(&mut self, next: Peek, id: NodeId, frame: Frame) -> Walked {
        if self.depth > limits::NESTING {
            return Err(fault(
                id,
                format!("nested deeper than the limit of {} levels", limits::NESTING),
            ));
        }
        self.depth += 1;
        let start = self.json.current_index();
        let may_be_an_entry = match next {
            Peek::Array => self.array(id, frame).map(|()| false)?,
            Peek::Object => self.object(id, frame).map(|()| true)?,
            Peek::String => self.string(id, frame)?,
            _ => self.skip(next).map(|()| next != Peek::Null)?,
        };
        // Senders write a lone entry without its array.
        if let Some(every) = self.tree.nodes[id].every.filter(|_| may_be_an_entry) {
            let frame = self.new_entry(every, frame)?;
            self.again(start, every, frame)?;
            self.found.close(frame);
        }
        self.depth -= 1;
        Ok(())
    }

    /// Reads the value that has just been passed once more, as that of another node.
    fn again(&mut self, start: usize, node: NodeId, frame: Frame) -> Walked {
        let json = &self.text[start..self.json.current_index()];
        self.of(json).whole(node, frame)
    }

    fn object(&mut self, id: NodeId, frame: Frame) -> Walked {
        let node = &self.tree.nodes[id];
        let mut key = self.json.known_object()?.map(|name| node.child_at(name));
        while let Some(child) = key {
            let next = self.json.peek()?;
            match child {
                Some(child) => self.value(next, child, frame)?,
                None => self.skip(next)?,
            }
            key = self.json.next_key()?.map(|name| node.child_at(name));
        }
        Ok(())
    }

    fn array(&mut self, id: NodeId, frame: Frame) -> Walked {
        let node = &self.tree.nodes[id];
        let mut index = 0;
        let mut entry = self.json.known_array()?;
        while let Some(next) = entry {
            let start = self.json.current_index();
            match node.every {
                Some(every) => {
                    let entry = self.new_entry(every, frame)?;
                    self.value(next, every, entry)?;
                    self.found.close(entry);
                }
                None => self.skip(next)?,
            }
            if let Some(child) = find(&node.indexes, &index) {
                self.again(start, child, frame)?;
            }
            (entry, index) = (self.json.array_step()?, index + 1);
        }
        Ok(())
    }

    /// A database's JSON column arrives as a string, and an event's data may arrive in base64.
    /// True if it is neither, and so is plain text.
    fn string(&mut self, id: NodeId, frame: Frame) -> Walked<bool> {
        let text = self.json.known_str()?.trim();
        let (node, json) = match self.tree.nodes[id].encodes {
            Some(node) => {
                let json = BASE64_STANDARD
                    .decode(text)
                    .ok()
                    .and_then(|bytes| String::from_utf8(bytes).ok());
                (
                    node,
                    json.ok_or_else(|| fault(id, "not the base64 of JSON text"))?,
                )
            }
            None if text.starts_with(['{', '[']) => (id, text.into()),
            None => return Ok(!text.is_empty()),
        };
        let mut inner = self.of(&json);
        let next = inner.json.peek().map_err(Box::from);
        let walked = next
            .and_then(|next| inner.inside(next, node, frame))
            .and_then(|()| Ok(inner.json.finish()?));
        walked.map(|()| false).map_err(|found| match *found {
            Fault::Syntax(cause) => {
                fault(id, format!("the text in this field is not JSON: {cause}"))
            }
            Fault::At(..) => found,
        })
    }

    fn new_entry(&mut self, node: NodeId, parent: Frame) -> Walked<Frame> {
        if self.found.entries() == MOST_ENTRIES {
            return Err(fault(
                node,
                format!("more than the limit of {MOST_ENTRIES} entries"),
            ));
        }
        Ok(self
            .found
            .open(self.tree, self.tree.nodes[node].scope, parent))
    }
}
