//! Serves `/metrics`, `/healthz` and `/readyz`.

use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use super::{health, render_metrics};
use crate::engine::runtime;
use crate::settings::secret::conceal_in_log;

pub fn serve(address: &str, stuck_after: Duration) -> Result<()> {
    let listener = runtime::get().block_on(tokio::net::TcpListener::bind(address));
    let listener =
        listener.with_context(|| format!("cannot listen on {address}; choose another address"))?;
    tracing::info!(address = %listener.local_addr()?, "serving /metrics, /healthz and /readyz");
    let routes = Router::new()
        .route(
            "/metrics",
            get(async || {
                (
                    [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
                    render_metrics(),
                )
            }),
        )
        .route(
            "/healthz",
            get(async move || probe(health::stuck(stuck_after))),
        )
        .route("/readyz", get(async || probe(health::reasons_not_ready())));
    runtime::get().spawn(axum::serve(listener, routes).into_future());
    Ok(())
}

fn probe(troubles: Vec<String>) -> (StatusCode, String) {
    match troubles.is_empty() {
        true => (StatusCode::OK, "ok\n".into()),
        false => (
            StatusCode::SERVICE_UNAVAILABLE,
            conceal_in_log(&troubles.join("\n")) + "\n",
        ),
    }
}
