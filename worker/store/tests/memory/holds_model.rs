//! The holds against a naive model, over random orders of inputs, verdicts, redrives, tombstones,
//! crashes and erasures.
//!
//! The workers and Kafka are simulated, and the store is the real one. The model keeps every event that
//! was ever published, and works out from those alone what must be true.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use waybill_memory::{
    Advance, Delivery, Ending, Envelope, Error, Event, Hold, Memory, Millis, Outcome, Output,
    REVIEW, Resolution, Subject, Tombstone, Version,
};
use waybill_schemas::{Source, Text, json as wire};
use waybill_shared_facts::review::{self, Decision, Verdict};

use crate::simulated::Simulated;

const IDS: [&str; 2] = ["a", "b"];
const PARTITIONS: usize = 2;
const GROUP: &str = "g";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Content {
    Clean(u8),
    Risky(u8),
    Tombstone,
}

#[derive(Clone, Debug)]
enum Action {
    Send {
        id: usize,
        partition: usize,
        content: Content,
    },
    /// The partition after the input's is the retry topic.
    Enrich {
        partition: usize,
        fails: bool,
    },
    Redrive,
    /// After a crash, the same batch is offered again.
    Record {
        count: usize,
        crashes: bool,
    },
    Decide {
        id: usize,
        decision: Decision,
    },
    /// It need not wait for the input to be recorded: a newer version can slip in.
    Resubmit,
    Erase {
        id: usize,
    },
}

#[derive(Clone)]
struct Input {
    id: &'static str,
    content: Content,
    version: Version,
    /// Empty after a redrive.
    resubmission: Option<Text>,
}

struct Published {
    input: Input,
    at: i64,
    event: Option<Value>,
}

struct World {
    memory: Memory,
    clock: std::sync::Arc<AtomicI64>,
    topics: [VecDeque<Input>; PARTITIONS + 1],
    dead_letters: Vec<Input>,
    output: Vec<Published>,
    recorded: usize,
    /// Each with the content that was seen, in order.
    verdicts: Vec<(&'static str, Content, Decision)>,
    erased_at: BTreeMap<&'static str, i64>,
}

fn consignment(id: &str, content: Content) -> Value {
    json!({
        "id": id, "account": "acme", "from": {"country": "GB"}, "to": {"country": "GB", "name": format!("{content:?}")},
        "parcels": [{"weight": {"value": 1, "unit": "kg"}}],
    })
}

fn content_of(consignment: &str) -> Content {
    let consignment: Value = serde_json::from_str(consignment).unwrap();
    let mut all = (0..2).flat_map(|n| [Content::Clean(n), Content::Risky(n)]);
    all.find(|content| consignment["to"]["name"] == format!("{content:?}"))
        .unwrap()
}

impl World {
    fn new() -> Self {
        let store = Simulated::default();
        store.clock.store(1_800_000_000_000, Relaxed);
        Self {
            clock: store.clock.clone(),
            memory: Memory::init(store).unwrap(),
            topics: Default::default(),
            dead_letters: Vec::new(),
            output: Vec::new(),
            recorded: 0,
            verdicts: Vec::new(),
            erased_at: BTreeMap::new(),
        }
    }

    fn now(&self) -> i64 {
        self.clock.fetch_add(1, Relaxed)
    }

    fn act(&mut self, action: &Action) {
        match *action {
            Action::Send {
                id,
                partition,
                content,
            } => {
                let now = self.now();
                let source = Source {
                    topic: "in".into(),
                    partition: partition as i32,
                    offset: now,
                };
                self.topics[partition].push_back(Input {
                    id: IDS[id],
                    content,
                    version: Version {
                        time: Millis(now),
                        source,
                        incarnation: None,
                    },
                    resubmission: None,
                });
            }
            Action::Enrich { partition, fails } => self.enrich(partition, fails),
            Action::Redrive => {
                for mut letter in self.dead_letters.drain(..) {
                    letter.resubmission.get_or_insert_default();
                    self.topics[PARTITIONS].push_back(letter);
                }
            }
            Action::Record { count, crashes } => self.record(count, crashes),
            Action::Decide { id, decision } => {
                if let Some(hold) = self.hold(IDS[id]) {
                    self.memory
                        .resolve(&hold.id, &Resolution::new(decision))
                        .unwrap();
                    self.verdicts.push((
                        IDS[id],
                        content_of(hold.case.consignment.get()),
                        decision,
                    ));
                }
            }
            Action::Resubmit => self.resubmit(),
            Action::Erase { id } => {
                self.erased_at.insert(IDS[id], self.now());
                self.memory.erase(&[IDS[id]]).unwrap();
                self.verdicts.retain(|(own, ..)| *own != IDS[id]);
            }
        }
    }

