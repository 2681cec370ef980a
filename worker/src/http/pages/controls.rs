//! The fields in which a reviewer corrects a consignment, and which of them answer each issue.

use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use waybill_schemas::Issue;

use super::words::{at, dotted, list, text, title};
use super::{event, screening};
use crate::http::route::Call;
use crate::operations::failure::Result;
use crate::operations::products::{Code, Tariff};
use crate::operations::review::{Review, item_of};

const CANDIDATES_SHOWN: usize = 3;
/// Further items and parcels are corrected through the API or the command line.
const MOST_EDITED: usize = 50;
const PARTY: [&str; 9] = [
    "name", "company", "lines[0]", "lines[1]", "city", "region", "postcode", "country", "phone",
];
const ITEM: [&str; 5] = ["description", "quantity", "value", "origin", "hs_code"];

#[derive(Deserialize, JsonSchema)]
pub struct CodeSearch {
    #[serde(default)]
    search: String,
    /// Of the radio buttons.
    name: String,
}

/// The item that an issue is about.
pub fn subject(issue: &Issue, sent: &Value) -> Markup {
    let description = item_of(issue).and_then(|item| sent["items"][item]["description"].as_str());
    html! { @if let Some(description) = description { ": " span.subject { (description) } } }
}

/// The parcels that the packer made, where the order has none of its own.
pub fn packed(review: &Review) -> &[Value] {
    match list(&review.corrected["parcels"]) {
        [] => list(&review.event["packing"]["parcels"]),
        _ => &[],
    }
}

/// What the fields start from.
pub fn editable(review: &Review) -> Value {
    let mut sent = review.corrected.clone();
    if let packed @ [_, ..] = packed(review)
        && packed.len() <= MOST_EDITED
    {
        sent["parcels"] = json!(packed);
    }
    sent
}

pub fn for_issue(tariff: &Tariff, issue: &Issue, review: &Review, sent: &Value) -> Markup {
    let path = issue.path.as_deref().unwrap_or_default();
    let paths = match (issue.code.as_str(), item_of(issue)) {
        (_, Some(item)) if path.ends_with(".hs_code") => {
            let codes = review.candidates(item, tariff);
            return code_picker(&format!("codes.{item}"), &codes);
        }
        ("dangerous_goods_undeclared", Some(item)) => return danger_picker(item, &review.event),
        ("denied_party", _) => return screening::matches(review, path),
        ("high_risk", _) => return event::fraud_signals(&review.event),
        ("documents_with_goods", _) => vec!["contents".into()],
        ("no_service_eligible", _) => ["services[0]", "parcels[0].weight", "parcels[0].size"]
            .map(String::from)
            .into(),
        ("weight_missing", _) => vec!["parcels[0].weight".into(), "parcels[0].size".into()],
        _ => fields_at(path),
    };
    fields(&paths, sent)
}

/// An issue's path can name a whole party, item or list.
fn fields_at(path: &str) -> Vec<String> {
    let below = |names: &[&str]| names.iter().map(|name| format!("{path}.{name}")).collect();
    match path {
        "" | "items" => Vec::new(),
        "to" | "from" => below(&PARTY),
        "parcels" => fields_at("parcels[0]"),
        _ if path.ends_with("services") || path.ends_with(".lines") => vec![format!("{path}[0]")],
        _ if path.contains('.') => vec![path.into()],
        _ if path.starts_with("items[") => below(&ITEM),
        _ if path.starts_with("parcels[") => below(&["weight", "size", "count"]),
        _ => vec![path.into()],
    }
}

/// Its button fills in the fields below it.
pub fn nearest_address(review: &Review) -> Markup {
    let Some(nearest) = &review.nearest_address else {
        return html! {};
    };
    let changes = serde_json::to_string(&nearest.corrections).unwrap_or_default();
    let corrections = nearest.corrections.iter();
    let paths: Vec<_> = corrections.map(|one| one.path.to_string()).collect();
    let doubt = match review.event["door"]["street_exists"] == true {
        true => "House number is not listed",
        false => "Street is not listed",
    };
    html! {
        div.issue {
            h2 { (doubt) }
            p.muted { "The address register does not have it. That alone does not hold a parcel, since registers lag behind new houses." }
            p { button type="button" data-fill=(changes) data-key="u" { "Use " b { (nearest.line) } " " kbd { "U" } } }
            (fields(&paths, &review.corrected))
        }
    }
}

