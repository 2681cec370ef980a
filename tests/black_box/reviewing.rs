//! A reviewer's answers that reach other holds, by command and through the API, on each kind of server.

use serde_json::{Value, json};
use waybill_tests::{Kafka, Pipeline, Server, Worker, call, wait_for, wait_until};

use crate::holds::order;
use crate::memory_commands::{Store, uncoded};
use crate::serve::{add_user, token_of};
use crate::shared_memory::{event, on_redis, record, under_review};

const LISTED: &str = "Yevgeniy Zorvikov";

/// A worker and a server on one store, with eight orders held.
struct Office {
    pipeline: Pipeline<'static>,
    store: Store,
    data_dir: String,
    server: Server,
    token: String,
    _worker: Worker,
}

fn abroad(id: &str, item: Value) -> Value {
    let mut order = uncoded(id, "acme");
    order["items"] = json!([item]);
    order
}

fn power_bank(id: &str) -> Value {
    let item = json!({"description": "power bank", "sku": "PB", "unit_value": 20, "origin": "CN", "hs_code": "850760"});
    abroad(id, item)
}

impl Office {
    fn open(name: &str, store: Store, account: Option<&str>) -> Self {
        let data_dir = crate::screening::import(&store.folder, "7,\"ZORVIKOV, Evgeny\",RU");
        let flags = [&store.flags[..], &["--data-dir".into(), data_dir.clone()]].concat();
        let pipeline = Pipeline::new(Kafka::shared(), name, 1);
        let worker = pipeline.worker().args(&flags).start();
        let shirt = json!({"description": "cotton t-shirt", "sku": "TEE", "unit_value": 14, "origin": "PT"});
        let mut orders = [
            power_bank("bank-1"),
            power_bank("bank-2"),
            order("name-1", LISTED, 1),
            order("name-2", &LISTED.to_uppercase(), 2),
            order("other-1", "Evgeny Zorvikov", 3),
            order("other-2", "Evgeny Zorvikov", 4),
            abroad("shirt-1", shirt.clone()),
            abroad("shirt-2", shirt),
        ];
        for order in &mut orders {
            order["account"] = json!(account);
        }
        pipeline.send(orders.iter().map(record));
        add_user(&store, "sam", "admin");
        let server = Server::start(&flags);
        under_review(&store, orders.len());
        Self {
            token: token_of(&server, "sam"),
            pipeline,
            store,
            data_dir,
            server,
            _worker: worker,
        }
    }

    #[track_caller]
    fn call(&self, request: &str, body: impl ToString) -> Value {
        let reply = self.server.call(&self.token, request, body);
        assert_eq!(reply.status, 200, "{request}: {reply:?}");
        serde_json::from_str(&reply.text).unwrap_or_default()
    }

    fn hold(&self, id: &str) -> String {
        let hold = &self.store.column(&["queue", "find", id], "/hold")[0];
        hold.as_str().unwrap().into()
    }

    fn assert_every_page_shows(&self) {
        let hold = format!("holds/{}", self.hold("name-1"));
        let others = "products overview consignments?id=name-1 lists?list=cleared_party people";
        for page in others.split(' ').chain(["", &hold]) {
            self.call(&format!("GET /{page}"), "");
        }
    }

    /// Once the first order of each pair has been answered, and the others rejected.
    fn assert_all_are_cleared(&self) {
        for id in "bank-1 bank-2 name-1 name-2 shirt-1 shirt-2".split(' ') {
            assert_eq!(
                event(&self.pipeline, id, 1).json()["status"],
                "complete",
                "{id}"
            );
        }
        let other_bank = event(&self.pipeline, "bank-2", 1).json();
        assert_eq!(other_bank["dangerous_goods"][0]["source"], "reviewer");
        under_review(&self.store, 0);
        let mut later = order("later", LISTED, 5);
        later["account"] = other_bank["consignment"]["account"].clone();
        let later = crate::shared_memory::decide(&self.pipeline, &later);
        assert_eq!(later["screening"]["matches"][0]["cleared"], true);
    }
}

