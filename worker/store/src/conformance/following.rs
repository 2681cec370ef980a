//! Checks of the change feed and the replica that it keeps.

use std::time::Duration;

use waybill_shared_facts::{Index, Needs};

use super::keys::write;
use super::{add, eventually, fields, new};
use crate::memory::HEAD;
use crate::memory::HEADER;
use crate::store::{Space, get_one};
use crate::{Action, Error, Follower, Memory, Update};

pub fn tells_of_each_change_in_order(memory: &Memory) {
    let before = add(memory, "stock", r#"{"n": 1}"#);
    let mut feed = memory.feed(["stock"]);
    assert_eq!(
        feed.next(Duration::ZERO).unwrap(),
        Some(Update::Snapshot(vec![before.clone().into()]))
    );
    assert_eq!(feed.next(Duration::ZERO).unwrap(), None);

    add(memory, "other", "{}");
    add(memory, "stock", r#"{"n": 2}"#);
    memory
        .transaction(|tx| tx.update("stock", &before.id, &fields(r#"{"n": 3}"#)))
        .unwrap();
    memory
        .transaction(|tx| tx.remove("stock", &before.id))
        .unwrap();
    let Some(Update::Changes(changes)) = feed.next(Duration::ZERO).unwrap() else {
        panic!("expected changes");
    };
    let actions: Vec<_> = changes.iter().map(|change| change.action).collect();
    assert_eq!(actions, [Action::Added, Action::Updated, Action::Removed]);
    assert_eq!(feed.version(), 5);
}

/// Each commit swaps one fact for another, so any one version has the same number.
pub fn snapshots_one_version_under_writes(memory: &Memory) {
    let token = |n| new("token", &format!(r#"{{"n": {n}}}"#));
    memory
        .transaction(|tx| tx.add_all((0..300).map(token)))
        .unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for n in 0..60 {
                let old = crate::fact_id(None, &token(n).fields);
                memory
                    .transaction(|tx| {
                        tx.remove("token", &old)
                            .and_then(|_| tx.add(token(n + 300)))
                    })
                    .unwrap();
            }
        });
        loop {
            let update = memory.feed(["token"]).next(Duration::ZERO).unwrap();
            assert!(matches!(update, Some(Update::Snapshot(facts)) if facts.len() == 300));
            if writer.is_finished() {
                break;
            }
        }
    });
}

pub fn refuses_another_store_until_accepted(memory: &Memory) {
    let mut needs = Needs::default();
    needs.indexes.insert(Index::new("blocked", ["account"]));
    let follower = Follower::start(memory, &needs).unwrap();
    add(memory, "blocked", r#"{"account": "acme"}"#);
    eventually("the fact arrives", || {
        follower.pin().ok().filter(|replica| replica.len() == 1)
    });
    let refuses = |cause| {
        eventually(cause, || {
            follower
                .pin()
                .err()
                .filter(|why| why.to_string().contains(cause))
        })
    };

    write(
        memory,
        Space::Meta,
        [(HEADER.into(), None), (HEAD.into(), None)],
    );
    refuses("there is no store");
    let successor = Memory::init_shared(memory.store.clone()).unwrap();
    refuses("replaced by another");
    assert!(matches!(memory.begin(), Err(Error::Swapped(_))));

    successor.accept().unwrap();
    eventually("the follower goes on", || follower.pin().ok());
    add(memory, "blocked", r#"{"account": "globex"}"#);
}

pub fn refuses_a_restored_store_that_caught_up(memory: &Memory) {
    add(memory, "n", r#"{"n": 1}"#);
    memory.accept().unwrap();
    let backup = get_one(&*memory.store, Space::Meta, HEAD).unwrap();
    add(memory, "n", r#"{"n": 2}"#);
    let mut feed = memory.feed(["n"]);
    feed.next(Duration::ZERO).unwrap();

    write(memory, Space::Meta, [(HEAD.into(), backup)]);
    for n in 3..6 {
        assert!(matches!(feed.next(Duration::ZERO), Err(Error::Rewound(_))));
        add(memory, "n", &format!(r#"{{"n": {n}}}"#));
    }
    memory.accept().unwrap();
    assert!(matches!(
        feed.next(Duration::ZERO),
        Ok(Some(Update::Snapshot(_)))
    ));
}