    fn enrich(&mut self, partition: usize, fails: bool) {
        let Some(input) = self.topics[partition].pop_front() else {
            return;
        };
        if fails && input.content != Content::Tombstone {
            return self.dead_letters.push(input);
        }
        let event = (input.content != Content::Tombstone).then(|| self.event_of(&input));
        let at = self.now();
        self.output.push(Published { input, at, event });
    }

    /// What a board would make of it, under the store's facts.
    fn event_of(&self, input: &Input) -> Value {
        let sent = consignment(input.id, input.content);
        let fingerprint = review::fingerprint(
            &wire::decode(sent.to_string().as_bytes())
                .unwrap()
                .consignment,
        );
        let verdict = self
            .memory
            .begin()
            .unwrap()
            .fact(review::VERDICT, &fingerprint)
            .unwrap();
        let decision = verdict.map(|fact| Verdict::from_fields(&fact.fields).unwrap().decision);
        let mut rejections = self.memory.facts(Some(review::REJECTION)).unwrap();
        let stands_rejected =
            rejections.any(|fact| fact.unwrap().consignment.as_deref() == Some(input.id));
        let (code, status) = match (decision, input.content) {
            (Some(Decision::Reject), _) => (review::REJECTED, "needs_review"),
            _ if stands_rejected => (review::PREVIOUSLY_REJECTED, "needs_review"),
            (Some(Decision::Release), _) => (review::RELEASED, "complete"),
            (_, Content::Risky(_)) => ("high_risk", "needs_review"),
            _ => ("fine", "complete"),
        };
        json!({
            "id": input.id, "status": status, "source": input.version.source, "consignment": sent,
            "issues": [{"code": code, "path": null, "message": "", "status": status}],
        })
    }

    fn record(&mut self, count: usize, crashes: bool) {
        let batch = &self.output[self.recorded..self.output.len().min(self.recorded + count)];
        if batch.is_empty() {
            return;
        }
        let texts: Vec<_> = batch
            .iter()
            .map(|one| one.event.as_ref().map(Value::to_string))
            .collect();
        let outputs: Vec<_> = batch
            .iter()
            .zip(&texts)
            .map(|(one, text)| one.read(text.as_deref()))
            .collect();
        let advance = [Advance {
            cursor: "out".into(),
            from: (self.recorded > 0).then_some(self.recorded as i64),
            to: (self.recorded + batch.len()) as i64,
        }];
        let offer = || self.memory.transaction(|tx| tx.record(&advance, &outputs));
        offer().unwrap();
        assert!(!crashes || matches!(offer(), Err(Error::Conflict)));
        self.recorded += batch.len();
        self.check_holds_are_of_the_newest();
    }

    fn resubmit(&mut self) {
        let due = self.memory.due(GROUP, 100).unwrap();
        for one in self.memory.resubmissions(&due).unwrap() {
            let key = one.envelope.key.unwrap().0;
            self.topics[PARTITIONS].push_back(Input {
                id: IDS.into_iter().find(|id| id.as_bytes() == key).unwrap(),
                content: one
                    .consignment
                    .map_or(Content::Tombstone, |input| content_of(input.get())),
                version: one.envelope.version,
                resubmission: Some(one.id),
            });
        }
        self.memory.close_resubmissions(&due).unwrap();
    }

    fn hold(&self, id: &str) -> Option<Hold> {
        let messages = self.memory.pending(REVIEW).unwrap();
        let mut holds: Vec<_> = messages
            .map(|one| Hold::of(one.unwrap()).unwrap().unwrap())
            .collect();
        holds.retain(|hold| hold.case.id == id);
        assert!(holds.len() <= 1, "{id} has two holds");
        holds.pop()
    }

    /// Lets everything that is under way finish. It must come to rest.
    fn drain(&mut self) {
        for _ in 0..10 {
            self.act(&Action::Redrive);
            for partition in 0..=PARTITIONS {
                while !self.topics[partition].is_empty() {
                    self.enrich(partition, false);
                }
            }
            self.record(usize::MAX / 2, false);
            self.resubmit();
            if self.topics[PARTITIONS].is_empty() {
                return;
            }
        }
        panic!("the resubmissions never end");
    }

    /// What has been recorded of a consignment since its erasure. A tombstone that came out before any
    /// event named nothing that was known.
    fn history(&self, id: &str) -> Vec<&Published> {
        let erased = self.erased_at.get(id).copied().unwrap_or(0);
        let own = self.output[..self.recorded]
            .iter()
            .filter(|one| one.input.id == id);
        let kept = own.filter(|one| one.input.version.time.0 > erased);
        kept.skip_while(|one| one.event.is_none()).collect()
    }

    fn newest(&self, id: &str) -> Option<&Published> {
        self.history(id)
            .into_iter()
            .max_by_key(|one| one.input.version.time)
    }

