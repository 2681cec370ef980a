//! The standing engine on real stores: `waybill rules run`, and the trading example.

use std::process::Command;

use serde_json::json;
use waybill_tests::{Process, example, run, wait_until};

use crate::memory_commands::Store;
use crate::shared_memory::on_redis;

const RULES: &str = r#"
shared:
  chargeback: { key: id, fields: { id: int, account: string, at: time } }
  blocked_account: { key: account, fields: { account: string, reason: string } }
rules:
  - name: block
    when: [{ match: chargeback, where: now - chargeback.at < 90d }]
    derive: { fact: blocked_account, fields: { account: chargeback.account, reason: "'chargeback'" } }
  - name: tell
    when: [{ match: blocked_account }]
    post: { queue: told, body: blocked_account.account }
"#;

fn start(store: &Store, rules: &str) -> Process {
    Process::start(
        "the rule engine",
        &mut store.command(&["rules", "run", rules]),
    )
}

fn charge_back(store: &Store, id: usize) {
    let fact = json!({"id": id, "account": format!("a{id:02}"), "at": "2999-01-01"});
    store.lines(&["memory", "add", "chargeback", &fact.to_string()]);
}

#[track_caller]
fn wait_for_blocks(store: &Store, count: usize) {
    wait_until("the blocks", || {
        store.lines(&["memory", "list", "blocked_account"]).len() == count
    });
}

fn told(store: &Store) -> Vec<String> {
    let bodies = store.column(&["queue", "pending", "told"], "/body");
    let mut accounts = Vec::from_iter(bodies.iter().map(|body| body.as_str().unwrap().to_owned()));
    accounts.sort();
    accounts
}

#[test]
fn the_trading_example_runs_on_each_store_and_a_restart_fires_nothing() {
    let (program, [(_one, redis), (_other, hybrid)]) =
        (example("trading"), [false, true].map(on_redis));
    for store in [Store::sqlite(), redis, hybrid] {
        let trade = || run(Command::new(&program).args(store.flags.iter().skip(1).step_by(2)));
        assert!(trade().ends_with("8 firings\n"));
        assert_eq!(trade(), "0 firings\n");
        assert_eq!(
            store.column(&["queue", "pending", "orders"], "/body/symbol"),
            ["AAPL"]
        );
        assert_eq!(
            store.column(&["memory", "list", "risk_alert"], "/id"),
            ["MSFT"]
        );
        assert_eq!(store.lines(&["audit", "rules"]).len(), 8);

        store.lines(&[
            "memory",
            "update",
            "stock_data",
            "MSFT",
            r#"{"price": 390}"#,
        ]);
        assert_eq!(trade(), "0 firings\n");
        assert_eq!(store.column(&["memory", "list", "signal"], "/id"), ["AAPL"]);
        assert!(store.lines(&["memory", "list", "risk_alert"]).is_empty());
    }
}

#[test]
fn each_match_fires_once_through_crashes_of_the_engine_and_the_store() {
    let (mut redis, store) = on_redis(false);
    let rules = store.folder.write("rules.yaml", RULES);
    let mut first = start(&store, &rules);
    charge_back(&store, 0);
    wait_for_blocks(&store, 1);
    let mut second = start(&store, &rules);
    second.wait_for_log("standing by");
    for id in 1..12 {
        charge_back(&store, id);
        match id {
            4 => redis.restart(),
            8 => first.kill(),
            _ => {}
        }
    }
    wait_for_blocks(&store, 12);
    store.lines(&["memory", "remove", "chargeback", "0"]);
    wait_for_blocks(&store, 11);
    assert!(second.terminate().success());
    assert!(store.lines(&["rules", "run", &rules, "--once"]).is_empty());
    assert_eq!(
        told(&store),
        Vec::from_iter((0..12).map(|id| format!("a{id:02}")))
    );
}

#[test]
fn changed_rules_are_picked_up_and_time_withdraws_a_derived_fact() {
    let store = Store::sqlite();
    let rules = store.folder.write("rules.yaml", RULES);
    let engine = start(&store, &rules);
    charge_back(&store, 1);
    wait_for_blocks(&store, 1);
    store
        .folder
        .write("rules.yaml", RULES.replace("90d", "90 days"));
    engine.wait_for_log("the old ones still run");
    charge_back(&store, 2);
    wait_for_blocks(&store, 2);

    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(2);
    store.folder.write(
        "rules.yaml",
        RULES.replace("now - chargeback.at < 90d", &format!("\"now < '{soon}'\"")),
    );
    wait_for_blocks(&store, 0);
    assert_eq!(told(&store), ["a01", "a02"]);
}

#[test]
fn a_runaway_round_stores_nothing() {
    let store = Store::sqlite();
    let rules = store.folder.write("rules.yaml", "
shared: { count: { key: name, fields: { name: string, n: int } } }
rules: [{ name: up, when: [{ match: count }], assert: { fact: count, like: count, fields: { n: count.n + 1 } } }]");
    store.lines(&["memory", "add", "count", r#"{"name": "c", "n": 0}"#]);
    store.refuses(
        &["rules", "run", &rules, "--max-firings", "50"],
        "after 50 firings, the last of them by up",
    );
    assert_eq!(store.column(&["memory", "list", "count"], "/fields/n"), [0]);
}
