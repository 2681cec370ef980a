//! Dead letters by cause, and one with its board.

use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use waybill_schemas::Reason;

use super::words::{badge, link, sentence, text, time, title};
use super::{event, frame};
use crate::http::route::{Call, Nothing};
use crate::operations::actor::Role;
use crate::operations::failure::Result;

#[derive(Deserialize, JsonSchema)]
pub struct Wanted {
    reason: Option<Reason>,
}

pub fn page(call: &Call, wanted: Wanted) -> Result<Markup> {
    let actor = call.actor()?;
    let waiting = call.app.letters()?.lately_waiting(wanted.reason)?;
    let body = html! {
        (frame::heading("Dead letters", "Records that could not be enriched. Mend the cause, try one, and then send them back."))
        div.tiles { @for cause in &waiting.causes {
            @let reason = text(&cause["reason"]);
            section.card {
                a href=(link("/dead-letters", &[("reason", &reason)])) { (title(&reason)) }
                p { span.figure { (text(&cause["waiting"])) } " waiting, " (text(&cause["sent_back"])) " sent back" }
                @if actor.is(Role::Admin) && cause["waiting"] != 0 { (redrive("reason", &reason, "Send these back")) }
            }
        } }
        @if waiting.letters.is_empty() {
            (frame::empty("No dead letter is waiting", html! { p { "A record that cannot be read or settled appears here, with the cause." } }))
        } @else {
            section.card.flush { (frame::table(&["Record", "Cause", "Failed", "Tries"], html! {
                @for letter in &waiting.letters { tr {
                    td { a.strong href={ "/dead-letters/" (text(&letter["place"])) } { (name(letter)) } }
                    td { (sentence(&text(&letter["message"]))) small { (title(&text(&letter["reason"]))) } }
                    td.nowrap { (time(&text(&letter["failed_at"]))) }
                    td { (text(&letter["attempts"])) }
                } }
            })) }
        }
    };
    Ok(frame::page(
        Some(actor),
        "/dead-letters",
        "Dead letters",
        body,
    ))
}

fn name(letter: &Value) -> &str {
    letter["id"]
        .as_str()
        .or(letter["place"].as_str())
        .unwrap_or_default()
}

fn redrive(field: &str, value: &str, label: &str) -> Markup {
    html! {
        form data-call="POST /v1/redrives" data-confirm="Send back to the worker?" {
            input type="hidden" name=(field) value=(value);
            button { (label) }
        }
    }
}

pub fn one(call: &Call, _: Nothing) -> Result<Markup> {
    let actor = call.actor()?;
    let letter = call.app.letters()?.show(&call.id)?;
    let place = text(&letter["place"]);
    let is_sent_back = letter["sent_back"] == true;
    let body = html! {
        div.heading {
            a.muted href="/dead-letters" data-key="Escape" { "← Dead letters" }
            h1 { (name(&letter)) " " (badge(if is_sent_back { "sent_back" } else { "dead_letter" })) }
            p.muted { "Failed " (time(&text(&letter["failed_at"]))) ", on try " (text(&letter["attempts"])) }
        }
        (frame::card(&title(&text(&letter["reason"])), html! {
            (event::issues(&letter))
            div.row {
                form data-call={ "POST /dead-letters/" (place) "/trial" } data-into="result" { button.primary { "Try under today's settings" } }
                @if actor.is(Role::Admin) && !is_sent_back { (redrive("place", &place, "Send it back")) }
            }
        }))
        div #result aria-live="polite" {}
        (event::passes(&letter))
        (frame::card("The record", html! { pre { (letter["value"].as_str().unwrap_or("It is not text.")) } }))
    };
    Ok(frame::page(
        Some(actor),
        "/dead-letters",
        name(&letter),
        body,
    ))
}

pub fn trial(call: &Call, _: Nothing) -> Result<Markup> {
    let outcome = call.app.letters()?.try_again(&call.app.engine, &call.id)?;
    Ok(event::whole(call, &outcome))
}
