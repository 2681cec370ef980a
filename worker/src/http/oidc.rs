//! Signs people in through an OpenID Connect provider, by the code flow with PKCE.
//!
//! The ID token comes straight from the provider over TLS, which may stand in for its signature
//! (OpenID Connect Core 1.0, section 3.1.3.7). So no endpoint is ever reached without TLS, on
//! loopback either. One random cookie gives the state, nonce and verifier.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use axum::http::Method;
use axum::http::header::{CONTENT_TYPE, SET_COOKIE};
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use clap::Args;
use reqwest::{Client, RequestBuilder, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::route::{Call, Nothing, Output, Route, route};
use super::sign_in::enter;
use crate::engine::{Tls, runtime, web};
use crate::operations::actor::{Actor, Role};
use crate::operations::failure::{Failure, Result};
use crate::operations::sessions::{digest, random_token};
use crate::settings::secret;

const ATTEMPT: &str = "waybill_sign_in";
const ATTEMPT_LASTS: Duration = Duration::from_secs(600);
const CALLBACK: &str = "/sign-in/callback";
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Args)]
#[command(next_help_heading = "OpenID Connect")]
pub struct OidcOptions {
    /// The provider that people may sign in through
    #[arg(long, env = "WAYBILL_OIDC_ISSUER", value_name = "URL")]
    oidc_issuer: Option<String>,

    /// The console's client id there
    #[arg(long, env = "WAYBILL_OIDC_CLIENT_ID", value_name = "ID")]
    oidc_client_id: Option<String>,

    /// Its secret. It can hold ${env:NAME} or ${file:PATH}
    #[arg(long, env = "WAYBILL_OIDC_CLIENT_SECRET", value_name = "SECRET")]
    oidc_client_secret: Option<String>,

    /// A PEM file of the authorities to trust for the provider [default: the system's]
    #[arg(long, env = "WAYBILL_OIDC_CA", value_name = "FILE")]
    oidc_ca: Option<PathBuf>,

    /// The scopes to ask for
    #[arg(
        long,
        env = "WAYBILL_OIDC_SCOPES",
        value_name = "WORDS",
        default_value = "openid profile email"
    )]
    oidc_scopes: String,

    /// The claim that holds `waybill_viewer`, `waybill_reviewer` or `waybill_admin`
    #[arg(
        long,
        env = "WAYBILL_OIDC_ROLE_CLAIM",
        value_name = "NAME",
        default_value = "roles"
    )]
    oidc_role_claim: String,
}

pub struct Oidc {
    issuer: String,
    client_id: String,
    client_secret: String,
    scopes: String,
    role_claim: String,
    callback: Url,
    client: Client,
}

#[derive(Deserialize, JsonSchema)]
struct Callback {
    code: Option<String>,
    state: Option<String>,
}

pub fn routes() -> Vec<Route> {
    vec![
        route(
            Method::GET,
            "/sign-in/provider",
            None,
            "Go to the OpenID Connect provider",
        )
        .answers(Output::Redirect, begin),
        route(Method::GET, CALLBACK, None, "Come back from the provider")
            .answers(Output::Redirect, finish),
    ]
}

fn provider(call: &Call) -> Result<&Oidc> {
    let none = || Failure::Missing("no OpenID Connect provider is set".into());
    call.app.access.oidc.as_ref().ok_or_else(none)
}

fn derived(verifier: &str, purpose: &str) -> String {
    digest(&format!("{purpose} {verifier}"))
}

fn begin(call: &Call, _: Nothing) -> Result<Response> {
    let oidc = provider(call)?;
    let verifier = random_token()?;
    let mut url = endpoint(&oidc.discover()?["authorization_endpoint"])?;
    url.query_pairs_mut().extend_pairs([
        ("response_type", "code"),
        ("client_id", &oidc.client_id),
        ("redirect_uri", oidc.callback.as_str()),
        ("scope", &oidc.scopes),
        ("state", &derived(&verifier, "state")),
        ("nonce", &derived(&verifier, "nonce")),
        ("code_challenge", &digest(&verifier)),
        ("code_challenge_method", "S256"),
    ]);
    let cookie = call
        .app
        .access
        .set_cookie(ATTEMPT, &verifier, ATTEMPT_LASTS);
    Ok(([(SET_COOKIE, cookie)], Redirect::to(url.as_str())).into_response())
}

