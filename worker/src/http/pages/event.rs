//! The parts of an event or a dead letter, as cards.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde_json::Value;

use super::frame::{card, table};
use super::words::{badge, counted, dotted, joined, list, sentence, text, title};
use super::{prices, screening};
use crate::engine::explain::Story;
use crate::http::route::Call;
use crate::operations::actor::Role;
use crate::operations::products::Tariff;

pub fn whole(call: &Call, outcome: &Value) -> Markup {
    let is_reviewer = call.actor().is_ok_and(|actor| actor.is(Role::Reviewer));
    let sent = &outcome["consignment"];
    html! {
        div.columns {
            div {
                section.card { h2 { "Result " (badge(&text(&outcome["status"]))) } (issues(outcome)) }
                (screening::card(outcome, is_reviewer))
                (goods(&call.app.tariff, outcome, sent))
                (parcels(outcome, sent))
                (passes(outcome))
            }
            aside { (aside(outcome, sent)) }
        }
    }
}

pub fn issues(outcome: &Value) -> Markup {
    html! {
        ul.issues {
            @if let Some(message) = outcome["message"].as_str() { li data-status="dead_letter" { (sentence(message)) } }
            @for issue in list(&outcome["issues"]) {
                li data-status=(text(&issue["status"])) { b { (title(&text(&issue["code"]))) ". " } (sentence(&text(&issue["message"]))) }
            }
            @if outcome["status"] == "complete" { li data-status="complete" { "Nothing stands in its way." } }
        }
    }
}

pub fn aside(event: &Value, sent: &Value) -> Markup {
    let risk = &event["risk"];
    let verdict = &event["facts"]["reviewer_verdict"];
    html! {
        @if verdict.is_object() { (card("Verdict", self::verdict(verdict, &event["consignment"]))) }
        @if sent.is_object() {
            (card("Going to", party(&sent["to"], &event["address"])))
            (card("From", party(&sent["from"], &event["origin"]["address"])))
        }
        @if risk.is_object() {
            (card("Risk", html! {
                p { span.figure { (text(&risk["score"])) } " of 100, " (text(&risk["level"])) }
                (risk_reasons(risk))
            }))
        }
    }
}

fn verdict(verdict: &Value, sent: &Value) -> Markup {
    let done = match verdict["decision"].as_str() {
        Some("release") => "Released",
        Some("reject") => "Rejected",
        _ => "Corrected",
    };
    html! {
        p { b { (done) } @if let Some(name) = verdict["reviewer"].as_str() { " by " (name) } }
        @if let Some(note) = verdict["note"].as_str() { blockquote { (note) } }
        @for change in list(&verdict["corrections"]) {
            @let path = text(&change["path"]);
            p { small { (path) } del { (text(super::words::at(sent, &path))) } " " ins { (text(&change["value"])) } }
        }
    }
}

fn party(sent: &Value, settled: &Value) -> Markup {
    let place = if settled.is_object() { settled } else { sent };
    html! {
        address {
            b { (joined([&sent["name"], &sent["company"]], ", ")) }
            @for line in list(&place["lines"]) { div { (text(line)) } }
            div { (joined([&place["city"], &place["region"], &place["postcode"]], ", ")) }
            div { (text(&place["country"])) }
            small { (joined([&sent["phone"], &sent["email"]], " · ")) }
        }
    }
}

fn risk_reasons(risk: &Value) -> Markup {
    html! {
        ul.points { @for reason in list(&risk["reasons"]) {
            li { (title(&text(&reason["code"]))) b { "+" (text(&reason["points"])) } }
        } }
    }
}

pub fn fraud_signals(event: &Value) -> Markup {
    html! {
        ul.issues { @for signal in list(&event["fraud"]["signals"]) {
            li data-status="needs_review" { b { (title(&text(&signal["code"]))) ": " } (text(&signal["evidence"])) }
        } }
    }
}

pub fn goods(tariff: &Tariff, event: &Value, sent: &Value) -> Markup {
    let items = list(&sent["items"]);
    let rows = html! {
        @for (place, item) in items.iter().enumerate() {
            @let coded = &event["customs"]["items"][place];
            @let value = if item["total_value"].is_null() { &item["unit_value"] } else { &item["total_value"] };
            tr {
                td {
                    (text(&item["description"]))
                    @for danger in list(&event["dangerous_goods"]).iter().filter(|danger| danger["item"] == place) {
                        " " span.badge data-status="dead_letter" { "UN " (joined(list(&danger["un_numbers"]), ", ")) }
                    }
                    small { (text(&item["sku"])) }
                }
                td { (text(&item["quantity"])) }
                td.nowrap { (joined([value, &sent["currency"]], " ")) }
                td { (text(&item["origin"])) }
                td { @if let Some(code) = coded["hs_code"].as_str() {
                    b.code { (dotted(code)) } " " span.muted { (text(&coded["source"])) }
                    small.clip { (tariff.code(code).text) }
                } }
            }
        }
    };
    html! { @if !items.is_empty() { (card("Goods", table(&["Item", "Quantity", "Value", "Origin", "Commodity code"], rows))) } }
}

