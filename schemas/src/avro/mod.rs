//! Avro: our two schemas, and codecs for them and for whatever schema a sender wrote with.
//!
//! `apache-avro` parses schemas and decompresses files. Datums are read and written here, since its
//! resolution ignores aliases and the writer's decimal scale, and takes several times as long.

mod container;
mod encode;
mod framing;

use std::sync::LazyLock;

pub use crate::from_avro::schema::SchemaError;
pub use container::{Container, ContainerError};
pub use encode::{EncodeError, encode};
pub use framing::SchemaId;

use crate::from_avro::cursor::Cursor;
use crate::from_avro::fill::Fill;
use crate::from_avro::plan::Plan;
use crate::from_avro::schema::Schema;
use crate::{Consignment, Issue, Rejection};

pub const CONSIGNMENT: &str = include_str!("../../consignment.avsc");
pub const ENRICHED: &str = include_str!("../../enriched.avsc");

static OURS: LazyLock<Schema> =
    LazyLock::new(|| Schema::parse(CONSIGNMENT, &[]).expect("a test parses consignment.avsc"));

/// Reads the datums of one writer's schema. Build it once for each schema.
#[derive(Debug)]
pub struct Reader {
    schema: Schema,
    plan: Plan,
}

impl Reader {
    /// `references` define the named types that `schema` uses and does not define.
    pub fn new(schema: &str, references: &[String]) -> Result<Self, SchemaError> {
        let schema = Schema::parse(schema, references)?;
        let plan = Plan::new(&schema, &OURS);
        Ok(Self { schema, plan })
    }

    /// The valid consignment that the writer meant.
    pub fn consignment(&self, datum: &[u8]) -> Result<Consignment, Rejection> {
        Rejection::check_size(datum)?;
        let mut from = Cursor::new(datum, &self.schema);
        let mut consignment = Consignment::default();
        consignment
            .fill(&self.plan.root, &mut from)
            .and_then(|_| from.finish())
            .map_err(Rejection::from)
            .and_then(|()| consignment.validated())
            .map_err(|rejection| rejection.noting(self.issues()))
    }

    /// Finds a field whose values can never be read, and says why.
    pub fn check(&self) -> Result<(), Rejection> {
        Ok(self.plan.root.check()?)
    }

    /// What is odd about the schema, and so about each consignment written with it.
    pub fn issues(&self) -> &[Issue] {
        &self.plan.issues
    }

    /// As [`Self::to_json`], into a buffer of its own.
    pub fn json(&self, datum: &[u8]) -> Result<Vec<u8>, Rejection> {
        let mut json = Vec::with_capacity(3 * datum.len());
        self.to_json(datum, &mut json).map(|()| json)
    }

    /// Appends any datum as one line of plain JSON: unions unwrapped, decimals as exact numbers,
    /// dates and timestamps as ISO 8601 text.
    pub fn to_json(&self, datum: &[u8], out: &mut Vec<u8>) -> Result<(), Rejection> {
        let start = out.len();
        let mut from = Cursor::new(datum, &self.schema);
        let written = from.write_json(self.schema.root, out);
        let written = written.and_then(|()| from.finish());
        Ok(written.inspect_err(|_| out.truncate(start))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debeziums_decimal_of_any_scale_is_the_exact_number() {
        let schema = r#"{"type": "record", "name": "Row", "fields": [
            {"name": "kg", "type": {"type": "record", "name": "VariableScaleDecimal", "namespace": "io.debezium.data",
                "fields": [{"name": "scale", "type": "int"}, {"name": "value", "type": "bytes"}]}},
            {"name": "price", "type": ["null", "io.debezium.data.VariableScaleDecimal"]}
        ]}"#;
        let datum = [4, 4, 0x00, 0xfa, 2, 6, 4, 0x30, 0x39];
        let json = Reader::new(schema, &[]).unwrap().json(&datum).unwrap();
        assert_eq!(json, br#"{"kg":2.5,"price":12.345}"#);
    }

    #[test]
    fn a_field_that_we_rename_is_still_read_under_its_old_name() {
        let renamed = CONSIGNMENT.replace(
            r#""name": "account","#,
            r#""name": "shipper", "aliases": ["account"],"#,
        );
        let ours = Schema::parse(&renamed, &[]).unwrap();
        assert_ne!(renamed, CONSIGNMENT);

        let sent = Consignment {
            account: Some("acme".into()),
            ..Consignment::default()
        };
        let mut datum = Vec::new();
        let mut read = Consignment::default();
        encode(&sent, &mut datum).unwrap();
        read.fill(
            &Plan::new(&OURS, &ours).root,
            &mut Cursor::new(&datum, &OURS),
        )
        .unwrap();
        assert_eq!(read, sent);
    }
}