fn finish(call: &Call, callback: Callback) -> Result<Response> {
    let oidc = provider(call)?;
    let refused = |why: &str| Failure::Forbidden(why.into());
    let verifier = call.app.access.cookie(&call.headers, ATTEMPT);
    let verifier = verifier.filter(|verifier| callback.state == Some(derived(verifier, "state")));
    let verifier = verifier
        .ok_or_else(|| refused("this sign-in began elsewhere, or too long ago; start again"))?;
    let code = callback
        .code
        .ok_or_else(|| refused("the provider did not sign you in"))?;
    let claims = oidc.claims(&code, verifier)?;
    let is_given = |role: &Role| holds(&claims[&oidc.role_claim], &format!("waybill_{role}"));
    let role = [Role::Admin, Role::Reviewer, Role::Viewer]
        .into_iter()
        .find(is_given);
    let role = role.ok_or_else(|| refused("your account has no role in Waybill; ask for one"))?;
    let email = claims["email"]
        .as_str()
        .filter(|_| claims["email_verified"] != false);
    let name = email.or(claims["sub"].as_str()).unwrap_or_default();
    enter(
        call,
        &Actor {
            name: format!("{name} (SSO)").into(),
            role,
        },
    )
}

/// A claim is one value, or a list of them.
fn holds(claim: &Value, wanted: &str) -> bool {
    claim == wanted
        || claim
            .as_array()
            .is_some_and(|all| all.contains(&json!(wanted)))
}

fn endpoint(url: &Value) -> anyhow::Result<Url> {
    let url = web::parse_url(url.as_str().unwrap_or_default()).map_err(anyhow::Error::msg)?;
    ensure!(
        url.scheme() == "https",
        "an OpenID Connect provider must be reached by https://; for a private authority, give --oidc-ca"
    );
    Ok(url)
}

fn fetch(request: RequestBuilder) -> anyhow::Result<Value> {
    let answer = async {
        request
            .timeout(PATIENCE)
            .send()
            .await?
            .error_for_status()?
            .json()
            .await
    };
    runtime::get()
        .block_on(answer)
        .context("the OpenID Connect provider failed")
}

impl Oidc {
    pub fn new(options: OidcOptions, public_url: Option<&Url>) -> anyhow::Result<Option<Self>> {
        let Some(issuer) = options.oidc_issuer else {
            return Ok(None);
        };
        let needs = |flag: &str| format!("--oidc-issuer needs {flag}");
        let secret = options
            .oidc_client_secret
            .with_context(|| needs("--oidc-client-secret"))?;
        let tls = Tls {
            ca: options.oidc_ca,
            ..Tls::default()
        };
        let client = web::client(&endpoint(&json!(issuer))?, &tls, Default::default());
        Ok(Some(Self {
            client_id: options
                .oidc_client_id
                .with_context(|| needs("--oidc-client-id"))?,
            client_secret: secret::expand(&secret)?,
            scopes: options.oidc_scopes,
            role_claim: options.oidc_role_claim,
            callback: public_url
                .with_context(|| needs("--public-url"))?
                .join(CALLBACK)?,
            client: client.map_err(anyhow::Error::msg)?,
            issuer: issuer.trim_end_matches('/').into(),
        }))
    }

    fn discover(&self) -> anyhow::Result<Value> {
        let found = fetch(
            self.client
                .get(format!("{}/.well-known/openid-configuration", self.issuer)),
        )?;
        let named = found["issuer"].as_str().unwrap_or_default();
        ensure!(
            named.trim_end_matches('/') == self.issuer,
            "the provider calls itself {named:?}; give that as --oidc-issuer"
        );
        Ok(found)
    }

