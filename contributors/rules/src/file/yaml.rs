//! YAML as a tree that remembers where each node was. Scalars stay text, so `NO` and `1.10` survive.

use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle};
use waybill_schemas::Text;

use crate::error::{Checked, Span, mistake, unknown};
use crate::expr::{Form, Syntax};
use crate::limits;

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub content: Content,
    pub span: Span,
    /// How many nodes and how many levels it has, with its aliases written out.
    extent: (usize, usize),
}

#[derive(Debug, Clone)]
pub(crate) enum Content {
    /// With where its text starts, if the file has it letter for letter.
    Scalar(Rc<str>, Option<usize>),
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
    Blank,
}

/// A list or a map whose end has not been reached.
struct Open {
    start: usize,
    anchor: usize,
    parts: Vec<Node>,
}

/// The file's documents, without the empty ones.
pub(crate) fn documents(text: &str) -> Checked<Vec<Node>> {
    let mut open = Vec::<Open>::new();
    let mut documents = Vec::new();
    let mut anchors = foldhash::HashMap::<usize, Node>::default();
    let mut nodes = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.or_else(|error| {
            let at = error.marker().byte_offset().unwrap_or(0);
            mistake(&(at..at), format!("this is not YAML: {}", error.info()))
        })?;
        let span = span.byte_range().unwrap_or(0..0);
        let (node, anchor) = match event {
            Event::Scalar { tag: Some(_), .. } => {
                return mistake(
                    &span,
                    "YAML reads `!` as a tag; put the expression in quotes",
                );
            }
            Event::Scalar {
                value,
                style,
                anchor_id,
                ..
            } => (Node::scalar(text, &value, style, span), anchor_id),
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open {
                    start: span.start,
                    anchor: anchor_id,
                    parts: Vec::new(),
                });
                check_extent((0, open.len()), &span)?;
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. }
                if let Some(ended) = open.pop() =>
            {
                let anchor = ended.anchor;
                (
                    ended.close(matches!(event, Event::MappingEnd { .. }), span.end)?,
                    anchor,
                )
            }
            Event::Alias { anchor_id, .. } => match anchors.get(&anchor_id) {
                Some(node) => (node.clone(), 0),
                None => return mistake(&span, "an alias cannot be inside its own anchor"),
            },
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.parts.push(node),
            None if matches!(node.content, Content::Blank) => {}
            None => {
                nodes += node.extent.0;
                check_extent((nodes, 0), &node.span)?;
                documents.push(node);
            }
        }
    }
    Ok(documents)
}

fn check_extent((nodes, levels): (usize, usize), span: &Span) -> Checked<()> {
    let here = span.start..span.start;
    if levels > limits::NESTING {
        return mistake(
            &here,
            format!("this is nested more than {} deep", limits::NESTING),
        );
    }
    if nodes > limits::NODES {
        return mistake(
            &here,
            format!(
                "with its aliases written out, this has over {} parts",
                limits::NODES
            ),
        );
    }
    Ok(())
}

impl Open {
    fn close(self, is_map: bool, end: usize) -> Checked<Node> {
        let span = self.start..end.max(self.start);
        let extents = self.parts.iter().map(|part| part.extent);
        let extent = extents.fold((1, 1), |all, part| (all.0 + part.0, all.1.max(part.1 + 1)));
        check_extent(extent, &span)?;
        if !is_map {
            let content = Content::List(self.parts.into());
            return Ok(Node {
                content,
                span,
                extent,
            });
        }
        let mut seen = foldhash::HashSet::default();
        for key in self.parts.iter().step_by(2) {
            if !seen.insert(key.text()?) {
                return mistake(
                    &key.span,
                    "this key is given twice; for several of an action, give a list",
                );
            }
        }
        let pairs = self
            .parts
            .chunks_exact(2)
            .map(|pair| (pair[0].clone(), pair[1].clone()));
        let content = Content::Map(pairs.collect());
        Ok(Node {
            content,
            span,
            extent,
        })
    }
}

impl Node {
    fn scalar(file: &str, text: &str, style: ScalarStyle, span: Span) -> Self {
        let start = file
            .get(span.clone())
            .and_then(|written| written.find(text));
        let content = match text {
            "" | "~" if matches!(style, ScalarStyle::Plain { .. }) => Content::Blank,
            _ => Content::Scalar(text.into(), start.map(|start| span.start + start)),
        };
        // An expression costs by its length, however often an alias repeats it.
        let extent = (1 + text.len() / 8, 1);
        Self {
            content,
            span,
            extent,
        }
    }

    /// Text that stands alone, as in a rule that is written in Rust.
    pub fn of_text(text: &str, at: usize) -> Self {
        let content = Content::Scalar(text.into(), Some(at));
        Self {
            content,
            span: at..at + text.len(),
            extent: (1, 1),
        }
    }

    pub fn text(&self) -> Checked<&str> {
        match &self.content {
            Content::Scalar(text, _) => Ok(text),
            _ => mistake(&self.span, "expected a word"),
        }
    }

    /// The members of a list. Anything else is a list of one.
    pub fn members(&self) -> &[Self] {
        match &self.content {
            Content::List(members) => members,
            Content::Blank => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> Checked<&[(Self, Self)]> {
        match &self.content {
            Content::Map(entries) => Ok(entries),
            Content::Blank => Ok(&[]),
            _ => mistake(&self.span, "expected `name: value` pairs"),
        }
    }

    /// The values of `keys` in a map that may have no others.
    pub fn keys<const N: usize>(&self, keys: [&str; N]) -> Checked<[Option<&Self>; N]> {
        let mut values = [None; N];
        for (key, value) in self.entries()? {
            let name = key.text()?;
            match keys.iter().position(|known| *known == name) {
                Some(at) => values[at] = Some(value),
                None if matches!(value.content, Content::Blank) => {
                    return mistake(
                        &key.span,
                        "this has no value; inside `{ }`, an expression with a comma needs quotes",
                    );
                }
                None => return unknown(&key.span, "key", name, keys),
            }
        }
        Ok(values)
    }

    pub fn needs<'a>(&self, key: &str, value: Option<&'a Self>) -> Checked<&'a Self> {
        value.map_or_else(|| mistake(&self.span, format!("this needs `{key}`")), Ok)
    }

    /// A scalar is an expression, and a list or a map is one of expressions.
    pub fn syntax(&self) -> Checked<Syntax> {
        let (form, parts) = match &self.content {
            Content::Blank => return mistake(&self.span, "expected an expression"),
            Content::Scalar(text, Some(at)) => {
                return Syntax::parse(text, |inner| at + inner.start..at + inner.end);
            }
            Content::Scalar(text, None) => return Syntax::parse(text, |_| self.span.clone()),
            Content::List(members) => (
                Form::List,
                members.iter().map(Self::syntax).collect::<Checked<_>>()?,
            ),
            Content::Map(entries) => {
                let entry = |(key, value): &(Self, Self)| {
                    Ok(((Text::new(key.text()?), key.span.clone()), value.syntax()?))
                };
                let (names, parts) = entries.iter().map(entry).collect::<Checked<_>>()?;
                (Form::Record(names), parts)
            }
        };
        Syntax::new(form, parts, self.span.clone())
    }
}
