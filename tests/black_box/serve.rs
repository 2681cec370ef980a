//! The API: enriching, signing in, roles and limits.

use std::process::Command;

use serde_json::{Value, json};
use waybill_tests::{
    API_TOKEN, Kafka, Pipeline, Scratch, Server, call, consignment, make_certificates, run,
    wait_until, waybill,
};

use crate::memory_commands::Store;

pub const PASSWORD: &str = "correct horse battery";
const ROLES: [&str; 3] = ["viewer", "reviewer", "admin"];
const NO_FLAGS: [&str; 0] = [];

pub fn add_user(store: &Store, name: &str, role: &str) {
    let added = call(
        &mut store.command(&["users", "add", name, "--role", role]),
        PASSWORD,
    );
    assert_eq!(added.lines()[0]["role"], role);
}

/// Those by which a server finds the pipeline's dead letters.
pub fn kafka_flags(pipeline: &Pipeline) -> Vec<String> {
    let command = pipeline.dlq("list");
    let flags = command.get_args().skip(2);
    flags.map(|flag| flag.to_str().unwrap().into()).collect()
}

pub fn token_of(server: &Server, name: &str) -> String {
    server.sign_in(name, PASSWORD).json()["token"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn it_enriches_as_the_command_does_with_no_store_or_broker() {
    let mut server = Server::start(&NO_FLAGS);
    let orders = run(waybill().args(["generate", "20"])) + r#"{"id": "bad"}"#;
    let printed = call(waybill().arg("enrich"), &orders);
    for (order, line) in orders.lines().zip(printed.stdout.lines()).take(20) {
        assert_eq!(server.call(API_TOKEN, "POST /v1/enrich", order).text, line);
    }
    let array = format!("[{}]", orders.replace('\n', ",\n"));
    assert_eq!(
        server.call(API_TOKEN, "POST /v1/enrich", array).json(),
        json!(printed.lines())
    );

    for bad in [r#"{"id": "bad"}"#, "not JSON", ""] {
        let dead = server.call(API_TOKEN, "POST /v1/enrich", bad);
        assert_eq!(
            (dead.status, &dead.json()["status"]),
            (422, &json!("dead_letter"))
        );
    }
    assert_eq!(
        server
            .call("wrong", "POST /v1/enrich", consignment("a"))
            .status,
        401
    );
    let too_many = format!("[{}]", vec![consignment("a"); 1_001].join(","));
    assert_eq!(
        server.call(API_TOKEN, "POST /v1/enrich", too_many).status,
        413
    );
    let too_long = " ".repeat((4 << 20) + 1);
    assert_eq!(
        server.call(API_TOKEN, "POST /v1/enrich", too_long).status,
        413
    );

    let metrics = waybill_tests::Metrics(server.call(API_TOKEN, "GET /metrics", "").text);
    assert_eq!(
        metrics.sum("waybill_http_requests_total", &[("status", "413")]),
        2.0
    );
    assert!(server.process.terminate().success());
    assert!(!server.process.log().contains(API_TOKEN));
}

#[test]
fn every_route_admits_its_role_and_no_lesser_one() {
    let store = Store::sqlite();
    ROLES.iter().for_each(|role| add_user(&store, role, role));
    let server = Server::start(&store.flags);
    let tokens = ROLES.map(|role| token_of(&server, role));
    let document = server.send("GET /openapi.json", &[], "").json();
    let mut public = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let request = format!("{} {}", method.to_uppercase(), path.replace("{id}", "x"));
            let Some(least) = ROLES.iter().position(|role| operation["x-role"] == *role) else {
                public.push(request);
                continue;
            };
            let stranger = server.send(&request, &[], "");
            let is_sent_to_sign_in = stranger
                .headers
                .get("location")
                .is_some_and(|to| to.as_bytes().starts_with(b"/sign-in"));
            assert!(
                stranger.status == 401 || is_sent_to_sign_in,
                "{request}: {stranger:?}"
            );
            assert!(stranger.headers.contains_key("content-security-policy"));
            if request == "DELETE /v1/session" {
                continue;
            }
            let only_looks = method == "get"
                || ["/v1/enrich", "/try", "/preview", "/trial"]
                    .iter()
                    .any(|end| path.ends_with(end));
            assert!(only_looks || least > 0, "a viewer may {request}");
            let callers = tokens
                .iter()
                .map(String::as_str)
                .enumerate()
                .chain([(0, API_TOKEN)]);
            for (rank, token) in callers {
                let status = server.call(token, &request, "{}").status;
                assert_eq!(status == 403, rank < least, "{request} as {}", ROLES[rank]);
                assert_ne!(status, 401, "{request}");
            }
        }
    }
    public.retain(|request| {
        !request.starts_with("GET /assets/") && !request.starts_with("GET /sign-in")
    });
    public.sort();
    assert_eq!(
        public,
        ["GET /healthz", "GET /openapi.json", "POST /v1/session"]
    );
    assert_eq!(
        server
            .send(&format!("GET /sign-in/link?token={API_TOKEN}"), &[], "")
            .status,
        404
    );
}