    /// Those of the ID token, with the user info if the token has no role claim.
    fn claims(&self, code: &str, verifier: &str) -> anyhow::Result<Value> {
        let provider = self.discover()?;
        let form = serde_urlencoded::to_string([
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", self.callback.as_str()),
            ("code_verifier", verifier),
        ])?;
        // RFC 6749, section 2.3.1.
        let encoded =
            |text: &str| serde_urlencoded::to_string([("", text)]).map(|pair| pair[1..].to_owned());
        let request = self.client.post(endpoint(&provider["token_endpoint"])?);
        let request = request.basic_auth(
            encoded(&self.client_id)?,
            Some(encoded(&self.client_secret)?),
        );
        let tokens = fetch(
            request
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form),
        )?;

        let payload = tokens["id_token"]
            .as_str()
            .and_then(|token| token.split('.').nth(1));
        let payload = BASE64_URL_SAFE_NO_PAD
            .decode(payload.ok_or_else(|| anyhow!("the provider gave no ID token"))?)?;
        let claims: Value = serde_json::from_slice(&payload)?;
        check_id_token(&claims, &provider["issuer"], &self.client_id, verifier)?;
        if !claims[&self.role_claim].is_null() || provider["userinfo_endpoint"].is_null() {
            return Ok(claims);
        }
        let request = self.client.get(endpoint(&provider["userinfo_endpoint"])?);
        let info = fetch(request.bearer_auth(tokens["access_token"].as_str().unwrap_or_default()))?;
        ensure!(
            info["sub"] == claims["sub"],
            "the user info is someone else's"
        );
        Ok(info)
    }
}

fn check_id_token(
    claims: &Value,
    issuer: &Value,
    client_id: &str,
    verifier: &str,
) -> anyhow::Result<()> {
    let now = jiff::Timestamp::now().as_second() as f64;
    ensure!(claims["iss"] == *issuer, "the ID token is another issuer's");
    // One that names other clients too must say that it was issued to us.
    let is_ours_alone = claims["aud"] == client_id || claims["aud"] == json!([client_id]);
    let is_issued_to_us = match &claims["azp"] {
        Value::Null => is_ours_alone,
        party => party == client_id && holds(&claims["aud"], client_id),
    };
    ensure!(is_issued_to_us, "the ID token is for another client");
    ensure!(
        claims["nonce"] == derived(verifier, "nonce"),
        "the ID token is for another sign-in"
    );
    ensure!(
        claims["exp"].as_f64() > Some(now),
        "the ID token has expired; check the clocks"
    );
    ensure!(claims["sub"].is_string(), "the ID token names nobody");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_token_must_be_this_issuers_for_this_client_and_sign_in() {
        let is_taken = |changes: Value| {
            let mut claims = json!({"iss": "i", "aud": "us", "sub": "sam", "exp": 4e9, "nonce": derived("v", "nonce")});
            for (name, value) in changes.as_object().unwrap() {
                claims[name] = value.clone();
            }
            check_id_token(&claims, &json!("i"), "us", "v").is_ok()
        };
        assert!(is_taken(json!({})));
        assert!(is_taken(json!({"aud": ["us"]})));
        assert!(is_taken(json!({"aud": ["us", "them"], "azp": "us"})));
        for wrong in [
            json!({"iss": "another"}),
            json!({"aud": "them"}),
            json!({"aud": "them", "azp": "us"}),
            json!({"aud": ["us", "them"]}),
            json!({"azp": "them"}),
            json!({"nonce": null}),
            json!({"exp": 1}),
            json!({"sub": null}),
        ] {
            assert!(!is_taken(wrong.clone()), "{wrong}");
        }
    }

    #[test]
    fn no_endpoint_is_reached_without_tls() {
        assert!(endpoint(&json!("https://127.0.0.1/token")).is_ok());
        assert!(endpoint(&json!("http://127.0.0.1/token")).is_err());
    }
}