    fn check_holds_are_of_the_newest(&self) {
        for id in IDS {
            if let Some(hold) = self.hold(id) {
                let newest = &self.newest(id).expect("a hold of what was erased").input;
                assert_eq!(hold.envelope.version, newest.version);
                assert_eq!(content_of(hold.case.consignment.get()), newest.content);
            }
        }
    }

    fn check_at_rest(&self, id: &'static str) {
        let Some(newest) = self.newest(id) else {
            return assert!(self.hold(id).is_none() && self.memory.trails(id).unwrap().is_empty());
        };
        let last = *self.history(id).last().unwrap();
        assert_eq!(
            last.input.version, newest.input.version,
            "the last event is not the newest version's"
        );

        let content = newest.input.content;
        let verdicts = self.verdicts.iter().filter(|(own, ..)| *own == id);
        let stands_rejected = verdicts
            .clone()
            .next_back()
            .is_some_and(|(.., last)| *last == Decision::Reject);
        let on_content = verdicts
            .clone()
            .rfind(|(_, seen, _)| *seen == content)
            .map(|(.., decision)| *decision);
        let may_ship = last
            .event
            .as_ref()
            .is_some_and(|event| event["status"] == "complete");
        let is_fit = matches!(content, Content::Clean(_)) || on_content == Some(Decision::Release);
        assert!(
            !may_ship || is_fit && !stands_rejected,
            "it may ship though nobody released it"
        );

        let waits = last.event.is_some() && !may_ship && on_content != Some(Decision::Reject);
        assert!(
            !waits || self.hold(id).is_some(),
            "it waits for a person, and has no hold"
        );
        let was_ever_held = |one: &&Published| {
            one.input.version == newest.input.version
                && one
                    .event
                    .as_ref()
                    .is_some_and(|event| event["status"] != "complete")
        };
        assert!(
            self.hold(id).is_none() || self.history(id).iter().any(was_ever_held),
            "it has a hold that no event asked for"
        );
        assert!(!self.memory.standing(id).unwrap()[0].is_due);
    }

    /// Each hold that has gone says why, and those that a verdict ended are as many as the verdicts.
    fn check_no_hold_ended_unseen(&self) {
        let entries = self.memory.history(Subject::Messages).unwrap();
        let mut by_verdict = 0;
        for entry in entries {
            if let Event::Message {
                action,
                queue,
                reason,
                ..
            } = entry.event
                && queue == REVIEW
                && action == waybill_memory::MessageAction::Acknowledged
            {
                by_verdict += usize::from(reason.expect("no reason is given") == Ending::Verdict);
            }
        }
        assert_eq!(by_verdict, self.verdicts.len());
    }
}

impl Published {
    fn read(&self, text: Option<&str>) -> Output {
        let Input {
            id,
            version,
            resubmission,
            ..
        } = &self.input;
        let envelope = Envelope {
            key: Some(id.as_bytes().into()),
            ..Envelope::new(GROUP, version.clone())
        };
        let delivery = Delivery {
            at: Millis(self.at),
            was_retried: resubmission.is_some(),
            answers: resubmission.clone().filter(|id| !id.is_empty()),
        };
        let Some(text) = text else {
            return Output::Tombstone(Tombstone {
                id: (*id).into(),
                envelope,
                delivery,
            });
        };
        let mut outcome = Outcome::parse(text.as_bytes()).unwrap();
        outcome.envelope = envelope;
        outcome.delivery = delivery;
        Output::Outcome(outcome)
    }
}

fn action() -> impl Strategy<Value = Action> {
    let id = || prop_oneof![4 => Just(0), 1 => Just(1)];
    let content = prop_oneof![
        2 => (0..2u8).prop_map(Content::Clean),
        4 => (0..2u8).prop_map(Content::Risky),
        1 => Just(Content::Tombstone),
    ];
    let decision = prop_oneof![Just(Decision::Release), Just(Decision::Reject)];
    prop_oneof![
        10 => (id(), 0..PARTITIONS, content).prop_map(|(id, partition, content)| Action::Send { id, partition, content }),
        22 => (0..=PARTITIONS, prop::bool::weighted(0.15)).prop_map(|(partition, fails)| Action::Enrich { partition, fails }),
        2 => Just(Action::Redrive),
        12 => (1..4usize, any::<bool>()).prop_map(|(count, crashes)| Action::Record { count, crashes }),
        8 => (id(), decision).prop_map(|(id, decision)| Action::Decide { id, decision }),
        6 => Just(Action::Resubmit),
        1 => id().prop_map(|id| Action::Erase { id }),
    ]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_last_event_and_the_open_hold_are_the_newest_versions(actions in prop::collection::vec(action(), 1..80)) {
        let mut world = World::new();
        actions.iter().for_each(|action| world.act(action));
        world.drain();
        IDS.into_iter().for_each(|id| world.check_at_rest(id));
        world.check_no_hold_ended_unseen();
    }
}
