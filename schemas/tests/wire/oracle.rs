//! Reads and writes datums with `apache-avro`, so that our codecs are never their own witness.

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::schema::{InnerDecimalSchema, NamesRef, ResolvedSchema};
use apache_avro::types::Value as Avro;
use apache_avro::writer::datum::GenericDatumWriter;
use serde_json::Value as Json;
use waybill_schemas::{Date, Decimal};

pub fn read(schema: &Schema, mut datum: &[u8]) -> Avro {
    let value = GenericDatumReader::builder(schema)
        .build()
        .unwrap()
        .read_value(&mut datum)
        .unwrap();
    assert!(datum.is_empty(), "bytes are left over");
    value
}

pub fn write(schema: &Schema, json: &Json) -> Vec<u8> {
    let mut datum = Vec::new();
    let writer = GenericDatumWriter::builder(schema)
        .validate(false)
        .build()
        .unwrap();
    writer
        .write_value_ref(&mut datum, &value(schema, json))
        .unwrap();
    datum
}

/// Plain JSON as a value of the schema. A union takes its first branch that is not null, or the
/// one that `{"$branch": n}` names.
pub fn value(schema: &Schema, json: &Json) -> Avro {
    convert(
        schema,
        json,
        ResolvedSchema::new(schema).unwrap().get_names(),
    )
}

fn convert(schema: &Schema, json: &Json, names: &NamesRef<'_>) -> Avro {
    let inner = |schema, json| convert(schema, json, names);
    let text = || {
        json.as_str()
            .unwrap_or_else(|| panic!("{json} is no {schema:?}"))
    };
    match schema {
        Schema::Ref { name } => inner(names[name], json),
        Schema::Union(union) => {
            let fitting = union
                .variants()
                .iter()
                .position(|branch| (*branch == Schema::Null) == json.is_null());
            let branch = json["$branch"]
                .as_u64()
                .map_or(fitting.unwrap(), |branch| branch as usize);
            Avro::Union(branch as u32, inner(&union.variants()[branch], json).into())
        }
        Schema::Record(record) => Avro::Record(
            record
                .fields
                .iter()
                .map(|field| {
                    let given = json.get(&field.name).or(field.default.as_ref());
                    (
                        field.name.clone(),
                        inner(&field.schema, given.unwrap_or(&Json::Null)),
                    )
                })
                .collect(),
        ),
        Schema::Array(array) => Avro::Array(
            json.as_array()
                .unwrap()
                .iter()
                .map(|item| inner(&array.items, item))
                .collect(),
        ),
        Schema::Map(map) => Avro::Map(
            json.as_object()
                .unwrap()
                .iter()
                .map(|(key, value)| (key.clone(), inner(&map.types, value)))
                .collect(),
        ),
        Schema::Null => Avro::Null,
        Schema::Boolean => Avro::Boolean(json.as_bool().unwrap()),
        Schema::Int => Avro::Int(json.as_i64().unwrap().try_into().unwrap()),
        Schema::Long => Avro::Long(json.as_i64().unwrap()),
        Schema::Float => Avro::Float(json.as_f64().unwrap() as f32),
        Schema::Double => Avro::Double(json.as_f64().unwrap_or(f64::NAN)),
        Schema::String => {
            Avro::String(json.as_str().map_or_else(|| json.to_string(), String::from))
        }
        Schema::Bytes => Avro::Bytes(text().into()),
        Schema::Enum(named) => Avro::Enum(
            named
                .symbols
                .iter()
                .position(|symbol| symbol == text())
                .unwrap() as u32,
            text().into(),
        ),
        Schema::Uuid(_) => Avro::Uuid(text().parse().unwrap()),
        Schema::Date => Avro::Date(text().parse::<Date>().unwrap().days()),
        Schema::TimestampMillis => Avro::TimestampMillis(json.as_i64().unwrap()),
        Schema::Decimal(decimal) => {
            let number: Decimal = json.to_string().trim_matches('"').parse().unwrap();
            let units = number.mantissa() * 10i128.pow(decimal.scale as u32 - number.scale());
            let size = match &decimal.inner {
                InnerDecimalSchema::Fixed(fixed) => fixed.size,
                InnerDecimalSchema::Bytes => 16,
            };
            Avro::Decimal(apache_avro::Decimal::new(&units.to_be_bytes()[16 - size..]).unwrap())
        }
        other => panic!("no test writes {other:?}"),
    }
}
