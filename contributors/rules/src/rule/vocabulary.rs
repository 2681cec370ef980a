//! The facts that rules can speak of: the board's own, and those that rule files declare.

use std::collections::BTreeMap;
use std::sync::Arc;

use waybill_blackboard::{FactSpec, fact};
use waybill_shared_facts::{FieldType, Shape, Shared};

use super::identifier;
use crate::describe::describe;
use crate::error::{Checked, mistake, unknown};
use crate::expr::{Field, Type, Value};
use crate::file::{Content, Node};
use crate::limits;

fact!(DeclaredInRules(""): Value);

const FIELD_TYPES: [(&str, FieldType); 6] = [
    ("string", FieldType::String),
    ("int", FieldType::Int),
    ("decimal", FieldType::Decimal),
    ("bool", FieldType::Bool),
    ("time", FieldType::Time),
    ("any", FieldType::Any),
];

#[derive(Default)]
pub(crate) struct Vocabulary {
    pub board: BTreeMap<String, Arc<BoardFact>>,
    pub shared: BTreeMap<String, Arc<Shape>>,
    /// The record's time, which rules know as `now`.
    pub clock: Option<FactSpec>,
}

pub(crate) struct BoardFact {
    pub spec: FactSpec,
    /// Of one value, or of one member of a set.
    pub kind: Type,
    /// Given to the board, so that nothing can change it.
    pub is_fixed: bool,
}

/// How many values a board fact has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keys {
    One,
    Named(&'static [&'static str]),
    Numbered,
    Set,
}

impl BoardFact {
    pub fn keys(&self) -> Keys {
        match self.spec.key_names {
            _ if self.spec.is_set => Keys::Set,
            [] if (self.spec.label)(0).is_none() => Keys::One,
            [] => Keys::Numbered,
            names => Keys::Named(names),
        }
    }

    /// Whether it holds a [`Value`] as it is.
    pub fn is_declared(&self) -> bool {
        self.spec.is::<DeclaredInRules>()
    }
}

impl Vocabulary {
    pub fn of(board: Vec<(FactSpec, bool)>) -> Self {
        let mut vocabulary = Self::default();
        for (spec, is_given) in board {
            if spec.name == "now" {
                vocabulary.clock = Some(spec);
            } else if !spec.is::<Shared>() {
                let kind = (spec.schema)().as_ref().map_or(Type::Any, describe);
                let is_fixed = is_given && !spec.is_set;
                let name = spec.name.to_string();
                vocabulary.board.insert(
                    name,
                    BoardFact {
                        spec,
                        kind,
                        is_fixed,
                    }
                    .into(),
                );
            }
        }
        vocabulary
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.board
            .keys()
            .chain(self.shared.keys())
            .map(String::as_str)
    }

    /// Several files may declare the same thing in the same way.
    pub fn declare_fact(&mut self, name: &Node, kind: &Node) -> Checked<()> {
        let text = identifier(name)?;
        let kind = declared_type(kind)?;
        if self
            .board
            .get(text)
            .is_some_and(|known| known.is_declared() && known.kind == kind)
        {
            return Ok(());
        }
        self.check_new(name)?;
        let mut spec = FactSpec::of::<DeclaredInRules>();
        spec.name = text.to_owned().into();
        self.board.insert(
            text.into(),
            BoardFact {
                spec,
                kind,
                is_fixed: false,
            }
            .into(),
        );
        Ok(())
    }

    pub fn declare_shared(&mut self, name: &Node, declaration: &Node) -> Checked<()> {
        let shape = shape(identifier(name)?, declaration)?;
        if self
            .shared
            .get(&shape.name)
            .is_none_or(|known| **known != shape)
        {
            self.check_new(name)?;
            self.shared.insert(shape.name.clone(), shape.into());
        }
        Ok(())
    }

    fn check_new(&self, name: &Node) -> Checked<()> {
        let text = name.text()?;
        let why = match self.board.get(text) {
            Some(fact) if !fact.is_declared() => "is a built-in fact, which needs no declaration",
            None if text == <Shared as waybill_blackboard::Fact>::NAME => "is reserved",
            None if !self.shared.contains_key(text) => "",
            _ => "is declared elsewhere in another way",
        };
        if !why.is_empty() {
            return mistake(&name.span, format!("`{text}` {why}"));
        }
        match self.board.len() + self.shared.len() < limits::FACTS {
            true => Ok(()),
            false => mistake(
                &name.span,
                format!("there may be {} kinds of fact", limits::FACTS),
            ),
        }
    }
}

fn field_type(node: &Node) -> Checked<FieldType> {
    let name = node.text()?;
    match FIELD_TYPES
        .iter()
        .find(|(own, _)| own.eq_ignore_ascii_case(name))
    {
        Some((_, kind)) => Ok(*kind),
        None => unknown(&node.span, "type", name, FIELD_TYPES.map(|(name, _)| name)),
    }
}

/// `int`, `[string]` or `{ amount: decimal, currency: string }`.
fn declared_type(node: &Node) -> Checked<Type> {
    match &node.content {
        Content::List(members) if members.len() == 1 => declared_type(&members[0]).map(Type::list),
        Content::Map(entries) => {
            let field = |(name, kind): &(Node, Node)| {
                let name = identifier(name)?.into();
                let kind = declared_type(kind)?;
                Ok(Field {
                    name,
                    kind,
                    optional: true,
                })
            };
            entries
                .iter()
                .map(field)
                .collect::<Checked<_>>()
                .map(Type::Record)
        }
        _ => field_type(node).map(Type::from),
    }
}

fn shape(name: &str, declaration: &Node) -> Checked<Shape> {
    let [key, fields, ttl] = declaration.keys(["key", "fields", "ttl"])?;
    let mut shape = Shape {
        name: name.into(),
        ..Shape::default()
    };
    for (name, kind) in declaration.needs("fields", fields)?.entries()? {
        shape
            .fields
            .insert(super::label(name)?.into(), field_type(kind)?);
    }
    for field in key.map_or(&[][..], Node::members) {
        let name = field.text()?;
        if !shape.fields.contains_key(name) {
            return unknown(
                &field.span,
                "field",
                name,
                shape.fields.keys().map(String::as_str),
            );
        }
        shape.key.push(name.into());
    }
    if let Some(ttl) = ttl {
        shape.ttl = humantime::parse_duration(ttl.text()?)
            .ok()
            .filter(|ttl| !ttl.is_zero());
        if shape.ttl.is_none() {
            return mistake(
                &ttl.span,
                "write a time to live with its unit, as in 90s, 12h or 30d",
            );
        }
    }
    Ok(shape)
}
