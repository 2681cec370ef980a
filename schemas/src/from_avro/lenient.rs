//! Rewrites a schema so that `apache-avro` takes all that Java and the registries take.

use std::fmt::Write;

use serde_json::Value;

use crate::Text;

pub(super) const DEFAULT: &str = "waybill.default";
pub(super) const ALIASES: &str = "waybill.aliases";
/// In a name, stands before a character's number in hexadecimal, which `_` ends.
const ESCAPE: &str = "__u";

/// Hides defaults and aliases from the checks, drops what does not bear on the bytes, and spells
/// every name in ASCII.
pub(super) fn rewrite(schema: &mut Value) {
    match schema {
        Value::String(name) => *name = in_ascii(name),
        Value::Array(entries) => entries.iter_mut().for_each(rewrite),
        Value::Object(attributes) => {
            attributes.retain(|name, value| {
                name == "default" || !(value.is_null() || name == "doc" || name == "order")
            });
            for (name, hidden) in [("default", DEFAULT), ("aliases", ALIASES)] {
                if let Some(value) = attributes.remove(name) {
                    attributes.insert(hidden.into(), value);
                }
            }
            if attributes.contains_key("fields") && attributes.get("type") == Some(&"error".into())
            {
                attributes.insert("type".into(), "record".into());
            }
            for part in [
                "name",
                "namespace",
                "symbols",
                "type",
                "items",
                "values",
                "fields",
            ] {
                attributes.get_mut(part).into_iter().for_each(rewrite);
            }
        }
        _ => {}
    }
}

fn in_ascii(name: &str) -> String {
    let mut ascii = String::with_capacity(name.len());
    for (at, c) in name.char_indices() {
        let starts_part = at == 0 || name[..at].ends_with('.');
        let is_plain =
            c.is_ascii_alphabetic() || matches!(c, '_' | '.') || c.is_ascii_digit() && !starts_part;
        match is_plain && !name[at..].starts_with(ESCAPE) {
            true => ascii.push(c),
            false => write!(ascii, "{ESCAPE}{:x}_", u32::from(c)).expect("a string takes any text"),
        }
    }
    ascii
}

/// A name as its schema had it.
pub(super) fn as_written(mut ascii: &str) -> Text {
    let mut name = Text::default();
    while let Some((before, escaped)) = ascii.split_once(ESCAPE) {
        let (number, rest) = escaped.split_once('_').unwrap_or((escaped, ""));
        name.push_str(before);
        name.extend(
            u32::from_str_radix(number, 16)
                .ok()
                .and_then(char::from_u32),
        );
        ascii = rest;
    }
    name + ascii
}

#[cfg(test)]
mod tests {
    use crate::avro::Reader;

    #[test]
    fn reads_what_java_reads() {
        let schema = r#"{"type": "error", "name": "Größe", "namespace": "shop-1.2nd", "doc": null, "fields": [
            {"name": "重さ", "type": "int", "doc": null, "aliases": null, "order": "ASCENDING"},
            {"name": "a__ub", "type": {"type": "enum", "name": "É", "namespace": null, "symbols": ["été"]}},
            {"name": "next", "type": ["null", "Größe"], "default": null}
        ]}"#;
        let json = Reader::new(schema, &[]).unwrap().json(&[6, 0, 0]).unwrap();
        let expected = r#"{"重さ":3,"a__ub":"été","next":null}"#;
        assert_eq!(String::from_utf8(json).unwrap(), expected);
    }
}
