//! Orders, customers and offers, without a block on the customer. Then half the blocks go.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde_json::{Value, json};
use waybill_rules::{Engine, Fields, NewRule, RuleFiles, RuleSet, StandingRules};

use super::{Heat, timed};

const ORDERS: i64 = 10_000;
const CUSTOMERS: i64 = 1_000;
const REGIONS: i64 = 100;
const OFFERS: i64 = 100 * REGIONS;
/// Nine customers in ten at first, and then one more in twenty.
pub const FIRINGS: u64 = 950_000;

const TYPES: &str = "
shared:
  order: { key: id, fields: { id: int, customer: int } }
  customer: { key: id, fields: { id: int, region: int } }
  offer: { key: id, fields: { id: int, region: int } }
  block: { key: customer, fields: { customer: int } }";

/// Where the rule tests for a block. CLIPS matches in the order written, so it matters.
#[derive(Clone, Copy)]
pub enum Block {
    Last,
    BeforeOffers,
}

pub fn ours(block: Block) -> Heat {
    let count = Arc::new(AtomicU64::new(0));
    let rules = rules(block, count.clone());
    let (seconds, _engine) = timed(|| {
        let mut engine = Engine::new(&rules, 0);
        let mut add = |kind, fields: &[(&str, i64)]| {
            engine
                .assert(kind, Fields::from_iter(fields.iter().copied()))
                .unwrap()
        };
        (0..CUSTOMERS)
            .for_each(|id| drop(add("customer", &[("id", id), ("region", id % REGIONS)])));
        (0..OFFERS).for_each(|id| drop(add("offer", &[("id", id), ("region", id % REGIONS)])));
        let blocks =
            Vec::from_iter((0..CUSTOMERS / 10).map(|n| add("block", &[("customer", n * 10)])));
        (0..ORDERS).for_each(|id| drop(add("order", &[("id", id), ("customer", id % CUSTOMERS)])));
        engine.run(usize::MAX).unwrap();
        blocks
            .iter()
            .step_by(2)
            .for_each(|block| engine.retract(block));
        engine.run(usize::MAX).unwrap();
        engine
    });
    Heat {
        seconds,
        firings: count.load(Relaxed),
    }
}

fn rules(block: Block, count: Arc<AtomicU64>) -> StandingRules {
    let offers = |rule: NewRule| rule.when("offer", "f", "f.region == c.region");
    let unblocked = |rule: NewRule| rule.without("block", "b", "b.customer == c.id");
    let rule =
        NewRule::named("offer")
            .when("order", "o", "")
            .when("customer", "c", "c.id == o.customer");
    let rule = match block {
        Block::Last => unblocked(offers(rule)),
        Block::BeforeOffers => offers(unblocked(rule)),
    };
    let mut rules =
        StandingRules::over(RuleSet::shapes_in(&RuleFiles::from_text("types", TYPES)).unwrap());
    let counting = rule.then(move |_, _| {
        count.fetch_add(1, Relaxed);
        Ok(())
    });
    rules.add(counting).unwrap();
    rules
}

pub fn theirs(block: Block) -> Value {
    let offers = "(offer (region ?r))";
    let unblocked = "(not (block (customer ?c)))";
    let rest = match block {
        Block::Last => [offers, unblocked],
        Block::BeforeOffers => [unblocked, offers],
    };
    let each =
        |count: i64, fact: String| format!("(loop-for-count (?i 0 {}) (assert {fact}))", count - 1);
    let work = [
        each(
            CUSTOMERS,
            format!("(customer (id ?i) (region (mod ?i {REGIONS})))"),
        ),
        each(
            OFFERS,
            format!("(offer (id ?i) (region (mod ?i {REGIONS})))"),
        ),
        each(CUSTOMERS / 10, "(block (customer (* ?i 10)))".into()),
        each(
            ORDERS,
            format!("(order (id ?i) (customer (mod ?i {CUSTOMERS})))"),
        ),
        "(run) (do-for-all-facts ((?b block)) (= 0 (mod ?b:customer 20)) (retract ?b)) (run)"
            .into(),
    ];
    let build = [
        "(defglobal ?*count* = 0)".into(),
        "(deftemplate order (slot id) (slot customer))".into(),
        "(deftemplate customer (slot id) (slot region))".into(),
        "(deftemplate offer (slot id) (slot region))".into(),
        "(deftemplate block (slot customer))".into(),
        format!(
            "(defrule offer (order (customer ?c)) (customer (id ?c) (region ?r)) {} => (bind ?*count* (+ ?*count* 1)))",
            rest.concat()
        ),
        format!("(deffunction work () {} ?*count*)", work.concat()),
    ];
    json!({"build": build, "eval": ["0", "(work)"]})
}