#[test]
fn commands_do_all_that_the_console_does_on_postgres() {
    let office = Office::open("reviewing-by-command", Store::postgres(), Some("acme"));
    let store = &office.store;
    office.assert_every_page_shows();
    let resolve = |words: &[&str]| {
        let flags = [
            "queue",
            "resolve",
            "--reviewer=kim",
            "--data-dir",
            &office.data_dir,
        ];
        call(&mut store.command(&[&flags, words].concat()), "")
    };
    assert_eq!(store.column(&["queue", "overview"], "/holds"), [8]);
    let name = office.hold("name-1");
    let shown = store.column(&["queue", "show", &name], "/event/screening/matches/0/id");
    assert_eq!(shown, ["7"]);

    let wrong = resolve(&[&name, "--false-match=to.name=own:8"]);
    assert!(wrong.stderr.contains("no match"), "{}", wrong.stderr);
    let preview = resolve(&[&name, "--false-match=to.name=own:7", "--dry-run"]);
    assert_eq!(preview.lines()[0]["status"], "complete");
    assert_eq!(office.hold("name-1"), name);
    resolve(&[&name, "--false-match=to.name=own:7"]).lines();

    // An answer is not kept where its verdict is refused.
    let bank = office.hold("bank-1");
    assert_eq!(resolve(&[&bank, "--dangerous-goods=0=perhaps"]).code, 2);
    assert_eq!(
        resolve(&[&bank, "--dangerous-goods=0=none", "--code=5=610910"]).code,
        2
    );
    assert_eq!(
        office.call("GET /v1/lists/confirmed_dangerous_goods", ""),
        json!([])
    );
    resolve(&[&bank, "--dangerous-goods=0=UN3480"]).lines();

    let confirm = ["queue", "confirm", "6109.10", "--account=acme", "--sku=TEE"];
    assert_eq!(store.column(&confirm, "/resubmitted"), [2]);
    let many = resolve(&[
        &office.hold("other-1"),
        &name,
        &office.hold("other-2"),
        "--reject",
    ]);
    assert_eq!(many.stdout.lines().count(), 2);
    assert!(
        many.code == 2 && many.stderr.contains("1 of 3"),
        "{}",
        many.stderr
    );
    office.assert_all_are_cleared();

    wait_until("the rejection's event", || {
        store.column(&["queue", "find", "other-1"], "/is_due") == [false]
    });
    store.lines(&["queue", "reverse", "other-1"]);
    let deeds = store.lines(&["audit", "people"]);
    let told = |deed: &Value| {
        json!([
            deed["who"],
            deed["action"],
            deed["consignment"],
            deed["about"]
        ])
    };
    let deeds: Vec<_> = deeds.iter().map(told).collect();
    assert_eq!(
        deeds[0],
        json!(["command line", "reversed", "other-1", null])
    );
    let clearing = json!([
        "kim (command line)",
        "corrected",
        "name-1",
        "cleared for own:7"
    ]);
    assert!(deeds.contains(&clearing), "{deeds:?}");
    assert_eq!(store.column(&["users", "sessions"], "/name"), ["sam"]);
    assert_eq!(
        store
            .column(&["queue", "holds", "--search=nobody"], "/id")
            .len(),
        0
    );
}

#[test]
fn the_api_does_the_same_on_redis_with_no_audit_log_or_account() {
    let (_redis, store) = on_redis(false);
    let office = Office::open("reviewing-by-api", store, None);
    office.assert_every_page_shows();
    let name = office.hold("name-1");
    let found = wait_for("the match", || {
        let review = office.call(&format!("GET /v1/reviews/{name}"), "");
        review.pointer("/event/screening/matches/0").cloned()
    });
    let false_match =
        json!({"screened": LISTED, "list": "own", "id": "7", "digest": found["entry"]["digest"]});
    office.call(
        &format!("POST /v1/reviews/{name}/verdict"),
        json!({"decision": "classify", "changes": {"false_matches": [false_match]}}),
    );
    office.call(
        "POST /v1/lists/confirmed_dangerous_goods",
        json!({"fields": {"product": "PB", "dangerous_goods": "UN3480"}}),
    );
    office.call(
        "POST /v1/products",
        json!({"sku": "TEE", "hs_code": "610910"}),
    );
    let others = ["other-1", "other-2"].map(|id| office.hold(id));
    let refused = office.call(
        "POST /v1/verdicts",
        json!({"holds": others, "decision": "reject"}),
    );
    assert_eq!(refused, json!([]));
    office.assert_all_are_cleared();
}
