//! A page on which to paste or upload orders, and see what becomes of them.

use maud::{Markup, html};
use serde_json::Value;

use super::words::{badge, counted, text};
use super::{event, frame};
use crate::http::enrich::with_room;
use crate::http::route::{Call, Nothing};
use crate::operations::failure::Result;
use crate::operations::trial;

const EXAMPLE: &str = r#"{"id": "trial-1", "currency": "GBP",
 "from": {"country": "GB", "postcode": "M1 1AE"},
 "to": {"lines": ["12 park row"], "city": "leeds", "postcode": "ls14ap", "country": "uk"},
 "parcels": [{"weight": {"value": 300, "unit": "g"}, "size": {"length": 30, "width": 22, "height": 2, "unit": "cm"}}],
 "items": [{"description": "cotton t-shirt", "unit_value": 14}]}"#;

pub fn page(call: &Call, _: Nothing) -> Result<Markup> {
    let body = html! {
        (frame::heading("Try orders", "See what would become of them. Nothing is kept, held or published."))
        form.card #trial {
            textarea rows="8" aria-label="Orders" spellcheck="false" { (EXAMPLE) }
            div.row {
                button.primary { "Enrich" }
                label.row { "or choose a file" input type="file"; }
            }
        }
        div #result aria-live="polite" {}
    };
    Ok(frame::page(Some(call.actor()?), "/try", "Try orders", body))
}

pub fn results(call: &Call) -> Result<Markup> {
    let lines = with_room(call, || trial::file(&call.app.engine, call.body.to_vec()))?;
    let outcomes = lines
        .iter()
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    Ok(html! {
        p.muted { (counted(lines.len(), "order")) }
        @for outcome in outcomes {
            details.outcome open[lines.len() == 1] {
                summary {
                    b { (text(&outcome["id"])) } " " (badge(&text(&outcome["status"])))
                    @if outcome["line"].is_number() { span.muted { " line " (text(&outcome["line"])) } }
                }
                (event::whole(call, &outcome))
            }
        }
    })
}
