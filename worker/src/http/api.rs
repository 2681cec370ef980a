//! The routes for all that the console shows and does.

use axum::http::Method;
use schemars::JsonSchema;
use serde::Deserialize;

use super::route::{Call, Nothing, Route, route};
use crate::operations::actor::Role::{Admin, Reviewer, Viewer};
use crate::operations::consignments::Which;
use crate::operations::failure::Result;
use crate::operations::{
    consignments, hold_list, lists, products, review, sessions, users, verdicts,
};

const GET: Method = Method::GET;
const POST: Method = Method::POST;
const DELETE: Method = Method::DELETE;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    #[serde(default)]
    pub search: String,
}

#[derive(Deserialize, JsonSchema)]
struct Id {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Person {
    name: String,
}

pub fn routes() -> Vec<Route> {
    [holds(), goods(), dead_letters(), people()]
        .into_iter()
        .flatten()
        .collect()
}

fn reviewer(call: &Call) -> Result<verdicts::Reviewer<'_>> {
    let actor = call.actor()?;
    Ok(verdicts::Reviewer {
        memory: call.app.memory()?,
        nomenclature: &call.app.tariff.nomenclature,
        actor,
        name: Some(actor.name.clone()),
    })
}

fn holds() -> Vec<Route> {
    vec![
        route(GET, "/v1/reviews", Viewer, "The open holds, in pages")
            .json(|call, query| hold_list::list(call.app.holds()?, &query)),
        route(GET, "/v1/reviews/{id}", Viewer, "One hold, with its event")
            .json(|call, Nothing {}| review::show(call.app.memory()?, &call.app.engine, &call.id)),
        route(
            POST,
            "/v1/reviews/{id}/viewer",
            Reviewer,
            "Say that you have it open, and learn who does",
        )
        .json(|call, Nothing {}| review::open(call.app.memory()?, call.actor()?, &call.id)),
        route(
            POST,
            "/v1/reviews/{id}/preview",
            Viewer,
            "The event that corrections would lead to",
        )
        .json(|call, changes| {
            review::preview(call.app.memory()?, &call.app.engine, &call.id, &changes)
        }),
        route(
            POST,
            "/v1/reviews/{id}/verdict",
            Reviewer,
            "Release, reject or correct it",
        )
        .json(|call, ruling| reviewer(call)?.decide(&call.id, ruling)),
        route(
            POST,
            "/v1/verdicts",
            Reviewer,
            "Decide many holds, and list those that were refused",
        )
        .json(|call, rulings| Ok(reviewer(call)?.decide_many(rulings)?.refused)),
        route(
            DELETE,
            "/v1/verdicts",
            Reviewer,
            "Reverse the verdict on a consignment",
        )
        .json(|call, which: Which| verdicts::reverse(call.app.memory()?, call.actor()?, &which)),
        route(
            GET,
            "/v1/consignments",
            Viewer,
            "How each consignment with an id stands",
        )
        .json(|call, which: Which| consignments::standing(call.app.memory()?, &which)),
        route(
            GET,
            "/v1/consignments/history",
            Viewer,
            "Its events and verdicts, the latest first",
        )
        .json(|call, Id { id }| consignments::history(call.app.memory()?, &id)),
        route(
            GET,
            "/v1/overview",
            Viewer,
            "Statuses by the hour, the causes of holds, and their ages",
        )
        .json(|call, Nothing {}| hold_list::overview(call.app.holds()?)),
    ]
}

fn goods() -> Vec<Route> {
    vec![
        route(
            GET,
            "/v1/products",
            Viewer,
            "The 50 products whose codes hold up the most orders",
        )
        .json(|call, Nothing {}| products::waiting(call.app.holds()?)),
        route(
            POST,
            "/v1/products",
            Reviewer,
            "Confirm a product's code, for every order",
        )
        .json(|call, confirmation| {
            let nomenclature = &call.app.tariff.nomenclature;
            products::confirm(
                call.app.memory()?,
                nomenclature,
                call.actor()?,
                confirmation,
            )
        }),
        route(
            GET,
            "/v1/codes",
            Viewer,
            "Search the nomenclature by words or digits",
        )
        .json(|call, Search { search }| Ok(call.app.tariff.search(&search))),
        route(
            GET,
            "/v1/lists",
            Viewer,
            "The lists: confirmed codes, and the types that rules declare",
        )
        .json(|call, Nothing {}| lists::all(call.app.memory()?)),
        route(
            GET,
            "/v1/lists/{id}",
            Viewer,
            "Up to 200 of a list's entries",
        )
        .json(|call, Search { search }| lists::entries(call.app.memory()?, &call.id, &search)),
        route(
            POST,
            "/v1/lists/{id}",
            Reviewer,
            "Add or replace an entry, if you are the list's editor",
        )
        .json(|call, entry| {
            let nomenclature = &call.app.tariff.nomenclature;
            lists::add(
                call.app.memory()?,
                nomenclature,
                call.actor()?,
                &call.id,
                entry,
            )
        }),
        route(
            DELETE,
            "/v1/lists/{id}",
            Reviewer,
            "Remove an entry, if you are the list's editor",
        )
        .json(|call, Entry { entry }| {
            lists::remove(call.app.memory()?, call.actor()?, &call.id, &entry)
        }),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Entry {
    /// Its id.
    entry: String,
}

fn dead_letters() -> Vec<Route> {
    vec![
        route(GET, "/v1/dead-letters", Viewer, "Dead letters by cause")
            .json(|call, choice| call.app.letters()?.waiting(&choice)),
        route(
            GET,
            "/v1/dead-letters/{id}",
            Viewer,
            "The dead letter at PARTITION:OFFSET, with its board",
        )
        .json(|call, Nothing {}| call.app.letters()?.show(&call.id)),
        route(
            POST,
            "/v1/dead-letters/{id}/trial",
            Viewer,
            "What would become of it under today's settings",
        )
        .json(|call, Nothing {}| call.app.letters()?.try_again(&call.app.engine, &call.id)),
        route(
            POST,
            "/v1/redrives",
            Admin,
            "Send dead letters back to the worker, each once",
        )
        .json(|call, choice| {
            call.app
                .letters()?
                .redrive(call.app.memory()?, call.actor()?, &choice)
        }),
    ]
}

fn people() -> Vec<Route> {
    vec![
        route(GET, "/v1/users", Admin, "The local users")
            .json(|call, Nothing {}| users::list(call.app.memory()?, call.actor()?)),
        route(
            POST,
            "/v1/users",
            Admin,
            "Add or change a user, which signs them out",
        )
        .json(|call, user| users::save(call.app.memory()?, call.actor()?, user)),
        route(DELETE, "/v1/users", Admin, "Remove a user")
            .json(|call, Person { name }| users::remove(call.app.memory()?, call.actor()?, &name)),
        route(GET, "/v1/sessions", Admin, "Who is signed in")
            .json(|call, Nothing {}| sessions::list(call.app.memory()?, call.actor()?)),
        route(
            DELETE,
            "/v1/sessions",
            Admin,
            "Sign someone out everywhere, and count their sessions",
        )
        .json(|call, Person { name }| sessions::revoke(call.app.memory()?, call.actor()?, &name)),
        route(
            GET,
            "/v1/activity",
            Admin,
            "The last 100 things that people did",
        )
        .json(|call, Nothing {}| {
            users::activity(call.app.memory()?, call.actor()?, users::ACTS_SHOWN)
        }),
    ]
}
