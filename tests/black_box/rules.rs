//! Rules on the board, in running workers and from the command line.

use serde_json::{Value, json};
use waybill_tests::{Kafka, Pipeline, Scratch, Worker, consignment, run, wait_until, waybill};

use crate::memory_commands::Store;
use crate::shared_memory::{
    decide, event, record, resolve, two_workers, under_review, wait_for_replicas,
};

const SCREENING: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../worker/examples/rules/screening.yaml"
);
const RESTLESS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../worker/examples/rules/restless.yaml"
);

fn order(id: &str, account: &str) -> Value {
    let mut order: Value = serde_json::from_str(&consignment(id)).unwrap();
    order["account"] = account.into();
    order
}

fn tier(value: &str) -> String {
    format!(
        "facts: {{ tier: int }}\nrules: [{{ name: rank, when: [], propose: {{ fact: tier, value: {value}, confidence: 5 }} }}]\n"
    )
}

#[test]
fn a_blocked_account_is_held_posted_once_and_passes_after_its_release() {
    let pipeline = Pipeline::new(Kafka::shared(), "screening", 4);
    let store = Store::sqlite();
    let (_, workers) = two_workers(&pipeline, &store, &["--rules", SCREENING]);
    wait_until("both workers to have partitions", || {
        workers
            .iter()
            .all(|worker| worker.partitions(&pipeline.input) > 0)
    });
    assert_eq!(
        decide(&pipeline, &order("before", "acme"))["status"],
        "complete"
    );

    store.lines(&[
        "memory",
        "add",
        "blocked_account",
        r#"{"account": "acme", "reason": "chargebacks"}"#,
    ]);
    wait_for_replicas(&workers, &store);
    let ids = Vec::from_iter((0..20).map(|n| format!("c-{n:02}")));
    pipeline.send(ids.iter().map(|id| record(&order(id, "acme"))));
    for id in &ids {
        let held = event(&pipeline, id, 0).json();
        assert_eq!(
            (&held["status"], &held["facts"]),
            (&json!("needs_review"), &json!({"hold": "chargebacks"}))
        );
    }
    let held_by = |worker: &Worker| {
        worker
            .metrics()
            .sum("waybill_consignments_total", &[("status", "needs_review")])
    };
    wait_until("each worker to have held some", || {
        workers.iter().all(|worker| held_by(worker) > 0.)
    });
    assert_eq!(
        decide(&pipeline, &order("innocent", "globex"))["status"],
        "complete"
    );

    let queue = under_review(&store, ids.len());
    let message = queue
        .iter()
        .find(|message| message["body"]["id"] == "c-00")
        .unwrap();
    assert_eq!(
        message["body"]["posts"],
        json!([{"id": "c-00", "reason": "chargebacks"}])
    );
    resolve(&store, message, &["--release"]);
    let released = event(&pipeline, "c-00", 1).json();
    assert_eq!(
        (&released["status"], released["facts"].get("hold")),
        (&json!("complete"), None)
    );
    assert_eq!(
        released["supersedes"],
        event(&pipeline, "c-00", 0).json()["source"]
    );

    wait_until("the release to be recorded", || {
        store.lines(&["audit", "trails"]).len() == ids.len() + 3
    });
    let is_post = |entry: &&Value| entry["action"] == "posted" && entry["queue"] == "review";
    assert_eq!(
        store
            .lines(&["audit", "messages"])
            .iter()
            .filter(is_post)
            .count(),
        ids.len()
    );
    let fired = store.column(&["audit", "rules", "--limit", "99"], "/rule_set");
    assert_eq!(
        fired,
        vec![released["versions"]["rules"].clone(); 2 * ids.len()]
    );
}

#[test]
fn restless_rules_make_a_dead_letter_that_a_higher_ceiling_settles() {
    let pipeline = Pipeline::new(Kafka::shared(), "restless", 1);
    let worker = pipeline.worker().args(["--rules", RESTLESS]);
    pipeline.work_through(&worker, [record(&order("c-1", "acme"))]);
    let [letter] = &pipeline.dead_letters()[..] else {
        panic!("expected one dead letter")
    };
    let board: Value = serde_json::from_str(letter.header("waybill.board").unwrap()).unwrap();
    assert_eq!(letter.header("waybill.reason"), Some("unsettled"));
    assert_eq!(
        (&board["passes"], &board["changing"]),
        (&json!(10), &json!(["bid", "counter_bid"]))
    );
    assert_eq!(
        board["facts"]["bid"],
        json!({"value": 21, "confidence": 50, "contributor": "raise"})
    );

    let _patient = worker.args(["--max-passes", "100"]).start();
    run(&mut pipeline.dlq("redrive"));
    let settled = event(&pipeline, "c-1", 0).json();
    assert_eq!(
        (&settled["settled"], &settled["facts"]["bid"]),
        (&json!(true), &json!(100))
    );
}

