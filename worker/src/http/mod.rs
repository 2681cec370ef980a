//! The console and the API: one table of routes, each of which calls an operation.
//!
//! [`route`] is the table, and [`dispatch`] takes a request through limits and sign-in to its handler.
//! Pages only read. Their script makes every change through the API, so the two cannot differ.

mod api;
mod dispatch;
mod enrich;
mod oidc;
mod openapi;
mod pages;
mod reply;
mod route;
mod server;
mod sign_in;

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};

use waybill_goods::Nomenclature;
use waybill_memory::Memory;

use crate::engine::Engine;
use crate::operations::failure::{Failure, Result};
use crate::operations::hold_cache::HoldCache;
use crate::operations::letters::Letters;
use crate::operations::products::Tariff;
use dispatch::Limits;
pub use dispatch::USUAL_REQUESTS;
pub use oidc::{Oidc, OidcOptions};
use route::Route;
pub use server::{Server, tls_from};
pub use sign_in::Access;

static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let tables = [
        enrich::routes(),
        api::routes(),
        sign_in::routes(),
        oidc::routes(),
        pages::routes(),
        openapi::routes(),
    ];
    tables.into_iter().flatten().collect()
});

/// What every request shares. All that must outlast one is in the store.
pub struct App {
    engine: Arc<Engine>,
    access: Access,
    tariff: Tariff,
    holds: Option<Arc<HoldCache>>,
    letters: Option<Arc<Letters>>,
    limits: Limits,
}

impl App {
    pub fn new(
        engine: Arc<Engine>,
        access: Access,
        letters: Option<Letters>,
        most_requests: NonZeroUsize,
    ) -> anyhow::Result<Self> {
        let holds = engine.settings.store.clone().map(HoldCache::new);
        if let Some(cache) = holds.clone() {
            std::thread::spawn(move || cache.keep_fresh());
        }
        Ok(Self {
            tariff: Tariff::new(Nomenclature::open(engine.settings.data_dir.as_deref())?),
            limits: Limits::new(most_requests, engine.settings.threads()),
            engine,
            access,
            holds,
            letters: letters.map(Arc::new),
        })
    }

    fn holds(&self) -> Result<&Arc<HoldCache>> {
        let no_store =
            || Failure::Unavailable("this server has no store; start it with --store".into());
        self.holds.as_ref().ok_or_else(no_store)
    }

    fn memory(&self) -> Result<&Memory> {
        Ok(&self.holds()?.memory)
    }

    fn letters(&self) -> Result<&Arc<Letters>> {
        let no_kafka = || {
            Failure::Unavailable(
                "dead letters are read from Kafka; start this server with --brokers".into(),
            )
        };
        self.letters.as_ref().ok_or_else(no_kafka)
    }
}
