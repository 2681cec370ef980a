//! TLS, mutual TLS and SASL against a real broker.

use std::sync::LazyLock;

use base64::Engine as _;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::json;
use waybill_tests::{
    Cluster, Kafka, Launch, Listener, PASSWORD, Pipeline, Provider, Response, Scratch, USER, run,
    wait_until, waybill,
};

use crate::worker::{good, refusal};

pub static KAFKA: LazyLock<Kafka> = LazyLock::new(|| {
    Cluster {
        secured: true,
        ..Cluster::default()
    }
    .start()
});

pub fn file(name: &str) -> String {
    KAFKA.certificate(name).display().to_string()
}

fn through(pipeline: &Pipeline, listener: Listener) -> Launch {
    let protocol = if listener == Listener::Sasl {
        "SASL_SSL"
    } else {
        "SSL"
    };
    let launch = pipeline
        .worker()
        .replace("--brokers", &KAFKA.secured(listener));
    // A loaded machine is slow to shake hands.
    launch
        .args(["--connect-timeout", "20s"])
        .set("security.protocol", protocol)
        .set("ssl.ca.location", &file("ca.crt"))
}

fn as_user(pipeline: &Pipeline, mechanism: &str) -> Launch {
    through(pipeline, Listener::Sasl)
        .set("sasl.mechanism", mechanism)
        .set("sasl.username", USER)
}

#[track_caller]
fn assert_works(pipeline: &Pipeline, launch: Launch) {
    let log = pipeline.work_through(&launch.args(["--log-level", "debug"]), [good("c-1")]);
    pipeline.audit().assert_exactly_once();
    assert!(!log.contains(PASSWORD), "{log}");
}

#[test]
fn tls() {
    let pipeline = Pipeline::new(&KAFKA, "tls", 1);
    let launch = through(&pipeline, Listener::Tls);
    assert_works(&pipeline, launch.clone());

    let error = refusal(&launch.clone().set("ssl.ca.location", &file("other-ca.crt")));
    assert!(error.contains("certificate verify failed"), "{error}");
    // The certificate names 127.0.0.1 alone.
    let by_name = KAFKA
        .secured(Listener::Tls)
        .replace("127.0.0.1", "localhost");
    let error = refusal(
        &launch
            .clone()
            .replace("--brokers", &by_name)
            .set("broker.address.family", "v4"),
    );
    assert!(error.contains("certificate verify failed"), "{error}");
    let error = refusal(&launch.set("ssl.ca.location", &file("absent.crt")));
    assert!(error.contains("ssl.ca.location"), "{error}");
}

#[test]
fn mutual_tls_with_a_locked_key() {
    let pipeline = Pipeline::new(&KAFKA, "mutual", 1);
    let anonymous = through(&pipeline, Listener::MutualTls);
    let launch = anonymous
        .clone()
        .set("ssl.certificate.location", &file("client.crt"))
        .set("ssl.key.location", &file("client-locked.key"));
    let launch = launch.set("ssl.key.password", "${env:KEY_PASSWORD}");
    assert_works(&pipeline, launch.clone().env("KEY_PASSWORD", PASSWORD));

    let error = refusal(&launch.env("KEY_PASSWORD", "hunter2"));
    assert!(
        error.contains("ssl.key") && !error.contains("hunter2"),
        "{error}"
    );
    let error = refusal(&anonymous);
    assert!(error.contains("certificate"), "{error}");
}

#[test]
fn sasl_plain_with_the_password_in_a_variable() {
    let pipeline = Pipeline::new(&KAFKA, "plain", 1);
    assert_works(
        &pipeline,
        as_user(&pipeline, "PLAIN").env("WAYBILL_X_SASL_PASSWORD", PASSWORD),
    );
}

#[test]
fn scram_with_the_password_in_a_file() {
    let pipeline = Pipeline::new(&KAFKA, "scram", 1);
    let folder = Scratch::default();
    let secret = format!(
        "${{file:{}}}",
        folder.write("password", format!("{PASSWORD}\n"))
    );
    for mechanism in ["SCRAM-SHA-256", "SCRAM-SHA-512"] {
        assert_works(
            &pipeline,
            as_user(&pipeline, mechanism).set("sasl.password", &secret),
        );
    }
}

