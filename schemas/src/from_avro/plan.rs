//! Works out, once for each writer's schema, where each of its values goes in a consignment.
//!
//! This is Avro's schema resolution, with three differences. The writer's aliases count as well as
//! ours. A value is converted wherever its meaning is plain, as from an enum to a string or from
//! one decimal scale to another. And a type that cannot be read fails only the datums that use it.

use std::collections::HashMap;
use std::sync::Arc;

use super::scalar::Leaf;
use super::schema::{Field, Node, NodeId, Record, Schema};
use crate::fault::Fault;
use crate::spelling::is_near_miss;
use crate::{Issue, Text};

const MOST_ISSUES: usize = 16;

#[derive(Debug)]
pub(crate) struct Plan {
    pub root: Step,
    pub issues: Vec<Issue>,
}

/// How to read the next value.
#[derive(Debug, Clone)]
pub(crate) enum Step {
    /// Null, where that means our default.
    Absent,
    Leaf(Leaf),
    Union(Arc<[Step]>),
    Array(Arc<Step>),
    /// A map of strings.
    Pairs,
    /// Any other map, or a record, where we have a map of strings.
    PairsFromJson(NodeId),
    Record(Arc<[FieldStep]>),
    Skip(NodeId),
    Refuse(Arc<str>),
}

#[derive(Debug)]
pub(crate) struct FieldStep {
    pub name: Text,
    /// The position of our field, or `usize::MAX`.
    pub target: usize,
    pub step: Step,
}

impl Plan {
    pub fn new(writer: &Schema, ours: &Schema) -> Self {
        let mut planner = Planner {
            writer,
            ours,
            known: HashMap::new(),
            issues: Vec::new(),
        };
        let root = planner.step(writer.root, ours.root, "");
        Self {
            root,
            issues: planner.issues,
        }
    }
}

impl Step {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        match self {
            Self::Refuse(why) => Err(Fault::invalid(&**why)),
            Self::Array(item) => item.check().map_err(|fault| fault.at(0)),
            Self::Record(fields) => fields
                .iter()
                .try_for_each(|field| field.step.check().map_err(|fault| fault.at(&*field.name))),
            Self::Union(branches) => {
                let values = branches
                    .iter()
                    .filter(|branch| !matches!(branch, Self::Absent));
                values.map(Self::check).reduce(Result::or).unwrap_or(Ok(()))
            }
            _ => Ok(()),
        }
    }
}

struct Planner<'a> {
    writer: &'a Schema,
    ours: &'a Schema,
    /// Records are planned once, or unions of unions of them would multiply.
    known: HashMap<(NodeId, NodeId), Step>,
    issues: Vec<Issue>,
}