pub fn everything(sent: &Value) -> Markup {
    let count = |name: &str| list(&sent[name]).len().min(MOST_EDITED);
    let group =
        |heading: &str, path: &str| html! { h3 { (heading) } (fields(&fields_at(path), sent)) };
    html! {
        (group("Recipient", "to"))
        @for item in 0..count("items") { (group(&format!("Item {}", item + 1), &format!("items[{item}]"))) }
        @for parcel in 0..count("parcels").max(1) { (group(&format!("Parcel {}", parcel + 1), &format!("parcels[{parcel}]"))) }
        h3 { "Shipment" }
        (fields(&["services[0]".into(), "currency".into()], sent))
        (group("Sender", "from"))
    }
}

fn fields(paths: &[String], sent: &Value) -> Markup {
    html! { div.fields { @for path in paths { (field(path, sent)) } } }
}

fn field(path: &str, sent: &Value) -> Markup {
    let (owner, name) = path.rsplit_once('.').unwrap_or(("", path));
    match name {
        "weight" => measure(path, &["value"], &["kg", "g", "lb", "oz"], sent),
        "size" => measure(
            path,
            &["length", "width", "height"],
            &["cm", "mm", "in"],
            sent,
        ),
        // A total, where there is one, is what counts.
        "value" | "unit_value" if owner.ends_with(']') => {
            match at(sent, owner)["total_value"].is_null() {
                true => input(&format!("{owner}.unit_value"), "Value of one", sent),
                false => input(&format!("{owner}.total_value"), "Total value", sent),
            }
        }
        "lines[0]" => input(path, "Street", sent),
        "lines[1]" => input(path, "Second line", sent),
        _ if name.starts_with("lines[") => input(path, "Further line", sent),
        "services[0]" => input(path, "Service", sent),
        "count" => input(path, "How many like this", sent),
        "origin" => input(path, "Country of origin", sent),
        _ => input(path, &title(name), sent),
    }
}

fn input(path: &str, label: &str, sent: &Value) -> Markup {
    let value = text(at(sent, path));
    html! { label { (label) input data-path=(path) data-was=(value) value=(value); } }
}

/// The script sends the unit with any of the numbers.
fn measure(path: &str, numbers: &[&str], units: &[&str], sent: &Value) -> Markup {
    let unit = text(&at(sent, path)["unit"]);
    let other = Some(unit.as_str()).filter(|unit| !unit.is_empty() && !units.contains(unit));
    html! {
        div.measure {
            @for number in numbers {
                (input(&format!("{path}.{number}"), &title(if *number == "value" { "weight" } else { number }), sent))
            }
            label { "Unit"
                select data-path={ (path) ".unit" } data-was=(unit) {
                    @for choice in units.iter().copied().chain(other) { option selected[choice == unit] { (choice) } }
                }
            }
        }
    }
}

fn choice(name: &str, value: &str, key: Option<usize>, label: Markup) -> Markup {
    html! {
        label.choice {
            input type="radio" required name=(name) value=(value) data-key=[key];
            span { (label) }
            @if let Some(key) = key { kbd { (key) } }
        }
    }
}

fn code_choice(name: &str, code: &Code, key: Option<usize>) -> Markup {
    choice(
        name,
        &code.hs_code,
        key,
        html! { b.code { (dotted(&code.hs_code)) } " " (code.text) },
    )
}

pub fn code_picker(name: &str, candidates: &[Code]) -> Markup {
    html! {
        div.choices {
            @for (place, code) in candidates.iter().take(CANDIDATES_SHOWN).enumerate() { (code_choice(name, code, Some(place + 1))) }
            input type="search" data-codes=(name) aria-label="Search the tariff" placeholder="Search the tariff by words or digits";
            div.found {}
        }
    }
}

pub fn found_codes(call: &Call, query: CodeSearch) -> Result<Markup> {
    let codes = call.app.tariff.search(&query.search);
    Ok(html! {
        @for code in &codes { (code_choice(&query.name, code, None)) }
        @if codes.is_empty() && !query.search.is_empty() { p.muted { "Nothing matches. Try what it is made of, or what it is for." } }
    })
}

fn danger_picker(item: usize, event: &Value) -> Markup {
    let name = format!("dangerous_goods.{item}");
    let entries = list(&event["dangerous_goods"])
        .iter()
        .filter(|entry| entry["item"] == item);
    let numbers = entries.flat_map(|entry| list(&entry["un_numbers"]));
    let numbers: Vec<_> = numbers.map(|one| format!("UN{}", text(one))).collect();
    html! {
        div.choices {
            @for (place, number) in numbers.iter().enumerate() {
                (choice(&name, number, Some(place + 1), html! { "It is dangerous goods: " b.code { (number) } }))
            }
            (choice(&name, "none", Some(numbers.len() + 1), html! { "It is not dangerous" }))
            small { "The answer is kept for this product, and clears it in the other orders that wait." }
        }
    }
}
