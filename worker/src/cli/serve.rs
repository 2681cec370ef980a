//! `waybill serve`: the console and the API.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use reqwest::Url;

use crate::dead_letters::{DeadLetterOptions, DeadLetters};
use crate::engine::{Engine, reload, web};
use crate::http::{self, Access, App, Oidc, OidcOptions, Server};
use crate::operations::letters::Letters;
use crate::settings::{ConfigFile, EngineOptions, secret};
use crate::telemetry;

/// Serve the console in which people clear holds, and an API that enriches at checkout
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill serve --api-token '${env:CHECKOUT_TOKEN}'
  waybill serve --store sqlite:waybill.db --brokers localhost:9092

The console needs a store, and shows dead letters only if --brokers is given.")]
pub struct Serve {
    #[command(flatten)]
    server: ServerOptions,

    #[command(flatten)]
    oidc: OidcOptions,

    #[command(flatten)]
    engine: EngineOptions,

    #[command(flatten)]
    dead_letters: DeadLetterOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Console and API")]
struct ServerOptions {
    /// Where to serve the console and the API, as HOST:PORT
    #[arg(
        long,
        env = "WAYBILL_LISTEN",
        value_name = "ADDR",
        default_value = "127.0.0.1:8080"
    )]
    listen: String,

    /// A bearer token that may enrich and read. It can hold ${env:NAME} or ${file:PATH}
    #[arg(long, env = "WAYBILL_API_TOKEN", value_name = "TOKEN")]
    api_token: Option<String>,

    /// A PEM file of the certificate chain to serve TLS with
    #[arg(
        long,
        env = "WAYBILL_TLS_CERTIFICATE",
        value_name = "FILE",
        requires = "tls_key"
    )]
    tls_certificate: Option<PathBuf>,

    /// A PEM file of its private key, in PKCS #8
    #[arg(
        long,
        env = "WAYBILL_TLS_KEY",
        value_name = "FILE",
        requires = "tls_certificate"
    )]
    tls_key: Option<PathBuf>,

    /// The address that people open, behind a proxy or with OpenID Connect
    #[arg(long, env = "WAYBILL_PUBLIC_URL", value_name = "URL", value_parser = web::parse_url)]
    public_url: Option<Url>,

    /// How long a sign-in lasts
    #[arg(long, env = "WAYBILL_SESSION_LIFE", value_name = "TIME", default_value = "12h", value_parser = super::memory::period)]
    session_life: Duration,

    /// The most requests to work on at once. Any more get 503
    #[arg(long, env = "WAYBILL_MAX_REQUESTS", value_name = "N", default_value_t = http::USUAL_REQUESTS)]
    max_requests: NonZeroUsize,

    /// Where to serve /metrics with no token, as HOST:PORT [default: nowhere]
    #[arg(long, env = "WAYBILL_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
}

impl Serve {
    pub fn execute(self, file: &ConfigFile) -> Result<()> {
        let options = self.server;
        let api_token = options
            .api_token
            .as_deref()
            .map(secret::expand)
            .transpose()?;
        let api_token = api_token.filter(|token| !token.trim().is_empty());
        ensure!(
            api_token.is_some() || self.engine.store.is_set(),
            "nobody could get in: give --api-token for the API, or --store for the console"
        );
        let identity = options.tls_certificate.zip(options.tls_key);
        let tls = identity
            .map(|(chain, key)| http::tls_from(&chain, &key))
            .transpose()?;
        let is_behind_tls = options
            .public_url
            .as_ref()
            .is_some_and(|url| url.scheme() == "https");
        let access = Access {
            api_token,
            session_life: options.session_life,
            is_secure: tls.is_some() || is_behind_tls,
            oidc: Oidc::new(self.oidc, options.public_url.as_ref())?,
            link_token: None,
        };

        telemetry::install_metrics()?;
        let engine = Engine::new(self.engine.settings(file)?)?;
        reload::keep_up_to_date(&engine)?;
        let kafka = self.dead_letters;
        let file = file.clone();
        let has_brokers = kafka.connection.brokers.is_some();
        let letters =
            has_brokers.then(|| Letters::new(move || DeadLetters::open(kafka.clone(), &file)));
        let app = App::new(engine, access, letters, options.max_requests)?;
        if let Some(address) = &options.metrics_listen {
            telemetry::serve(address, Duration::MAX)?;
        }
        Server::bind(&options.listen, tls)?.run(app)
    }
}