#[test]
fn a_changed_file_is_picked_up_and_a_broken_one_leaves_the_old_rules_running() {
    let pipeline = Pipeline::new(Kafka::shared(), "reload", 1);
    let store = Store::sqlite();
    let path = store.folder.write("rules.yaml", tier("1"));
    let mut worker = pipeline
        .worker()
        .args(&store.flags)
        .args(["--rules", &path])
        .start();
    worker.wait_until_ready();
    let change = |text: &str, outcome, count| {
        store.folder.write("rules.yaml", text);
        wait_until("the reload", || {
            worker
                .metrics()
                .sum("waybill_rule_reloads_total", &[("outcome", outcome)])
                == count
        });
    };
    let first = decide(&pipeline, &order("c-1", "acme"));

    change(&tier("tyer"), "refused", 1.);
    worker.wait_for_log("did you mean `tier`?");
    change("", "refused", 2.);
    assert_eq!(worker.metrics().sum("waybill_rules_refused", &[]), 1.);
    assert_eq!(
        decide(&pipeline, &order("c-2", "acme"))["versions"],
        first["versions"]
    );

    // These rules probe a type that the replica did not hold.
    store.lines(&["memory", "add", "rank", r#"{"account": "acme", "tier": 7}"#]);
    let probing = tier("rank.tier").replace(
        "[]",
        "[{ match: rank, where: rank.account == consignment.account }]",
    ) + "shared: { rank: { key: account, fields: { account: string, tier: int } } }\n";
    change(&probing, "loaded", 1.);
    let last = decide(&pipeline, &order("c-3", "acme"));
    assert_eq!([&first["facts"]["tier"], &last["facts"]["tier"]], [1, 7]);
    assert_eq!(worker.metrics().sum("waybill_rules_refused", &[]), 0.);

    for (event, text) in [(first, tier("1")), (last, probing)] {
        let stored = run(&mut store.command(&[
            "audit",
            "rule-set",
            event["versions"]["rules"].as_str().unwrap(),
        ]));
        assert_eq!(stored.trim(), text.trim());
    }
}

#[test]
fn a_rule_outbids_a_built_in_fact_and_its_signal_raises_the_risk() {
    let folder = Scratch::default();
    let input = folder.write("in.jsonl", order("c-1", "acme").to_string());
    let rules = folder.write(
        "rules.yaml",
        r#"
rules:
  - name: adults_only
    when: [{ where: "consignment.account == 'acme' && address.region == 'PA'" }]
    propose: { fact: signature, value: { level: adult, reasons: "['contract']" }, confidence: 100 }
  - name: doubt_the_heavy
    when: [{ match: weight, where: "kg(weight.actual, weight.unit) == 3.2" }, { match: risk }]
    signal: { code: heavy, evidence: weight.service }"#,
    );
    let enrich = |more: &[&str]| {
        serde_json::from_str::<Value>(&run(waybill().args(["enrich", &input]).args(more))).unwrap()
    };
    let plain = enrich(&[]);
    let ruled = enrich(&["--rules", &rules]);
    assert_eq!(
        ruled["signature"],
        json!({"level": "adult", "reasons": ["contract"]})
    );
    assert_eq!(
        ruled["fraud"]["signals"],
        json!([{"code": "heavy", "evidence": "standard"}])
    );
    assert!(ruled["risk"]["score"].as_u64() > plain["risk"]["score"].as_u64());
    assert_eq!(
        (
            &plain["versions"]["rules"],
            &plain["versions"]["configuration"]
        ),
        (&Value::Null, &ruled["versions"]["configuration"])
    );

    assert!(
        run(waybill().args(["explain", &input, "--rules", &rules])).contains("signature = adult")
    );
    assert!(run(waybill().args(["diff", &input, "--rules", &rules])).contains("none -> adult"));
    let without = enrich(&["--rules", &rules, "--disable", "adults_only"]);
    assert_eq!(
        (&without["signature"]["level"], &without["fraud"]),
        (&json!("none"), &ruled["fraud"])
    );
}

#[test]
fn rules_that_read_shared_facts_never_run_without_a_store() {
    let output = waybill()
        .args(["enrich", "/dev/null", "--rules", SCREENING])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs --store"));
    assert!(run(waybill().args(["check", "--rules", SCREENING])).contains("2 on the board"));
}

#[test]
fn facts_are_checked_against_the_types_that_rules_declare() {
    let store = Store::sqlite();
    let add = |kind, json| ["memory", "add", kind, json, "--rules", SCREENING];
    store.refuses(
        &add("blocked_account", r#"{"acount": "acme"}"#),
        "did you mean \"account\"?",
    );
    store.refuses(
        &add("blocked_acount", r#"{"account": "acme"}"#),
        "did you mean `blocked_account`?",
    );
    assert_eq!(
        store.column(&add("blocked_account", r#"{"account": "acme"}"#), "/id"),
        ["acme"]
    );
}
