//! The engine as another program uses it.

use serde_json::{Value, json};
use waybill_engine::{Batch, Engine, Millis, Outcome, Plan, Settings, State, runtime};
use waybill_schemas::Reason;

const SAMPLES: &str = include_str!("../../src/cli/demo.jsonl");

fn sample() -> &'static [u8] {
    SAMPLES.lines().next().unwrap().as_bytes()
}

fn event(outcome: Outcome) -> Value {
    match outcome {
        Outcome::Enriched { event, .. } => serde_json::from_slice(&event).unwrap(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn two_engines_on_one_thread_keep_their_own_settings() {
    let whole = Engine::new(Settings::default()).unwrap();
    let bare = Engine::new(Settings {
        disable: vec!["all".into()],
        ..Settings::default()
    })
    .unwrap();
    assert!(event(whole.enrich(sample()))["risk"].is_object());
    assert!(event(bare.enrich(sample()))["risk"].is_null());
    assert!(event(whole.enrich(sample()))["risk"].is_object());
}

#[test]
fn a_task_enriches_a_record_or_a_batch() {
    let engine = Engine::new(Settings::default()).unwrap();
    let task = runtime::get().spawn(async move {
        let mut batch = Batch::default();
        batch.push(1, Millis(0), None, Some(b"{"));
        batch.push(2, Millis(0), None, Some(sample()));
        engine.enrich_batch(&mut batch).await;
        (batch, engine.enrich_async(sample()).await)
    });
    let (batch, one) = runtime::get().block_on(task).unwrap();
    assert!(event(one)["risk"].is_object());
    assert!(matches!(
        &batch.records[0].state,
        State::Dead(letter) if letter.rejection.reason == Reason::Undecodable
    ));
    assert!(matches!(batch.records[1].state, State::Enriched(..)));
}

#[test]
fn the_configurations_version_is_stable_and_holds_no_credential() {
    let version = |table: Value| {
        let settings = Settings {
            disable: vec!["all".into()],
            contributors: [("nominatim".into(), table)].into_iter().collect(),
            ..Settings::default()
        };
        Plan::new(&settings).unwrap().versions.configuration
    };
    let plain = version(json!({"url": "http://localhost/a"}));
    assert_eq!(plain, "10c2547dbb2d");
    let secret = json!({"url": "http://me:pw@localhost/a?key=k", "headers": {"Key": "k"}});
    assert_eq!(version(secret), plain);
    assert_ne!(version(json!({"url": "http://localhost/b"})), plain);
}