fn size(size: &Value) -> String {
    let sides = joined([&size["length"], &size["width"], &size["height"]], " × ");
    format!("{sides} {}", text(&size["unit"]))
}

/// Each box, with how many of each item go in it.
fn packing(event: &Value, sent: &Value) -> Markup {
    let parcels = list(&event["packing"]["parcels"]);
    let rows = html! { @for parcel in parcels {
        @let weight = &parcel["weight"];
        tr {
            td {
                @if parcel["count"] != 1 { (text(&parcel["count"])) " × " }
                b { (parcel["box"].as_str().unwrap_or("No box")) }
                @if parcel["size"].is_object() { small { (size(&parcel["size"])) } }
            }
            td { @for (item, count) in contents(parcel) { div { (count) " × " (text(&sent["items"][item]["description"])) } } }
            td.nowrap { (joined([&weight["value"], &weight["unit"]], " ")) }
        }
    } };
    html! { @if !parcels.is_empty() { (card("Packing", table(&["Box", "Holds", "Weighs"], rows))) } }
}

/// By the item's place.
fn contents(parcel: &Value) -> BTreeMap<usize, u64> {
    let mut counts = BTreeMap::new();
    for placed in list(&parcel["placed"]) {
        let item = placed["item"].as_u64().unwrap_or_default() as usize;
        *counts.entry(item).or_default() += placed["count"].as_u64().unwrap_or(1);
    }
    counts
}

/// How it is packed, weighed and priced.
pub fn parcels(event: &Value, sent: &Value) -> Markup {
    let weights = list(&event["weights"]);
    let rows = html! {
        @for weight in weights {
            tr {
                td {
                    (text(&weight["service"]))
                    @if weight["eligible"] == false { " " span.badge data-status="dead_letter" { "Does not take it" } }
                    @for flag in list(&weight["flags"]) { small { (title(&text(flag))) } }
                }
                td { @for parcel in list(&weight["parcels"]) { div { (size(&parcel["size"])) } } }
                td { (joined([&weight["actual"], &weight["unit"]], " ")) }
                td { b { (joined([&weight["chargeable"], &weight["unit"]], " ")) } " " span.muted { (text(&weight["basis"])) } }
            }
        }
    };
    html! {
        (packing(event, sent))
        @if !weights.is_empty() { (card("Parcels", table(&["Service", "Size", "Weighs", "Charged as"], rows))) }
        (prices::card(event))
    }
}

/// A row for each contributor and a column for each pass, with a mark for each claim.
pub fn passes(outcome: &Value) -> Markup {
    let board = if outcome["board"].is_object() {
        &outcome["board"]
    } else {
        outcome
    };
    let trail = list(&board["trail"]);
    let mut passes: Vec<_> = trail.iter().map(|step| &step["pass"]).collect();
    passes.dedup();
    let mut rows: Vec<(&Value, Vec<&Value>)> = Vec::new();
    for step in trail {
        match rows
            .iter_mut()
            .find(|(name, _)| **name == step["contributor"])
        {
            Some((_, steps)) => steps.push(step),
            None => rows.push((&step["contributor"], vec![step])),
        }
    }
    html! {
        @if !trail.is_empty() {
            details.card open[outcome["reason"] == "unsettled"] {
                summary { "How it was worked out " span.muted { (counted(trail.len(), "step")) } }
                div.scroll { table.passes {
                    thead { tr { th {} @for pass in &passes { th { "Pass " (text(pass)) } } } }
                    tbody { @for (contributor, steps) in &rows { tr {
                        th { (title(&text(contributor))) }
                        @for pass in &passes { td { @for step in steps.iter().filter(|step| step["pass"] == **pass) {
                            span.claim data-outcome=(text(&step["outcome"])) title=(text(&step["outcome"])) { (joined([&step["fact"], &step["key"]], " ")) }
                        } } }
                    } } }
                } }
                p.muted { @for outcome in ["accepted", "revised", "rejected", "withdrawn"] { span.claim data-outcome=(outcome) { (outcome) } } }
                details { summary { "In full" } pre { (Story::of(outcome, None)) } }
            }
        }
    }
}
