//! What holds for any graph of contributors.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use waybill_blackboard::{Board, Call, Halt, settle_together};

use crate::naive::Naive;
use crate::scripted::{Scripted, Seen, board, facts, scripted, trail};

const PASSES: u32 = 200;
const FACTS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

#[derive(Debug, Clone)]
struct Recipe {
    /// Each fact, and whether it is required.
    reads: Vec<(usize, bool)>,
    writes: usize,
    priority: i32,
    salt: i64,
}

fn graphs() -> impl Strategy<Value = Vec<Recipe>> {
    let reads = prop::collection::vec((0..FACTS.len(), prop::bool::weighted(0.15)), 0..3);
    let recipe =
        (reads, 0..FACTS.len(), 0..2, 0..1000i64).prop_map(|(reads, writes, priority, salt)| {
            Recipe {
                reads,
                writes,
                priority,
                salt,
            }
        });
    prop::collection::vec(recipe, 2..10)
        .prop_filter("it must wire up", |recipes| board(&cook(recipes)).is_ok())
}

/// Few values and few confidences, so that ties, equal results and declines are all common.
fn cook(recipes: &[Recipe]) -> Vec<Scripted> {
    let cook_one = |(n, recipe): (usize, &Recipe)| {
        let reads: Vec<_> = recipe
            .reads
            .iter()
            .map(|(fact, required)| format!("{}{}", FACTS[*fact], if *required { "" } else { "?" }))
            .collect();
        let salt = recipe.salt;
        let mut one = scripted(
            &format!("c{n}"),
            &reads.iter().map(String::as_str).collect::<Vec<_>>(),
            FACTS[recipe.writes],
            move |seen| {
                let mixed = seen
                    .iter()
                    .flatten()
                    .fold(salt, |mixed, (value, confidence)| {
                        (mixed * 31 + value * 7 + i64::from(*confidence)) % 1009
                    });
                (mixed % 7 != 0).then_some((mixed % 2, [60, 60, 90][mixed as usize % 3]))
            },
        );
        one.priority = recipe.priority;
        one
    };
    recipes.iter().enumerate().map(cook_one).collect()
}

fn settled(contributors: &[Scripted]) -> (Board, Result<(), Halt>) {
    let mut board = board(contributors).unwrap();
    let outcome = board.settle(PASSES);
    (board, outcome)
}

/// Wraps each contributor so that its latest answer is noted.
fn watched(
    contributors: &[Scripted],
    answers: &Arc<Mutex<BTreeMap<String, Seen>>>,
) -> Vec<Scripted> {
    let watch = |one: &Scripted| {
        let inner = one.clone();
        let answers = answers.clone();
        let optional: Vec<_> = one.facts_read().map(|fact| format!("{fact}?")).collect();
        let mut outer = scripted(
            &one.name,
            &optional.iter().map(String::as_str).collect::<Vec<_>>(),
            &one.writes,
            move |seen| {
                let answer = inner.answer(seen);
                let mut answers = answers.lock().unwrap();
                answers.remove(&inner.name);
                answers.extend(answer.map(|answer| (inner.name.clone(), answer)));
                answer
            },
        );
        outer.priority = one.priority;
        outer
    };
    contributors.iter().map(watch).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_local_rejects: 1 << 20, ..ProptestConfig::default() })]

    #[test]
    fn the_facts_are_those_of_the_naive_loop(recipes in graphs()) {
        let contributors = cook(&recipes);
        let (board, outcome) = settled(&contributors);
        let expected = Naive::settle(&contributors, PASSES as usize).map(|naive| naive.facts());
        prop_assert_eq!(outcome.ok().map(|()| facts(&board)), expected);
    }

    #[test]
    fn nothing_depends_on_the_order_of_registration(
        (recipes, order) in graphs().prop_flat_map(|recipes| (Just(recipes.clone()), Just((0..recipes.len()).collect::<Vec<_>>()).prop_shuffle()))
    ) {
        let contributors = cook(&recipes);
        let shuffled: Vec<_> = order.into_iter().map(|at| contributors[at].clone()).collect();
        let ((one, outcome), (other, other_outcome)) = (settled(&contributors), settled(&shuffled));
        prop_assert_eq!((outcome, facts(&one), trail(&one)), (other_outcome, facts(&other), trail(&other)));
    }

    #[test]
    fn a_settled_board_is_a_fixpoint(recipes in graphs()) {
let contributors = cook(&recipes);
let answers = Arc::default();
        let (board, outcome) = settled(&watched(&contributors, &answers));
        let mut naive = Naive::holding(&contributors, &answers.lock().unwrap());
        prop_assert_eq!(naive.facts(), facts(&board));
        prop_assert!(outcome.is_err() || naive.is_fixpoint());
    }

    #[test]
    fn a_late_fact_gives_the_facts_of_an_early_one(recipes in graphs(), late in 0..FACTS.len()) {
        let with_source = |delay: i64| {
            let mut contributors = cook(&recipes);
            contributors.push(scripted("tick", &["tock?"], "tick", move |seen| Some((seen[0].map_or(0, |tock| (tock.0 + 1).min(delay)), 50))));
            contributors.push(scripted("tock", &["tick"], "tock", |seen| seen[0]));
            contributors.push(scripted("source", &["tick"], FACTS[late], move |seen| (seen[0]?.0 == delay).then_some((1, 70))));
            let (board, outcome) = settled(&contributors);
            outcome.ok().map(|()| FACTS.map(|fact| facts(&board).get(fact).copied()))
        };
        prop_assert_eq!(with_source(5), with_source(0));
    }

    #[test]
    fn boards_settle_together_as_each_does_alone(recipes in graphs(), askers in any::<u16>(), passes in 1..6u32) {
        let mut contributors = cook(&recipes);
        contributors.iter_mut().enumerate().for_each(|(n, one)| one.asks = askers >> n & 1 == 1);
        // Each board has had the replies that the one before waited for, so each takes another course.
        let mut alone = board(&contributors).unwrap();
        let mut boards = Vec::new();
        let mut expected = Vec::new();
        let mut answered: Vec<Call> = Vec::new();
        for _ in 0..4 {
            let mut twin = Board::new(alone.wiring().clone());
            alone.clear();
            for call in &answered {
                alone.reply(call.clone(), Ok("yes".into()));
                twin.reply(call.clone(), Ok("yes".into()));
            }
            let outcome = alone.settle(passes);
            if let Err(Halt::Waiting(calls)) = &outcome {
                answered.extend(calls.clone());
            }
            expected.push((outcome, trail(&alone)));
            boards.push(twin);
        }
        let outcomes = settle_together(&mut boards, passes).into_iter();
        prop_assert_eq!(outcomes.zip(boards.iter().map(trail)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn waiting_for_providers_changes_nothing(recipes in graphs(), askers in any::<u16>()) {
        let mut contributors = cook(&recipes);
        let (expected, expected_outcome) = settled(&contributors);
        contributors.iter_mut().enumerate().for_each(|(n, one)| one.asks = askers >> n & 1 == 1);
        let (mut board, mut outcome) = settled(&contributors);
        let mut answered = Vec::new();
        while let Err(Halt::Waiting(calls)) = outcome {
            answered.extend(calls);
            board.clear();
            answered.iter().for_each(|call| board.reply(call.clone(), Ok("yes".into())));
            outcome = board.settle(PASSES);
        }
        prop_assert_eq!(answered.len(), contributors.iter().filter(|one| one.asks).count());
        prop_assert_eq!((outcome, trail(&board)), (expected_outcome, trail(&expected)));
    }
}
