//! What each service would charge, and how a correction changes that.

use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;
use waybill_schemas::{Decimal, NoPrice, Quote};

use super::frame;
use super::words::{capitalised, list, title};

fn quotes_in(event: &Value) -> Vec<Quote> {
    let quotes = list(&event["quotes"]).iter();
    quotes.flat_map(Quote::deserialize).collect()
}

fn money(amount: Decimal, quote: &Quote) -> String {
    let currency = quote.currency.as_deref().unwrap_or_default();
    format!("{} {currency}", amount.as_money())
}

fn total(quote: &Quote) -> Markup {
    html! {
        @if let Some(total) = quote.total {
            @if quote.lower_bound { "at least " }
            b { (money(total, quote)) }
        } @else {
            span.muted { "No price" }
        }
    }
}

pub fn card(event: &Value) -> Markup {
    let quotes = quotes_in(event);
    let has_choice = quotes.get(1).is_some_and(|second| second.total.is_some());
    let rows = html! { @for (place, quote) in quotes.iter().enumerate() {
        tr {
            td {
                (quote.service)
                @if place == 0 && has_choice { " " span.badge data-status="complete" { "Cheapest" } }
                @if let Some(zone) = &quote.zone { small { "Zone " (zone) } }
            }
            td { (details(quote)) }
            td.nowrap { (total(quote)) }
        }
    } };
    html! { @if !quotes.is_empty() { (frame::card("Prices", frame::table(&["Service", "Made up of", "Total"], rows))) } }
}

fn details(quote: &Quote) -> Markup {
    let lines = quote.lines.iter();
    let lines: Vec<_> = lines
        .map(|line| format!("{} {}", line.name, line.amount.as_money()))
        .collect();
    html! {
        (capitalised(&lines.join(" · ")))
        @if let Some(reason) = quote.reason.map(NoPrice::in_words) { span.muted { (capitalised(reason)) } }
        @if let Some(cliff) = &quote.cliff {
            @let side = cliff.path.trim_end_matches(".value").rsplit('.').next().unwrap_or_default();
            small.saving { (title(side)) " less by " (cliff.reduce_by) " " (cliff.unit) " saves " (money(cliff.saves, quote)) }
        }
        @if let Some(smaller) = &quote.smaller_box {
            @let size = smaller.size;
            small.saving { "A box of " (size.length) " × " (size.width) " × " (size.height) " " (size.unit) " saves " (money(smaller.saves, quote)) }
        }
    }
}

/// One service's price after some changes, and what it was before them. Empty where no card covers the service.
pub fn change(before: &Value, after: &Value, service: &str) -> Markup {
    let find = |event| {
        quotes_in(event)
            .into_iter()
            .find(|one| one.service == service)
    };
    html! {
        @if let Some(now) = find(after) {
            " · " (total(&now))
            @if let Some(reason) = now.reason { span.muted { ", since " (reason.in_words()) } }
            @if let Some(was) = find(before).filter(|was| was.total != now.total) && let Some(total) = was.total {
                span.muted { ", was " (money(total, &was)) }
            }
        }
    }
}
