//! Signing in, and for an admin the users, their sessions and what they did.

use maud::{Markup, html};

use super::frame;
use super::words::{link, time, title};
use crate::http::route::{Call, Nothing};
use crate::operations::failure::Result;
use crate::operations::{sessions, users};

pub fn sign_in(call: &Call, _: Nothing) -> Result<Markup> {
    let has_provider = call.app.access.oidc.is_some();
    let has_users = users::exist(call.app.memory()?)?;
    let body = html! {
        section.card.narrow {
            h1 { "Sign in" }
            @if has_provider { a.button #provider href="/sign-in/provider" { "Sign in with your organisation" } }
            @if has_users {
                form method="post" data-call="POST /v1/session" data-then-next {
                    label { "Name" input name="name" autocomplete="username" autocapitalize="none" required autofocus; }
                    label { "Password" input type="password" name="password" autocomplete="current-password" required; }
                    button.primary { "Sign in" }
                }
            } @else if !has_provider {
                p { "There are no users yet. Make the first, with this server's store:" }
                pre { "waybill users add NAME --role admin" }
            }
        }
    };
    Ok(frame::page(None, "", "Sign in", body))
}

pub fn page(call: &Call, _: Nothing) -> Result<Markup> {
    let actor = call.actor()?;
    let memory = call.app.memory()?;
    let users = html! { @for user in users::list(memory, actor)? { tr {
        td { (user.name) }
        td { (user.role) }
        td.end { (frame::action("DELETE", &link("/v1/users", &[("name", &user.name)]), "Remove", "Remove this user?")) }
    } } };
    let sessions = html! { @for session in sessions::list(memory, actor)? { tr {
        td { (session.actor.name) }
        td { (time(&session.expires_at)) }
        td.end { (frame::action("DELETE", &link("/v1/sessions", &[("name", &session.actor.name)]), "Sign out", "End all their sessions?")) }
    } } };
    let (deeds, notice) = frame::from_audit_log(users::activity(memory, actor, users::ACTS_SHOWN))?;
    let deeds = html! { @for deed in deeds { tr {
        td.nowrap { (time(&deed.at)) }
        td { (deed.who) }
        td {
            (title(&deed.action)) " "
            @if let Some(id) = &deed.consignment { a href=(link("/consignments", &[("id", id)])) { (id) } " " }
            (deed.about.unwrap_or_default())
        }
    } } };
    let body = html! {
        (frame::heading("People", "A viewer reads. A reviewer also decides holds. An admin also redrives, edits blocklists and manages users."))
        (frame::card("Users", html! {
            (frame::table(&["Name", "Role", ""], users))
            h3 { "Add or change a user" }
            form.fields data-call="POST /v1/users" {
                label { "Name" input name="name" required autocomplete="off"; }
                label { "Role" select name="role" { option { "viewer" } option selected { "reviewer" } option { "admin" } } }
                label { "New password" input type="password" name="password" minlength="12" autocomplete="new-password"; }
                button.primary { "Save" }
            }
        }))
        (frame::card("Signed in", frame::table(&["Name", "Until", ""], sessions)))
        (notice)
        (frame::card("Activity", frame::table(&["When", "Who", "What"], deeds)))
    };
    Ok(frame::page(Some(actor), "/people", "People", body))
}
