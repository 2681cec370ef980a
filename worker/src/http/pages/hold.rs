//! One hold: what is wrong and the control that fixes it, and then the parcel.

use maud::{Markup, html};
use serde_json::Value;
use waybill_schemas::Issue;

use super::words::{age, badge, joined, link, list, sentence, text, title};
use super::{controls, event, frame, prices};
use crate::http::route::{Call, Nothing};
use crate::operations::actor::Role;
use crate::operations::changes::Changes;
use crate::operations::failure::Result;
use crate::operations::review::{self, Review};

pub fn page(call: &Call, _: Nothing) -> Result<Markup> {
    let actor = call.actor()?;
    let review = review::show(call.app.memory()?, &call.app.engine, &call.id)?;
    let hold = &review.hold;
    let may_decide = actor.is(Role::Reviewer);
    let lacks_something = hold.issues.iter().any(Issue::needs_correction);
    let editable = controls::editable(&review);
    let is_packed = !controls::packed(&review).is_empty();
    let body = html! {
        div.heading {
            a.muted #back href="/" data-key="Escape" { "← Holds" }
            h1 { (hold.consignment_id) " " (badge("needs_review")) }
            p.muted {
                @if let Some(account) = &hold.account { (account) " · " }
                "waiting " (age(&hold.opened_at)) " · "
                a href=(link("/consignments", &[("id", &hold.consignment_id)])) { "history" }
            }
        }
        p.notice #presence hidden {}
        @if !review.has_worker { p.notice { "No worker is running. A verdict is kept, and its event comes out once one starts." } }
        @if review.overtook_verdict { p.notice { "It was sent again before an earlier verdict took effect, so that verdict was dropped." } }
        div.columns {
            div {
                form #hold data-hold=(hold.id) data-id=(hold.consignment_id) data-account=[&hold.account] data-lacks[lacks_something] data-packed[is_packed] autocomplete="off" novalidate {
                    fieldset disabled[!may_decide] {
                        section.card.wrong {
                            (reasons(call, &review, &editable))
                            details.more { summary data-key="e" { "Correct something else " kbd { "E" } } (controls::everything(&editable)) }
                            @if may_decide {
                                div.bar {
                                    div #preview aria-live="polite" {}
                                    (frame::note_field())
                                    button.primary type="button" data-decision="classify" data-key="s" disabled { "Save changes " kbd { "S" } }
                                    (frame::verdict_buttons())
                                }
                            }
                        }
                    }
                }
                (event::goods(&call.app.tariff, &review.event, &review.corrected))
                (event::parcels(&review.event, &review.corrected))
                (event::passes(&review.event))
            }
            aside { (event::aside(&review.event, &review.corrected)) }
        }
    };
    Ok(frame::page(Some(actor), "/", &hold.consignment_id, body))
}

fn reasons(call: &Call, review: &Review, editable: &Value) -> Markup {
    html! {
        @for issue in &review.hold.issues {
            div.issue {
                h2 { (title(&issue.code)) (controls::subject(issue, &review.corrected)) }
                p.muted { (sentence(&issue.message)) }
                (controls::for_issue(&call.app.tariff, issue, review, editable))
            }
        }
        (controls::nearest_address(review))
        @for post in &review.posts {
            div.issue {
                h2 { "Held by a rule" }
                dl { @for (name, value) in post.as_object().into_iter().flatten() { dt { (title(name)) } dd { (text(value)) } } }
            }
        }
    }
}

pub fn preview(call: &Call, changes: Changes) -> Result<Markup> {
    let memory = call.app.memory()?;
    let with = |changes: &Changes| review::preview(memory, &call.app.engine, &call.id, changes);
    let after = with(&changes)?;
    let before = with(&Changes::default())?;
    Ok(html! {
        div.preview { h3 { "With these changes " (badge(&text(&after["status"]))) } (in_brief(&before, &after)) }
    })
}

fn in_brief(before: &Value, after: &Value) -> Markup {
    let address = &after["address"];
    let place = [&address["city"], &address["postcode"], &address["country"]];
    html! {
        (event::issues(after))
        dl {
            @if address.is_object() { dt { "Address" } dd { (joined(list(&address["lines"]).iter().chain(place), ", ")) } }
            @for weight in list(&after["weights"]) {
                @let service = text(&weight["service"]);
                dt { (service) }
                dd { (joined([&weight["chargeable"], &weight["unit"]], " ")) (prices::change(before, after, &service)) }
            }
        }
    }
}
