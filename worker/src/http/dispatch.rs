//! Takes a request through the limits and the sign-in to its route's handler, and counts it.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::to_bytes;
use axum::extract::{FromRequestParts, RawPathParams, Request};
use axum::response::Response;
use axum::routing::{MethodFilter, on};
use axum::{Router, middleware};
use metrics::{counter, describe_counter, describe_histogram, histogram};
use tokio::sync::Semaphore;
use waybill_schemas::limits::RECORD_BYTES;

use super::route::{Call, Input, Output, Route};
use super::{App, ROUTES, enrich, pages, reply, sign_in};
use crate::operations::actor::Actor;
use crate::operations::failure::{Failure, Result};

pub const USUAL_REQUESTS: NonZeroUsize = NonZeroUsize::new(512).unwrap();
const MOST_BLOCKING: usize = 64;
/// Each takes a core and 19 MB for a few hundredths of a second.
const MOST_SIGN_INS: usize = 4;
const LONGEST_REQUEST: Duration = Duration::from_secs(30);
const JSON_BYTES: usize = 256 << 10;
const ANONYMOUS_BYTES: usize = 4 << 10;

/// None has a queue: a request that finds no room is refused at once.
pub struct Limits {
    requests: Semaphore,
    blocking: Arc<Semaphore>,
    pub batches: Semaphore,
    pub sign_ins: Semaphore,
}

impl Limits {
    pub fn new(requests: NonZeroUsize, threads: usize) -> Self {
        Self {
            requests: Semaphore::new(requests.get().min(Semaphore::MAX_PERMITS)),
            blocking: Semaphore::new(MOST_BLOCKING).into(),
            batches: Semaphore::new(4 * threads),
            sign_ins: Semaphore::new(MOST_SIGN_INS),
        }
    }
}

fn busy() -> Failure {
    Failure::Unavailable("the server is busy; try again in a moment".into())
}

pub fn router(app: Arc<App>) -> Router {
    describe_counter!(
        "waybill_http_requests_total",
        "Requests that `serve` answered, by method, route and status."
    );
    describe_histogram!(
        "waybill_http_request_seconds",
        "The time from a request's headers to its answer, by route."
    );
    let mut router = Router::new();
    for route in ROUTES.iter() {
        let app = app.clone();
        let method = MethodFilter::try_from(route.head.method.clone()).expect("a usual method");
        router = router.route(
            route.head.path,
            on(method, move |request: Request| answer(app, route, request)),
        );
    }
    let no_route = || Failure::Missing("there is no such route; /openapi.json lists them".into());
    router
        .fallback(move || async move { reply::problem(no_route()) })
        .layer(middleware::map_response(async |response: Response| {
            reply::guarded(response)
        }))
}

async fn answer(app: Arc<App>, route: &'static Route, request: Request) -> Response {
    let started = Instant::now();
    let uri = request.uri().clone();
    let mut actor = None;
    let work = tokio::time::timeout(LONGEST_REQUEST, admit(app, route, request, &mut actor));
    let too_slow = |_| {
        Err(Failure::Unavailable(
            "it took over 30 seconds; look before trying it again".into(),
        ))
    };
    let response = match (work.await.unwrap_or_else(too_slow), &route.output) {
        (Ok(response), _) => response,
        (Err(failure), Output::Page | Output::Redirect) => {
            pages::failed(failure, actor.as_ref(), &uri)
        }
        (Err(failure), _) => reply::problem(failure),
    };
    let path = route.head.path;
    let status = response.status().as_str().to_owned();
    counter!("waybill_http_requests_total", "method" => route.head.method.as_str(), "route" => path, "status" => status).increment(1);
    histogram!("waybill_http_request_seconds", "route" => path).record(started.elapsed());
    response
}

/// No body is read for a caller who may not use the route.
async fn admit(
    app: Arc<App>,
    route: &'static Route,
    request: Request,
    actor: &mut Option<Actor>,
) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    sign_in::refuse_other_sites(&parts)?;
    let mut _room = None;
    if let Some(role) = route.head.role {
        actor
            .insert(sign_in::identify(&app, &parts.headers).await?)
            .require(role)?;
        // Strangers, who can be slow on purpose, take none of this room.
        _room = Some(app.limits.requests.try_acquire().map_err(|_| busy())?);
    }
    let most = match route.input {
        _ if actor.is_none() => ANONYMOUS_BYTES,
        Input::Consignments => RECORD_BYTES,
        _ => JSON_BYTES,
    };
    let too_large =
        |_| Failure::TooLarge(format!("the body was cut short, or is over {most} bytes"));
    let body = to_bytes(body, most).await.map_err(too_large)?;
    let path = RawPathParams::from_request_parts(&mut parts, &()).await;
    let path = path.map_err(|_| Failure::Invalid("the path is not UTF-8".into()))?;
    let call = Call {
        app: app.clone(),
        actor: actor.clone(),
        id: path.iter().map(|(_, value)| value).collect(),
        query: parts.uri.query().unwrap_or_default().into(),
        headers: parts.headers,
        body,
    };
    if route.head.path == enrich::PATH && enrich::is_quick(&call) {
        return enrich::one(&call).await;
    }
    blocking(&app, move || (route.handler)(&call)).await
}

/// The work keeps its room until it ends, even if its caller has gone.
pub async fn blocking<T: Send + 'static>(
    app: &App,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let room = app
        .limits
        .blocking
        .clone()
        .try_acquire_owned()
        .map_err(|_| busy())?;
    let task = tokio::task::spawn_blocking(move || {
        let _room = room;
        work()
    });
    task.await.map_err(anyhow::Error::from)?
}
