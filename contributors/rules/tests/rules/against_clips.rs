//! The network against CLIPS: after each change, the same rules have fired and the same facts are derived.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use waybill_rules::{Change, Engine};

use crate::checked;
use crate::model::{Dialect, FIELDS, Fact, Operand, Pattern, Rule, random_rules, rule_file};

const REPORT: &str = r#"(deffunction report ()
    (bind ?*lines* (create$))
    (run)
    (do-for-all-facts ((?f d e)) TRUE
        (bind ?*lines* (create$ ?*lines* (str-cat (fact-relation ?f) " " ?f:x " " ?f:y))))
    ?*lines*)"#;

fn operand(operand: Operand) -> String {
    match operand {
        Operand::Number(number) => number.to_string(),
        Operand::Field(pattern, field) => format!("?p{pattern}{}", FIELDS[field]),
        Operand::Age => unreachable!("CLIPS has no clock"),
    }
}

fn condition((own, pattern): (usize, &Pattern)) -> String {
    let tests = pattern.tests.iter().map(|&(left, sign, right)| {
        let sign = sign.replace("==", "=").replace("!=", "<>");
        format!("({sign} {} {})", operand(left), operand(right))
    });
    let kind = pattern.kind;
    let tests = tests.collect::<String>();
    let fact =
        format!("({kind} (id ?p{own}id) (x ?p{own}x) (y ?p{own}y&:(and TRUE TRUE {tests})))");
    if pattern.negated {
        format!("(not {fact})")
    } else {
        fact
    }
}

fn defrule(rule: &Rule) -> String {
    let conditions: String = rule.patterns.iter().enumerate().map(condition).collect();
    let matched = (0..rule.patterns.len()).filter(|&own| !rule.patterns[own].negated);
    let ids: String = matched.map(|own| format!(r#" " " ?p{own}id"#)).collect();
    let action = match rule.derives {
        Some((kind, [x, y])) => format!("(assert ({kind} (x {}) (y {})))", operand(x), operand(y)),
        None => format!(
            "(bind ?*lines* (create$ ?*lines* (str-cat {}{ids})))",
            rule.name
        ),
    };
    format!(
        "(defrule {} (declare (salience {})) (logical {conditions}) => {action})",
        rule.name, rule.priority
    )
}

fn report(engine: &mut Engine, rules: &[Rule]) -> Vec<String> {
    engine.run(100_000).unwrap();
    let posts = |name: &str| {
        rules
            .iter()
            .any(|rule| rule.name == name && rule.derives.is_none())
    };
    let fired = engine
        .take_changes()
        .into_iter()
        .filter_map(|change| match change {
            Change::Fired { rule, facts } if posts(&rule) => Some(
                facts
                    .iter()
                    .fold(rule.to_string(), |line, fact| format!("{line} {}", fact.id)),
            ),
            _ => None,
        });
    let derived = [engine.facts("d"), engine.facts("e")].concat().into_iter();
    fired
        .chain(derived.map(|fact| {
            format!(
                "{} {} {}",
                fact.kind,
                fact.fields.get("x"),
                fact.fields.get("y")
            )
        }))
        .collect()
}

/// The program for CLIPS, and what it should report after each change.
fn play(seed: u64) -> (Value, Vec<Vec<String>>) {
    let random = &mut Rng::with_seed(seed);
    let rules = random_rules(random, Dialect::Clips);
    let mut engine = Engine::resume(&checked(&rule_file(&rules)).standing(), 0, &[], &[]);
    let mut build = Vec::from_iter(
        "abde"
            .chars()
            .map(|kind| format!("(deftemplate {kind} (slot id) (slot x) (slot y))")),
    );
    build.extend(["(defglobal ?*lines* = (create$))".into(), REPORT.into()]);
    build.extend(rules.iter().map(defrule));
    let mut stated = BTreeMap::new();
    let mut eval = Vec::new();
    let mut reports = Vec::new();
    for _ in 0..30 {
        let fact = Fact::random(random, Dialect::Clips, 0);
        let (kind, [id, x, y]) = (
            fact.kind,
            [fact.id, fact.values[0], fact.values[1]].map(Option::unwrap),
        );
        let change = if let Some(old) = stated.remove(&(kind, id)) {
            engine.retract(std::sync::Arc::as_ref(&old));
            format!("(do-for-fact ((?f {kind})) (= ?f:id {id}) (retract ?f))")
        } else {
            stated.insert(
                (kind, id),
                engine.assert(&kind.to_string(), fact.fields()).unwrap(),
            );
            format!("(assert ({kind} (id {id}) (x {x}) (y {y})))")
        };
        eval.push(format!("(progn {change} (report))"));
        reports.push(report(&mut engine, &rules));
    }
    (json!({"build": build, "eval": eval}), reports)
}

#[test]
fn the_network_agrees_with_clips() {
    let (programs, ours): (Vec<_>, Vec<_>) = (0..150).map(play).unzip();
    let theirs = waybill_tests::clips(&programs);
    let mut lines = 0;
    for (seed, reports) in ours.into_iter().enumerate() {
        for (step, mut ours) in reports.into_iter().enumerate() {
            let mut theirs: Vec<String> =
                serde_json::from_value(theirs[seed][step]["result"].clone()).unwrap();
            ours.sort();
            theirs.sort();
            assert_eq!(ours, theirs, "step {step} of {:#}", programs[seed]);
            lines += ours.len();
        }
    }
    assert!(lines > 3_000, "{lines}");
}