/// An unsigned JWT that lasts eight seconds.
fn grant() -> Response {
    let now = jiff::Timestamp::now().as_second();
    let claims = json!({"sub": USER, "iat": now - 1, "exp": now + 9});
    let [head, claims] = [json!({"alg": "none"}), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    Response::ok(json!({"access_token": format!("{head}.{claims}."), "expires_in": 8}).to_string())
}

#[test]
fn oauth_client_credentials_outlast_their_tokens() {
    let pipeline = Pipeline::new(&KAFKA, "oauth", 1);
    let server = Provider::start(|_| grant());
    let unaddressed = through(&pipeline, Listener::Sasl)
        .set("sasl.mechanism", "OAUTHBEARER")
        .set("sasl.oauthbearer.method", "oidc")
        .set("sasl.oauthbearer.client.id", USER)
        .set("sasl.oauthbearer.client.secret", PASSWORD)
        .set("sasl.oauthbearer.scope", "kafka write")
        .set(
            "sasl.oauthbearer.extensions",
            "logicalCluster=lkc-1,identityPoolId=pool-2",
        );
    let launch = unaddressed
        .clone()
        .set("sasl.oauthbearer.token.endpoint.url", &server.url());
    let worker = launch.clone().args(["--log-level", "debug"]).start();
    pipeline.send([good("c-1")]);
    pipeline.wait_until_drained();
    let so_far = server.requests().len();
    wait_until("the tokens in use to expire", || {
        server.requests().len() > so_far + 3
    });
    pipeline.send([good("c-2")]);
    pipeline.wait_until_drained();
    pipeline.audit().assert_exactly_once();
    let log = worker.log();
    assert!(!log.contains(PASSWORD) && !log.contains("eyJ"), "{log}");

    let request = &server.requests()[0];
    assert!(
        request
            .text
            .ends_with(" grant_type=client_credentials&scope=kafka+write")
    );
    let basic = BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}"));
    assert_eq!(request.headers["authorization"], format!("Basic {basic}"));

    server.behave(|_| Response::status(401));
    let error = refusal(&launch);
    assert!(
        error.contains("token server") && error.contains("401"),
        "{error}"
    );
    let error = refusal(&unaddressed);
    assert!(
        error.contains("needs the Kafka property sasl.oauthbearer.token.endpoint.url"),
        "{error}"
    );
}

#[test]
fn a_wrong_password_is_one_error_that_does_not_hold_it() {
    let pipeline = Pipeline::without_topics(&KAFKA, "wrong");
    for mechanism in ["PLAIN", "SCRAM-SHA-512"] {
        let error = refusal(&as_user(&pipeline, mechanism).set("sasl.password", "hunter2"));
        assert!(
            error.contains("Authentication failed") && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn credentials_without_a_protocol_that_uses_them_are_refused() {
    let pipeline = Pipeline::new(&KAFKA, "unused", 1);
    for key in ["sasl.password", "ssl.ca.location"] {
        let error = refusal(&pipeline.worker().set(key, "hunter2"));
        assert!(
            error.contains(key)
                && error.contains("security.protocol")
                && !error.contains("hunter2"),
            "{error}"
        );
    }
    let in_the_clear = pipeline.worker().set("security.protocol", "SASL_PLAINTEXT");
    let error = refusal(&in_the_clear.set("ssl.ca.location", &file("ca.crt")));
    assert!(error.contains("ssl.ca.location does nothing"), "{error}");
}

#[test]
fn one_file_of_settings_secures_the_worker_and_the_redrive() {
    let pipeline = Pipeline::new(&KAFKA, "configured", 1);
    let folder = Scratch::default();
    pipeline.work_through(
        &pipeline.worker().args(["--max-passes", "1"]),
        [good("c-1")],
    );
    let brokers = KAFKA.secured(Listener::Sasl);
    let authority = file("ca.crt");
    let secret = folder.write("password", PASSWORD);
    let settings = format!(
        r#"brokers = "{brokers}"
           group = "configured"
           dead_letter = "configured.dead"
           [kafka]
           "security.protocol" = "SASL_SSL"
           "ssl.ca.location" = "{authority}"
           "sasl.mechanism" = "SCRAM-SHA-256"
           "sasl.username" = "{USER}"
           "sasl.password" = "${{file:{secret}}}""#
    );
    let settings = folder.write("waybill.toml", settings);
    run(waybill().args(["dlq", "redrive", "--config", &settings]));
    let launch = pipeline
        .worker()
        .replace("--brokers", &brokers)
        .args(["--config", &settings]);
    pipeline.work_through(&launch, []);
    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 1);
}
