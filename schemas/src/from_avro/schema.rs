//! An Avro schema as a table of nodes, with every name looked up.

use std::collections::{BTreeMap, HashMap};

use apache_avro::Schema as Parsed;
use apache_avro::schema::{InnerDecimalSchema, Name, RecordSchema, UuidSchema};
use serde_json::Value;

use super::lenient::{ALIASES, DEFAULT, as_written, rewrite};
use super::scalar::Leaf;
use crate::Text;
use crate::spelling::printable;

/// On a field, says that its strings hold JSON.
const HOLDS_JSON: &str = "waybill.json";

#[derive(Debug, Clone, thiserror::Error)]
#[error("not a valid Avro schema: {0}")]
pub struct SchemaError(String);

pub(crate) type NodeId = usize;

#[derive(Debug, Default)]
pub(crate) struct Schema {
    pub root: NodeId,
    nodes: Vec<Node>,
    named: HashMap<Name, NodeId>,
}

#[derive(Debug)]
pub(crate) enum Node {
    Leaf(Leaf),
    Array(NodeId),
    Map(NodeId),
    Union(Vec<NodeId>),
    Record(Record),
}

#[derive(Debug)]
pub(crate) struct Record {
    pub names: Names,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub names: Names,
    pub node: NodeId,
    pub has_default: bool,
    pub holds_json: bool,
}

/// A name without its namespace, and its aliases.
#[derive(Debug)]
pub(crate) struct Names {
    pub name: Text,
    aliases: Vec<String>,
}

impl Names {
    fn new(name: &str, attributes: &BTreeMap<String, Value>) -> Self {
        let aliases = attributes
            .get(ALIASES)
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let aliases = aliases.filter_map(|alias| Some(alias.as_str()?.rsplit('.').next()?.into()));
        Self {
            name: as_written(name),
            aliases: aliases.collect(),
        }
    }

    /// Whether the two are one thing, by the name or an alias of either.
    pub fn matches(&self, other: &Self) -> bool {
        let answers_to =
            |names: &Self, name: &Text| names.aliases.iter().any(|alias| name == alias);
        self.name == other.name || answers_to(self, &other.name) || answers_to(other, &self.name)
    }
}

impl Schema {
    pub fn parse(text: &str, references: &[String]) -> Result<Self, SchemaError> {
        let references = references.iter().map(|text| lenient(text));
        let references = references.collect::<Result<Vec<_>, _>>()?;
        let (root, referenced) =
            Parsed::parse_str_with_list(&lenient(text)?, references).map_err(refusal)?;
        let mut schema = Self::default();
        for parsed in referenced.iter().chain([&root]) {
            schema.root = schema.add(parsed);
        }
        Ok(schema)
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    fn add(&mut self, parsed: &Parsed) -> NodeId {
        let id = match parsed.name() {
            Some(name) => *self.named.entry(name.clone()).or_insert(self.nodes.len()),
            None => self.nodes.len(),
        };
        if id == self.nodes.len() {
            self.nodes.push(Node::Leaf(Leaf::Null));
        }
        self.nodes[id] = match parsed {
            Parsed::Ref { .. } => return id,
            Parsed::Array(array) => Node::Array(self.add(&array.items)),
            Parsed::Map(map) => Node::Map(self.add(&map.types)),
            Parsed::Union(union) => Node::Union(
                union
                    .variants()
                    .iter()
                    .map(|branch| self.add(branch))
                    .collect(),
            ),
            Parsed::Record(record) if is_variable_scale_decimal(record) => {
                Node::Leaf(Leaf::VariableScaleDecimal)
            }
            Parsed::Record(record) => Node::Record(self.record(record)),
            Parsed::Null => Node::Leaf(Leaf::Null),
            Parsed::Boolean => Node::Leaf(Leaf::Boolean),
            Parsed::Int => Node::Leaf(Leaf::Int),
            Parsed::Long | Parsed::TimeMillis | Parsed::TimeMicros => Node::Leaf(Leaf::Long),
            Parsed::Float => Node::Leaf(Leaf::Float),
            Parsed::Double => Node::Leaf(Leaf::Double),
            Parsed::String | Parsed::Uuid(UuidSchema::String) => Node::Leaf(Leaf::String),
            Parsed::Bytes => Node::Leaf(Leaf::Bytes(None)),
            Parsed::Fixed(fixed) | Parsed::Duration(fixed) => {
                Node::Leaf(Leaf::Bytes(Some(fixed.size)))
            }
            Parsed::Uuid(UuidSchema::Bytes) => Node::Leaf(Leaf::Uuid(None)),
            Parsed::Uuid(UuidSchema::Fixed(fixed)) => Node::Leaf(Leaf::Uuid(Some(fixed.size))),
            Parsed::Enum(named) => Node::Leaf(Leaf::Enum(
                named
                    .symbols
                    .iter()
                    .map(|symbol| as_written(symbol))
                    .collect(),
            )),
            Parsed::Decimal(decimal) => Node::Leaf(Leaf::Decimal {
                size: match &decimal.inner {
                    InnerDecimalSchema::Bytes => None,
                    InnerDecimalSchema::Fixed(fixed) => Some(fixed.size),
                },
                scale: decimal.scale.try_into().unwrap_or(i32::MAX),
            }),
            Parsed::BigDecimal => Node::Leaf(Leaf::BigDecimal),
            Parsed::Date => Node::Leaf(Leaf::Date),
            Parsed::TimestampMillis | Parsed::LocalTimestampMillis => {
                Node::Leaf(Leaf::Timestamp { nanos: 1_000_000 })
            }
            Parsed::TimestampMicros | Parsed::LocalTimestampMicros => {
                Node::Leaf(Leaf::Timestamp { nanos: 1_000 })
            }
            Parsed::TimestampNanos | Parsed::LocalTimestampNanos => {
                Node::Leaf(Leaf::Timestamp { nanos: 1 })
            }
        };
        id
    }

    fn record(&mut self, record: &RecordSchema) -> Record {
        let fields = record.fields.iter().map(|field| Field {
            names: Names::new(&field.name, &field.custom_attributes),
            node: self.add(&field.schema),
            has_default: field.custom_attributes.contains_key(DEFAULT),
            holds_json: field.custom_attributes.contains_key(HOLDS_JSON),
        });
        Record {
            fields: fields.collect(),
            names: Names::new(record.name.name(), &record.attributes),
        }
    }
}

fn is_variable_scale_decimal(record: &RecordSchema) -> bool {
    let kinds = record
        .fields
        .iter()
        .map(|field| (field.name.as_str(), &field.schema));
    record.name.name() == "VariableScaleDecimal"
        && kinds.eq([("scale", &Parsed::Int), ("value", &Parsed::Bytes)])
}

fn lenient(text: &str) -> Result<String, SchemaError> {
    let mut json = serde_json::from_str(text).map_err(refusal)?;
    rewrite(&mut json);
    Ok(json.to_string())
}

fn refusal(cause: impl ToString) -> SchemaError {
    SchemaError(
        printable(&as_written(&cause.to_string()))
            .chars()
            .take(300)
            .collect(),
    )
}