#[test]
fn sessions_hold_across_servers_until_they_expire_or_are_revoked() {
    let store = Store::sqlite();
    add_user(&store, "sam", "reviewer");
    let server = Server::start(&store.flags);
    let brief = Server::start(&[store.flags.clone(), vec!["--session-life=1s".into()]].concat());
    let status = |token: &str| server.call(token, "GET /v1/reviews", "").status;
    let expiring = token_of(&brief, "sam");
    wait_until("the session to expire", || status(&expiring) == 401);

    let endings: [&dyn Fn(&str); 4] = [
        &|token| assert_eq!(brief.call(token, "DELETE /v1/session", "").status, 200),
        &|_| drop(store.lines(&["users", "sign-out", "sam"])),
        &|_| add_user(&store, "sam", "viewer"),
        &|_| drop(store.lines(&["users", "remove", "sam"])),
    ];
    for end in endings {
        let token = token_of(&server, " Sam");
        assert_eq!(status(&token), 200);
        end(&token);
        assert_eq!(status(&token), 401);
    }
    assert_eq!(
        store.column(&["audit", "people"], "/action")[0],
        "removed_user"
    );
}

#[test]
fn guessing_is_slowed_and_a_cookie_counts_only_from_the_console() {
    let store = Store::sqlite();
    add_user(&store, "sam", "admin");
    let server = Server::start(&store.flags);
    let from_console = ("waybill-console", "1");
    let credentials = json!({"name": "sam", "password": PASSWORD}).to_string();
    assert!(
        !server
            .sign_in("sam", PASSWORD)
            .headers
            .contains_key("set-cookie")
    );
    let signed_in = server.send("POST /v1/session", &[from_console], &credentials);
    let (cookie, terms) = signed_in.headers["set-cookie"]
        .to_str()
        .unwrap()
        .split_once(';')
        .unwrap();
    assert!(terms.contains("HttpOnly") && signed_in.json()["token"].is_null());
    let user = json!({"name": "kim", "role": "admin", "password": PASSWORD}).to_string();
    assert_eq!(
        server
            .send("POST /v1/users", &[("cookie", cookie)], &user)
            .status,
        403
    );
    assert_eq!(
        server
            .send("POST /v1/users", &[("cookie", cookie), from_console], &user)
            .status,
        200
    );

    for name in ["sam", "nobody"] {
        let statuses: Vec<_> = (0..6)
            .map(|_| server.sign_in(name, "a wrong guess").status)
            .collect();
        assert_eq!(statuses, [401, 401, 401, 401, 401, 429]);
    }
    assert_eq!(server.sign_in("sam", PASSWORD).status, 429);
    assert_eq!(server.sign_in("kim", PASSWORD).status, 200);
}

#[test]
fn a_blocklist_is_an_admins_to_edit() {
    let store = Store::sqlite();
    let shape = waybill_memory::Shape {
        name: "blocked_account".into(),
        key: vec!["account".into()],
        ..Default::default()
    };
    let memory = waybill_memory::Memory::open(
        waybill_memory::Sqlite::create(store.folder.path().join("memory.db")).unwrap(),
    );
    memory.unwrap().declare(&shape).unwrap();
    ROLES.iter().for_each(|role| add_user(&store, role, role));
    let server = Server::start(&store.flags);
    let [_, reviewer, admin] = ROLES.map(|role| token_of(&server, role));
    let entry = json!({"fields": {"account": "acme"}});
    assert_eq!(
        server
            .call(&reviewer, "POST /v1/lists/blocked_account", &entry)
            .status,
        403
    );
    assert_eq!(
        server
            .call(&admin, "POST /v1/lists/blocked_account", &entry)
            .status,
        200
    );
    let listed = || {
        server
            .call(API_TOKEN, "GET /v1/lists/blocked_account", "")
            .json()
    };
    assert_eq!(listed()[0]["fields"], entry["fields"]);
    let removal = "DELETE /v1/lists/blocked_account?entry=acme";
    assert_eq!(server.call(&reviewer, removal, "").status, 403);
    assert_eq!(server.call(&admin, removal, "").status, 200);
    assert_eq!(listed(), json!([]));
}

#[test]
fn it_serves_tls_from_pem_files() {
    let folder = Scratch::default();
    make_certificates(folder.path());
    let file = |name: &str| folder.path().join(name).display().to_string();
    let server = Server::start(&[
        "--tls-certificate",
        &file("server.crt"),
        "--tls-key",
        &file("server.key"),
    ]);
    let url = server.url.replace("http:", "https:") + "/openapi.json";
    let body = run(Command::new("curl").args([
        "-sS",
        "--noproxy",
        "*",
        "--cacert",
        &file("ca.crt"),
        &url,
    ]));
    assert_eq!(
        serde_json::from_str::<Value>(&body).unwrap()["openapi"],
        "3.1.0"
    );
}

#[test]
fn its_answers_fit_its_description_whatever_is_sent() {
    let _busy = waybill_tests::heavy();
    let store = Store::sqlite();
    add_user(&store, "sam", "admin");
    let pipeline = Pipeline::new(Kafka::shared(), "described", 1);
    let server = Server::start(&[store.flags.clone(), kafka_flags(&pipeline)].concat());
    let report = waybill_tests::schemathesis(&server.url, &token_of(&server, "sam"));
    assert_eq!(
        report["passed"],
        true,
        "{}",
        report["output"].as_str().unwrap()
    );
}
