//! Statuses over the last day, the causes of holds, and the age of the queue.

use maud::{Markup, html};

use super::frame;
use super::words::{age, badge, link, title};
use crate::http::route::{Call, Nothing};
use crate::operations::failure::Result;
use crate::operations::hold_list::{self, Overview};

const STATUSES: [&str; 4] = ["complete", "partial", "needs_review", "dead_letter"];
const CHART_HEIGHT: f64 = 100.0;

pub fn page(call: &Call, _: Nothing) -> Result<Markup> {
    let overview = hold_list::overview(call.app.holds()?)?;
    let statuses = overview.statuses();
    let total: u64 = statuses.values().sum();
    let complete = statuses.get("complete").copied().unwrap_or(0);
    let share = (100 * complete)
        .checked_div(total)
        .map(|share| format!("{share}%"));
    let tiles = [
        ("Open holds", Some(overview.holds.to_string())),
        ("The oldest has waited", overview.oldest.as_deref().map(age)),
        ("Consignments in 24 hours", Some(total.to_string())),
        ("Complete at once", share),
    ];
    let bar = |label: Markup, holds: usize| html! { li { (label) progress max=(overview.holds.max(1)) value=(holds) {} b { (holds) } } };
    let body = html! {
        (frame::heading("Overview", "The queue now, and the last 24 hours."))
        div.tiles { @for (name, figure) in tiles { section.card { small { (name) } span.figure { (figure.as_deref().unwrap_or("–")) } } } }
        (frame::card("Consignments by the hour, and their first status", chart(&overview)))
        div.tiles {
            (frame::card("Commonest causes of holds", html! { ul.bars { @for reason in overview.reasons.iter().take(8) {
                (bar(html! { a href=(link("/", &[("reason", &reason.name)])) { (title(&reason.name)) } }, reason.holds))
            } } }))
            (frame::card("Age of the queue", html! { ul.bars { @for band in &overview.ages {
                (bar(html! { span { (title(&band.name)) } }, band.holds))
            } } }))
        }
    };
    Ok(frame::page(
        Some(call.actor()?),
        "/overview",
        "Overview",
        body,
    ))
}

fn chart(overview: &Overview) -> Markup {
    let totals = overview
        .hours
        .values()
        .map(|statuses| statuses.values().sum::<u64>());
    let most = totals.max().unwrap_or(0).max(1);
    let mut blocks = Vec::new();
    for (column, (hour, statuses)) in overview.hours.iter().enumerate() {
        let mut top = CHART_HEIGHT;
        for status in STATUSES {
            let count = statuses.get(status).copied().unwrap_or(0);
            let height = CHART_HEIGHT * count as f64 / most as f64;
            top -= height;
            blocks.push(html! {
                rect data-status=(status) x=(column * 10 + 1) y=(top) width="8" height=(height) { title { (hour) ": " (count) " " (status) } }
            });
        }
    }
    html! {
        small { "The busiest hour had " (most) }
        svg.chart viewBox={ "0 0 " (overview.hours.len() * 10) " " (CHART_HEIGHT) } preserveAspectRatio="none" role="img" aria-label="Consignments by the hour" {
            @for block in blocks { (block) }
        }
        div.axis { small { "24 hours ago" } span { @for status in STATUSES { (badge(status)) " " } } small { "now" } }
    }
}
