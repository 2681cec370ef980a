//! A name in the consignment, beside each entry of a sanctions list that it resembles.

use maud::{Markup, html};
use serde_json::Value;
use waybill_schemas::{PartyMatch, Text};
use waybill_shared_facts::{cleared_party, fact_id};

use super::frame;
use super::words::{joined, link, list, text};
use crate::operations::changes::FalseMatch;
use crate::operations::review::{Review, matches_in};

/// Those of the name at `path` that nobody has cleared, each with the control that clears it.
pub fn matches(review: &Review, path: &str) -> Markup {
    html! {
        @for found in review.matches(path) {
            @let answer = serde_json::to_string(&FalseMatch::of(&found)).unwrap_or_default();
            div.match {
                (side_by_side(&found, &review.corrected))
                label.choice {
                    input type="checkbox" name="false_matches" value=(answer);
                    span { "This is someone else" small { "Their other orders, and later ones, are not held for this entry unless it changes." } }
                }
            }
        }
    }
}

fn side_by_side(found: &PartyMatch, sent: &Value) -> Markup {
    let (owner, _) = found.path.split_once('.').unwrap_or_default();
    let party = &sent[owner];
    let role = match owner {
        "to" => "The recipient",
        "from" => "The sender",
        _ => "The payer",
    };
    let place = [&party["city"], &party["region"], &party["postcode"]];
    let entry = &found.entry;
    let some = |values: &[Text]| values.join("; ");
    let other_names = [&entry.name].into_iter().chain(&entry.aliases);
    let other_names: Vec<_> = other_names
        .filter(|name| **name != found.name)
        .cloned()
        .collect();
    let rows = [
        ("Also known as", String::new(), some(&other_names)),
        ("Country", text(&party["country"]), some(&entry.countries)),
        (
            "Address",
            joined(list(&party["lines"]).iter().chain(place), ", "),
            some(&entry.addresses),
        ),
        ("Born", String::new(), some(&entry.dates_of_birth)),
        ("Listed under", String::new(), some(&entry.programmes)),
        ("Remarks", String::new(), some(&entry.remarks)),
    ];
    html! {
        table {
            thead { tr { th {} th { (role) " of this order" } th { "Entry " (found.id) " of the list " (found.list) } } }
            tbody {
                tr { th { "Name" } td { b { (found.screened) } } td { b { (found.name) } " " span.badge data-status="rejected" { (found.score) "% alike" } } }
                @for (name, ours, theirs) in rows.iter().filter(|(_, ours, theirs)| !ours.is_empty() || !theirs.is_empty()) {
                    tr { th { (name) } @for cell in [ours, theirs] { td { @if cell.is_empty() { span.muted { "–" } } (cell) } } }
                }
            }
        }
    }
}

/// Every match of an event, cleared or not.
pub fn card(event: &Value, may_withdraw: bool) -> Markup {
    let sent = &event["consignment"];
    let matches = matches_in(event);
    let body = html! { @for found in &matches {
        div.match {
            (side_by_side(found, sent))
            div.row {
                p.grow { @if found.cleared { "A reviewer found that this is someone else." } @else { "Nobody has cleared this match." } }
                @if found.cleared && may_withdraw {
                    @let fields = cleared_party::fields(sent["account"].as_str(), found);
                    @let entry = [("entry", fact_id(Some(&cleared_party::shape()), &fields))];
                    form data-call={ "DELETE " (link(&format!("/v1/lists/{}", cleared_party::KIND), &entry)) }
                        data-confirm="Hold this customer's later orders for this entry again?" data-done="Withdrawn. Later orders are held again." {
                        button { "Withdraw that" }
                    }
                }
            }
        }
    } };
    html! { @if !matches.is_empty() { (frame::card("Names on a list", body)) } }
}