impl Planner<'_> {
    fn step(&mut self, theirs: NodeId, ours: NodeId, path: &str) -> Step {
        match (self.writer.node(theirs), self.ours.node(ours)) {
            // Our only unions are of null and one other type.
            (_, Node::Union(branches)) => self.optional(theirs, branches[1], path),
            (Node::Union(branches), _) => Step::Union(
                branches
                    .iter()
                    .map(|&branch| self.branch(branch, branches, ours, path))
                    .collect(),
            ),
            (Node::Leaf(leaf), Node::Leaf(wanted)) if converts(leaf, wanted) => {
                Step::Leaf(leaf.clone())
            }
            (&Node::Array(item), &Node::Array(wanted)) => {
                Step::Array(self.entry(item, wanted, path).into())
            }
            (&Node::Map(value), Node::Map(_))
                if matches!(self.writer.node(value), Node::Leaf(Leaf::String)) =>
            {
                Step::Pairs
            }
            (Node::Map(_) | Node::Record(_), Node::Map(_)) => Step::PairsFromJson(theirs),
            (Node::Record(record), Node::Record(wanted)) => {
                if !self.known.contains_key(&(theirs, ours)) {
                    let step = self.record(record, wanted, path);
                    self.known.insert((theirs, ours), step);
                }
                self.known[&(theirs, ours)].clone()
            }
            (found, wanted) => refuse(format!(
                "the writer gives {} where {} is needed",
                kind(found),
                kind(wanted)
            )),
        }
    }

    /// As [`Self::step`], but a null leaves our default in place.
    fn optional(&mut self, theirs: NodeId, ours: NodeId, path: &str) -> Step {
        let is_null = |node| matches!(self.writer.node(node), Node::Leaf(Leaf::Null));
        match (self.writer.node(theirs), self.step(theirs, ours, path)) {
            (Node::Leaf(Leaf::Null), _) => Step::Absent,
            (Node::Union(branches), Step::Union(steps)) => {
                let steps = branches.iter().zip(&*steps);
                Step::Union(
                    steps
                        .map(|(&branch, step)| {
                            if is_null(branch) {
                                Step::Absent
                            } else {
                                step.clone()
                            }
                        })
                        .collect(),
                )
            }
            (_, step) => step,
        }
    }

    /// A null among lines of text is a blank line.
    fn entry(&mut self, theirs: NodeId, ours: NodeId, path: &str) -> Step {
        match self.ours.node(ours) {
            Node::Leaf(_) => self.optional(theirs, ours, path),
            _ => self.step(theirs, ours, &format!("{path}[]")),
        }
    }

    /// Where a union has several records, they are told apart by name and never by shape.
    fn branch(&mut self, branch: NodeId, union: &[NodeId], ours: NodeId, path: &str) -> Step {
        let is_record = |node: &&NodeId| matches!(self.writer.node(**node), Node::Record(_));
        match (self.writer.node(branch), self.ours.node(ours)) {
            (Node::Record(record), Node::Record(wanted))
                if !record.names.matches(&wanted.names)
                    && union.iter().filter(is_record).nth(1).is_some() =>
            {
                refuse(format!(
                    "the writer gives the record `{}` where `{}` is needed",
                    record.names.name, wanted.names.name
                ))
            }
            _ => self.step(branch, ours, path),
        }
    }

    fn record(&mut self, theirs: &Record, ours: &Record, path: &str) -> Step {
        let skip = |field: &Field| FieldStep {
            name: field.names.name.clone(),
            target: usize::MAX,
            step: Step::Skip(field.node),
        };
        let mut steps: Vec<_> = theirs.fields.iter().map(skip).collect();
        let mut lacking = None;
        for (target, wanted) in ours.fields.iter().enumerate() {
            let name = &wanted.names.name;
            let Some(at) = source_of(wanted, theirs, ours) else {
                self.note_near_misses(theirs, name, path);
                lacking = lacking.or((!wanted.has_default).then_some(name));
                continue;
            };
            let node = theirs.fields[at].node;
            let path = format!("{path}.{name}");
            steps[at].target = target;
            steps[at].step = match wanted.has_default {
                true => self.optional(node, wanted.node, &path),
                false => self.step(node, wanted.node, &path),
            };
        }
        match lacking {
            Some(name) => refuse(format!("the writer's schema has no field `{name}`")),
            None => Step::Record(steps.into()),
        }
    }

    fn note_near_misses(&mut self, theirs: &Record, meant: &str, path: &str) {
        let typed = theirs
            .fields
            .iter()
            .map(|field| &field.names.name)
            .filter(|typed| is_near_miss(typed, meant));
        let issues =
            typed.map(|typed| Issue::unknown_field(&format!("{path}.{typed}"), typed, meant));
        self.issues
            .extend(issues.take(MOST_ISSUES - self.issues.len()));
    }
}

/// The writer's field of the same name, or else one that an alias joins to it and that is not ours already.
fn source_of(wanted: &Field, theirs: &Record, ours: &Record) -> Option<usize> {
    let named = |record: &Record, like: &Field| {
        record
            .fields
            .iter()
            .position(|field| field.names.name == like.names.name)
    };
    let is_alias =
        |field: &Field| field.names.matches(&wanted.names) && named(ours, field).is_none();
    named(theirs, wanted).or_else(|| theirs.fields.iter().position(is_alias))
}

fn converts(theirs: &Leaf, ours: &Leaf) -> bool {
    use Leaf::*;
    match (theirs, ours) {
        (Null, _) => false,
        (String | Enum(_), _) | (_, String) => true,
        (Date | Timestamp { .. } | Int, Date) | (Boolean | Int | Long, Boolean) => true,
        (
            Int | Long | Float | Double | Decimal { .. } | BigDecimal | VariableScaleDecimal,
            Int | Decimal { .. },
        ) => true,
        // Plain bytes could be a decimal at any scale, and a plain long a time in any unit.
        _ => false,
    }
}

fn kind(node: &Node) -> &'static str {
    match node {
        Node::Array(_) => "an array",
        Node::Map(_) => "a map",
        Node::Union(_) => "a union",
        Node::Record(_) => "a record",
        Node::Leaf(Leaf::Null) => "null",
        Node::Leaf(Leaf::Boolean) => "a boolean",
        Node::Leaf(Leaf::String | Leaf::Enum(_) | Leaf::Uuid(_)) => "text",
        Node::Leaf(Leaf::Bytes(_)) => "plain bytes",
        Node::Leaf(Leaf::Date | Leaf::Timestamp { .. }) => "a date",
        Node::Leaf(_) => "a number",
    }
}

fn refuse(why: String) -> Step {
    Step::Refuse(why.into())
}
