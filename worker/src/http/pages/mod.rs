//! The console's pages. The templates escape all that they are given.

mod consignment;
mod controls;
mod event;
mod frame;
mod hold;
mod holds;
mod letters;
mod lists;
mod overview;
mod people;
mod prices;
mod products;
mod screening;
mod trial;
mod words;

use axum::http::{Method, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;

use super::reply;
use super::route::{Input, Nothing, Output, Route, route};
use crate::operations::actor::Actor;
use crate::operations::actor::Role::{Admin, Viewer};
use crate::operations::failure::Failure;

const GET: Method = Method::GET;
const POST: Method = Method::POST;
const ASSETS: [(&str, &str, &str); 5] = [
    (
        "/assets/console.css",
        "text/css",
        include_str!("../assets/console.css"),
    ),
    (
        "/assets/console.js",
        "text/javascript",
        include_str!("../assets/console.js"),
    ),
    (
        "/assets/calls.js",
        "text/javascript",
        include_str!("../assets/calls.js"),
    ),
    (
        "/assets/verdicts.js",
        "text/javascript",
        include_str!("../assets/verdicts.js"),
    ),
    (
        "/assets/icon.svg",
        "image/svg+xml",
        include_str!("../assets/icon.svg"),
    ),
];

pub fn routes() -> Vec<Route> {
    let mut routes = vec![
        route(GET, "/", Viewer, "The holds").page(holds::page),
        route(GET, "/holds/{id}", Viewer, "One hold").page(hold::page),
        route(
            POST,
            "/holds/{id}/preview",
            Viewer,
            "What corrections would lead to",
        )
        .fragment(hold::preview),
        route(GET, "/codes", Viewer, "Codes to choose from").fragment(controls::found_codes),
        route(GET, "/products", Viewer, "The products that holds wait for").page(products::page),
        route(GET, "/consignments", Viewer, "Any consignment").page(consignment::page),
        route(GET, "/dead-letters", Viewer, "Dead letters").page(letters::page),
        route(GET, "/dead-letters/{id}", Viewer, "One dead letter").page(letters::one),
        route(
            POST,
            "/dead-letters/{id}/trial",
            Viewer,
            "It, under today's settings",
        )
        .fragment(letters::trial),
        route(GET, "/try", Viewer, "Paste or upload orders").page(trial::page),
        Route {
            head: route(POST, "/try", Viewer, "What becomes of them"),
            input: Input::Consignments,
            output: Output::Other("text/html"),
            handler: Box::new(|call| trial::results(call).map(reply::html)),
        },
        route(GET, "/lists", Viewer, "Blocklists and confirmed codes").page(lists::page),
        route(GET, "/overview", Viewer, "The overview").page(overview::page),
        route(GET, "/people", Admin, "Users, sessions and what they did").page(people::page),
        route(GET, "/sign-in", None, "The form to sign in with").page(people::sign_in),
    ];
    routes.extend(ASSETS.map(|(path, media_type, text)| {
        route(GET, path, None, "A part of the console")
            .answers(Output::Other(media_type), move |_, Nothing {}| {
                Ok(reply::typed(media_type, text))
            })
    }));
    routes
}

pub fn failed(failure: Failure, actor: Option<&Actor>, uri: &Uri) -> Response {
    let title = match failure {
        Failure::NotSignedIn(_) => {
            let next = [("next", uri.path_and_query().map(|path| path.as_str()))];
            return Redirect::to(&words::link("/sign-in", &next)).into_response();
        }
        Failure::Missing(_) => "Not here",
        Failure::Stale(_) => "This has changed",
        Failure::Forbidden(_) => "Not allowed",
        _ => "This cannot be shown",
    };
    let (status, message) = reply::explained(failure);
    let body = frame::empty(
        title,
        html! {
            p { (words::sentence(&message)) }
            a.button href="/" { "Go to the holds" }
        },
    );
    (status, reply::html(frame::page(actor, "", title, body))).into_response()
}
