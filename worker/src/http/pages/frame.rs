//! What surrounds every page, and the few parts that many pages share.

use maud::{DOCTYPE, Markup, html};

use super::words::sentence;
use crate::operations::actor::{Actor, Role};
use crate::operations::failure::{Failure, Result};

const SECTIONS: [(&str, &str, Role); 8] = [
    ("/", "Holds", Role::Viewer),
    ("/products", "Products", Role::Viewer),
    ("/dead-letters", "Dead letters", Role::Viewer),
    ("/overview", "Overview", Role::Viewer),
    ("/consignments", "Find", Role::Viewer),
    ("/try", "Try orders", Role::Viewer),
    ("/lists", "Lists", Role::Viewer),
    ("/people", "People", Role::Admin),
];

pub fn page(actor: Option<&Actor>, section: &str, title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Waybill" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href="/assets/console.css";
                script type="module" src="/assets/console.js" {}
            }
            body {
                header.top {
                    a.brand href="/" { img src="/assets/icon.svg" alt="" width="22" height="22"; "Waybill" }
                    @if let Some(actor) = actor { (navigation(actor, section)) }
                }
                main { (body) }
                div #toasts role="status" {}
            }
        }
    }
}

fn navigation(actor: &Actor, section: &str) -> Markup {
    html! {
        nav aria-label="Sections" {
            @for (path, name, role) in SECTIONS {
                @if actor.is(role) {
                    a href=(path) aria-current=[(path == section).then_some("page")] { (name) }
                }
            }
        }
        form.me data-call="DELETE /v1/session" {
            span #me title=(actor.role) { (actor.name) }
            button.quiet { "Sign out" }
        }
    }
}

pub fn heading(title: &str, lead: &str) -> Markup {
    html! { div.heading { h1 { (title) } p.muted { (lead) } } }
}

pub fn card(title: &str, body: Markup) -> Markup {
    html! { section.card { h2 { (title) } (body) } }
}

/// A store in Redis may have no audit log. The page then shows the rest, with a notice.
pub fn from_audit_log<T>(read: Result<Vec<T>>) -> Result<(Vec<T>, Markup)> {
    match read {
        Err(Failure::Unavailable(why)) => Ok((Vec::new(), html! { p.notice { (sentence(&why)) } })),
        read => Ok((read?, html! {})),
    }
}

pub fn empty(title: &str, body: Markup) -> Markup {
    html! { section.card.empty { h2 { (title) } (body) } }
}

pub fn table(head: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll { table { thead { tr { @for name in head { th { (name) } } } } tbody { (rows) } } }
    }
}

/// A button that makes one call of the API, and then shows the page afresh.
pub fn action(method: &str, url: &str, label: &str, question: &str) -> Markup {
    html! { form data-call={ (method) " " (url) } data-confirm=(question) { button { (label) } } }
}

/// They act on the holds of the form that they are in.
pub fn verdict_buttons() -> Markup {
    html! {
        button type="button" data-decision="release" data-key="r" { "Release " kbd { "R" } }
        button.danger type="button" data-decision="reject" data-key="x" { "Reject " kbd { "X" } }
    }
}

pub fn note_field() -> Markup {
    html! { input name="note" placeholder="Add a note (N)" aria-label="Note" data-key="n" maxlength="1000" autocomplete="off"; }
}
