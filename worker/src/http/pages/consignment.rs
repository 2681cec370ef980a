//! Any consignment by its id, with its history.

use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Deserialize;

use super::words::{badge, link, text, time, title};
use super::{event, frame};
use crate::http::route::Call;
use crate::operations::actor::Role;
use crate::operations::consignments::{self, Happening, Standing, Which};
use crate::operations::failure::Result;

#[derive(Deserialize, JsonSchema)]
pub struct Wanted {
    #[serde(default)]
    id: String,
}

pub fn page(call: &Call, Wanted { id }: Wanted) -> Result<Markup> {
    let actor = call.actor()?;
    let memory = call.app.memory()?;
    let which = Which {
        id: id.trim().into(),
        account: None,
        group: None,
    };
    let standings = consignments::standing(memory, &which)?;
    let (history, notice) = frame::from_audit_log(consignments::history(memory, &which.id))?;
    let latest = history.iter().find_map(|one| one.outcome.as_ref());
    let has_verdict = latest.is_some_and(|event| event["facts"]["reviewer_verdict"].is_object());
    let body = html! {
        (frame::heading("Find a consignment", "How it stands, and all that has happened to it."))
        form.row action="/consignments" {
            input.grow type="search" name="id" value=(which.id) aria-label="Consignment id" placeholder="Its id, in full" data-key="/" autofocus[which.id.is_empty()];
            button.primary { "Find" }
        }
        @for one in &standings { (standing(one, actor.is(Role::Reviewer) && (has_verdict || standings.len() > 1))) }
        (notice)
        @if let Some(latest) = latest { (event::whole(call, latest)) }
        @if !history.is_empty() {
            (frame::card("History", frame::table(&["When", "What", ""], html! { @for one in &history { (happening(one)) } })))
        } @else if standings.is_empty() && !which.id.is_empty() {
            (frame::empty("No consignment has that id", html! { p { "It is not recorded yet, is past the retention period, or was erased." } }))
        }
    };
    Ok(frame::page(Some(actor), "/consignments", "Find", body))
}

fn standing(one: &Standing, may_reverse: bool) -> Markup {
    let which = [
        ("id", &one.id),
        ("account", &one.account),
        ("group", &one.group),
    ];
    html! {
        section.card.row {
            div.grow {
                h2 { (one.id) " " (badge(if one.is_rejected { "rejected" } else { &one.status })) }
                small { (one.account) }
                @if one.is_due { p { @if one.has_worker { "Its new event is on the way." } @else { "Its new event is waiting: no worker is running." } } }
            }
            @if let Some(hold) = &one.hold { a.button href={ "/holds/" (hold) } { "Open its hold" } }
            @if may_reverse { (frame::action("DELETE", &link("/v1/verdicts", &which), "Reverse the verdict", "Take the verdict back? The parcel is held again if it needs to be.")) }
        }
    }
}

fn happening(one: &Happening) -> Markup {
    html! {
        tr {
            td.nowrap { (time(&one.at)) }
            td.nowrap { (title(&one.action)) @if let Some(who) = &one.who { " by " b { (who) } } }
            td { @if let Some(outcome) = &one.outcome {
                (badge(&text(&outcome["status"]))) " " span.muted { (text(&outcome["consignment"]["account"])) }
                (event::issues(outcome))
            } }
        }
    }
}
