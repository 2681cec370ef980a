//! Puts codes, paths, times and parts of events into a reviewer's words.

use jiff::Timestamp;
use maud::{Markup, html};
use serde::Serialize;
use serde_json::Value;

/// Any other code is shown as its own words.
const TITLES: [(&str, &str); 20] = [
    ("border_assumed", "Border is uncertain"),
    ("cleared_party", "False matches"),
    ("code_invalid", "Code is not valid"),
    ("code_missing", "No commodity code"),
    ("code_suggested", "Code to confirm"),
    ("dangerous_goods_undeclared", "May be dangerous goods"),
    ("declaration_incomplete", "Declaration lacks details"),
    ("denied_party", "Name resembles a denied party"),
    ("description_vague", "Description too vague"),
    ("hs_code", "Commodity code"),
    ("ip_country_mismatch", "IP address is abroad"),
    ("no_service_eligible", "No service takes it"),
    ("postcode_missing", "No postcode"),
    ("posted_by_rule", "Held by a rule"),
    ("sku", "SKU"),
    ("confirmed_sku", "Confirmed codes, by SKU"),
    ("confirmed_description", "Confirmed codes, by description"),
    ("confirmed_dangerous_goods", "Dangerous goods"),
    ("value_zero", "Goods worth nothing"),
    ("weight_missing", "No weight"),
];

pub fn title(code: &str) -> String {
    let known = TITLES.iter().find(|(known, _)| *known == code);
    known.map_or_else(
        || capitalised(&code.replace('_', " ")),
        |(_, title)| (*title).into(),
    )
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// A message that begins with a field's path keeps its spelling.
pub fn sentence(message: &str) -> String {
    let first_word = message.split(' ').next().unwrap_or_default();
    let text = match first_word.contains(['[', '.', '_', ':']) {
        true => message.into(),
        false => capitalised(message),
    };
    format!("{}.", text.trim_end_matches('.'))
}

/// Nothing for a null.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Those that say something.
pub fn joined<'a>(values: impl IntoIterator<Item = &'a Value>, between: &str) -> String {
    let texts = values.into_iter().map(text).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join(between)
}

/// By a path as an issue gives it.
pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
    value.pointer(&pointer).unwrap_or(&Value::Null)
}

/// `610910` as `6109.10`.
pub fn dotted(code: &str) -> String {
    match code.split_at_checked(4) {
        Some((heading, rest)) if !rest.is_empty() => format!("{heading}.{rest}"),
        _ => code.into(),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn age(time: &str) -> String {
    let then: Timestamp = time.parse().unwrap_or_default();
    match Timestamp::now().duration_since(then).as_mins() {
        ..1 => "under 1 min".into(),
        minutes @ ..60 => format!("{minutes} min"),
        minutes @ ..2_880 => format!("{} h", minutes / 60),
        minutes => format!("{} days", minutes / 1_440),
    }
}

/// The script shows it in the reader's own zone.
pub fn time(time: &str) -> Markup {
    html! { time datetime=(time) { (time) } }
}

pub fn badge(status: &str) -> Markup {
    html! { span.badge data-status=(status) { (title(status)) } }
}

pub fn link(path: &str, query: &impl Serialize) -> String {
    format!(
        "{path}?{}",
        serde_urlencoded::to_string(query).unwrap_or_default()
    )
}
