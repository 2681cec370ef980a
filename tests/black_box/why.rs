//! `explain` and `diff`.

use serde_json::json;
use waybill_tests::{Kafka, Pipeline, Record, Scratch, call, consignment, run, waybill};

use crate::commands::RISKY;

fn explain(input: &str) -> String {
    call(waybill().arg("explain"), input).stdout
}

/// The story's lines, with runs of spaces closed up.
fn lines_of(story: &str) -> Vec<String> {
    story
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn the_story_follows_the_cycle_and_the_chain_behind_the_signature() {
    let story = explain(RISKY);
    let expected = [
        "risky: ",
        "Decisions",
        "signature standard",
        "Why this signature",
        "signature = standard",
        "risk = ",
        "fraud_signal = disposable_email",
        "Settled in 3 passes",
        "Pass 1",
        "score_delivery_risk risk accepted 60 ",
        "Pass 2",
        "detect_fraud_signals fraud_signal accepted 100 disposable_email",
        "score_delivery_risk risk revised 95 ",
        "Pass 3",
        "nothing changed",
    ];
    let mut lines = lines_of(&story).into_iter();
    expected.iter().for_each(|start| {
        assert!(
            lines.any(|line| line.starts_with(start)),
            "{start} in {story}"
        )
    });
}

#[test]
fn an_event_or_a_dead_letter_is_told_as_it_was_decided() {
    assert_eq!(
        explain(&call(waybill().arg("enrich"), RISKY).stdout),
        explain(RISKY)
    );
    let story = explain(&call(waybill().args(["enrich", "--max-passes", "1"]), RISKY).stdout);
    assert!(
        story.starts_with(
            "risky: dead letter (unsettled, line 1)\n  not settled after 1 pass; still changing: "
        ),
        "{story}"
    );
    assert!(
        lines_of(&story)
            .iter()
            .any(|line| line.starts_with("normalise_address address[to] accepted 80 Shore Road")),
        "{story}"
    );
}

#[test]
fn the_story_says_what_displaced_what() {
    let claim = |contributor, confidence, outcome| json!({"pass": 1, "contributor": contributor, "fact": "x", "confidence": confidence, "outcome": outcome, "value": confidence});
    let trail = [
        claim("guess", 40, "accepted"),
        claim("measure", 90, "accepted"),
        claim("hearsay", 10, "rejected"),
    ];
    let lines = lines_of(&explain(
        &json!({"id": "c", "status": "complete", "passes": 2, "trail": trail}).to_string(),
    ));
    assert_eq!(
        lines[6..8],
        [
            "measure x accepted 90 90 (displaces guess at 40)",
            "hearsay x rejected 10 10 (loses to measure at 90)"
        ]
    );
}

#[test]
fn a_list_is_displaced_and_a_set_is_not() {
    let propose = |name: &str, confidence| {
        format!(
            "  - {{ name: {name}, when: [{{ match: consignment }}], propose: {{ fact: lanes, value: \"['{name}']\", confidence: {confidence} }}, flag: {{ code: {name} }} }}\n"
        )
    };
    let rules = [
        "facts: { lanes: [string] }\nrules:\n".into(),
        propose("a", 40),
        propose("b", 90),
    ]
    .concat();
    let folder = Scratch::default();
    let story = run(waybill()
        .args(["explain", &folder.write("c.json", consignment("c"))])
        .args(["--rules", &folder.write("rules.yaml", rules)]));
    let contests: Vec<_> = lines_of(&story)
        .into_iter()
        .filter(|line| line.contains("displaces") || line.contains("loses to"))
        .collect();
    assert_eq!(contests.len(), 1, "{story}");
    assert!(contests[0].contains(" lanes "), "{story}");
}

#[test]
fn a_value_is_told_in_cents_or_as_having_no_rate() {
    for (currency, told) in [
        ("USD", "about USD 3.33\n"),
        ("XTS", "no rate for its currency\n"),
    ] {
        let goods = format!(r#"{{"currency":"{currency}","items":[{{"unit_value":3.3333}}],"#);
        let story = explain(&consignment("c").replacen('{', &goods, 1));
        assert!(story.contains(told), "{story}");
    }
}

#[test]
fn a_senders_text_cannot_drive_the_terminal() {
    let story = explain(&consignment(r"\u001b[2Jgone\nPass 9"));
    assert!(
        story.starts_with(r"\u{1b}[2Jgone\nPass 9: ") && !story.contains('\u{1b}'),
        "{story}"
    );
}

#[test]
fn diff_leads_with_the_statuses_and_misses_no_field() {
    let folder = Scratch::default();
    let settings = "max_passes = 1\non_unsettled = 'partial'";
    let after = folder.write("next.toml", settings);
    let report = call(
        waybill().args(["diff", "--after", &after]),
        consignment("c"),
    )
    .stdout;
    let lead = "1 of 1 records change\n  1 goes from complete to partial\n";
    assert!(report.starts_with(lead), "{report}");
    assert!(
        report.contains("settled: 1 (100.0%)\n  c: true -> false"),
        "{report}"
    );
}

#[test]
fn diff_refuses_a_variable_that_would_hide_the_change() {
    let folder = Scratch::default();
    let after = folder.write("next.toml", "max_passes = 1");
    let mut diff = waybill();
    diff.args(["diff", "--after", &after])
        .env("WAYBILL_MAX_PASSES", "9");
    let said = call(&mut diff, RISKY).stderr;
    assert!(
        said.contains("WAYBILL_MAX_PASSES would decide it"),
        "{said}"
    );
}

const WITHOUT_FRAUD: &str = "disable = ['detect_fraud_signals']";

#[test]
fn diff_counts_the_decisions_that_change() {
    let folder = Scratch::default();
    let input = [RISKY, &consignment("calm"), "junk"].join("\n");
    let diff = |settings, flags: &[&str]| {
        call(
            waybill()
                .args(["diff", "--after", &folder.write("next.toml", settings)])
                .args(flags),
            &input,
        )
    };
    assert_eq!(
        diff("max_passes = 50", &[]).stdout,
        "0 of 3 records change\n"
    );
    assert!(
        diff(WITHOUT_FRAUD, &[])
            .stdout
            .contains("fraud.signals: 1 (33.3%)\n  risky: [\"disposable_email\"] -> []\n")
    );
    let report = &diff("max_passes = 1", &["--json", "--examples", "1"]).lines()[0];
    assert_eq!(
        (
            &report["changed"],
            &report["decisions"]["reason"]["records"]
        ),
        (&json!(2), &json!(2))
    );
    assert_eq!(
        report["decisions"]["reason"]["examples"],
        json!([{"id": "risky", "before": null, "after": "unsettled"}])
    );
}

#[test]
fn diff_reads_a_range_of_a_topic_and_leaves_no_trace() {
    let pipeline = Pipeline::new(Kafka::shared(), "diff", 2);
    let folder = Scratch::default();
    let day = |n: i64| 1_767_225_600_000 + n * 86_400_000;
    pipeline.send((0..10).map(|n| Record {
        timestamp: Some(day(n)),
        partition: Some(n as i32 % 2),
        ..Record::new("key", RISKY)
    }));
    let after = folder.write("next.toml", WITHOUT_FRAUD);
    let headline = |range: &[&str]| {
        let source = [
            "--brokers",
            &pipeline.kafka.brokers(),
            "--topic",
            &pipeline.input,
        ];
        run(waybill()
            .args(["diff", "--after", &after])
            .args(source)
            .args(range))
        .lines()
        .next()
        .unwrap()
        .to_owned()
    };
    assert_eq!(headline(&[]), "10 of 10 records change");
    assert_eq!(
        headline(&["--since", "2026-01-03", "--until", "2026-01-08"]),
        "5 of 5 records change"
    );
    assert_eq!(
        headline(&["--partition", "1", "--from-offset", "1", "--to-offset", "3"]),
        "2 of 2 records change"
    );
    let groups = pipeline.kafka.reader();
    let groups = rdkafka::consumer::Consumer::fetch_group_list(
        &groups,
        None,
        std::time::Duration::from_secs(30),
    )
    .unwrap();
    assert!(
        groups
            .groups()
            .iter()
            .all(|group| !group.name().contains("diff"))
    );
    assert_eq!(pipeline.kafka.ends(&pipeline.output), [0, 0]);
}
