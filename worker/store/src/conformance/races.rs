//! Checks that commits which overlap in time come out as if they had taken turns.

use std::sync::Barrier;
use std::time::Duration;

use super::new;
use crate::store::{Batch, Bytes, Space};
use crate::{Memory, Update};

const ROUNDS: usize = 25;

/// Offers the batches at one moment, and returns how many landed.
fn race(memory: &Memory, batches: &[Batch]) -> usize {
    let start = Barrier::new(batches.len());
    let commit = |batch| {
        start.wait();
        memory.store.commit(batch).unwrap()
    };
    std::thread::scope(|scope| {
        let writers = batches.iter().map(|batch| scope.spawn(|| commit(batch)));
        let writers: Vec<_> = writers.collect();
        let landed = writers.into_iter().map(|writer| writer.join().unwrap());
        landed.filter(|&landed| landed).count()
    })
}

fn key(round: usize, name: &str) -> Bytes {
    format!("{round}/{name}").into()
}

pub fn lets_one_writer_create_a_key(memory: &Memory) {
    for space in [Space::Markers, Space::Facts, Space::Counts] {
        for round in 0..ROUNDS {
            let create = |writer: u8| {
                let mut batch = Batch::new();
                let edits = batch.entry(space).or_default();
                edits.expect.insert(key(round, "new"), None);
                edits.write.insert(key(round, "new"), Some(vec![writer]));
                batch
            };
            assert_eq!(race(memory, &[1, 2, 3].map(create)), 1);
        }
    }
}

/// Each of two writers changes the key that the other only reads.
pub fn honours_what_was_only_read(memory: &Memory) {
    for space in [Space::Markers, Space::Facts, Space::Counts] {
        for round in 0..ROUNDS {
            let before = (round % 2 == 0).then(|| b"before".to_vec());
            let rows = ["a", "b"].map(|name| (key(round, name), before.clone()));
            super::keys::write(memory, space, rows);
            let change = |[read, written]: [&str; 2]| {
                let mut batch = Batch::new();
                let edits = batch.entry(space).or_default();
                // A back end may lock many keys in another way than a few.
                let more = if round % 3 == 0 && read == "a" {
                    1000
                } else {
                    0
                };
                let absent = (0..more).map(|n| (key(round, &n.to_string()), None));
                edits.expect.extend(absent);
                edits.expect.insert(key(round, read), before.clone());
                edits.expect.insert(key(round, written), before.clone());
                edits
                    .write
                    .insert(key(round, written), Some(b"after".into()));
                batch
            };
            assert_eq!(race(memory, &[["a", "b"], ["b", "a"]].map(change)), 1);
            let keys = [key(round, "a"), key(round, "b")];
            let found = memory.store.get(space, &keys).unwrap();
            assert_eq!(found.iter().filter(|value| **value == before).count(), 1);
        }
    }
}

/// Large commits that begin first race small ones that could finish first.
pub fn feeds_every_change_of_racing_writers(memory: &Memory) {
    const SIZES: [usize; 3] = [100, 10, 1];
    const COMMITS: usize = 8;
    let mut feed = memory.feed(["n"]);
    feed.next(Duration::ZERO).unwrap();
    let write = |size: usize| {
        for commit in 0..COMMITS {
            let fact = |n| new("n", &format!(r#"{{"n": "{size} {commit} {n}"}}"#));
            memory
                .transaction(|tx| tx.add_all((0..size).map(fact)))
                .unwrap();
        }
    };
    let mut heard = 0;
    std::thread::scope(|scope| {
        for size in SIZES {
            scope.spawn(move || write(size));
        }
        while feed.version() < (SIZES.len() * COMMITS) as u64 {
            match feed.next(Duration::from_secs(60)).unwrap() {
                Some(Update::Changes(changes)) => heard += changes.len(),
                _ => panic!("the feed lost its place"),
            }
        }
    });
    assert_eq!(heard, SIZES.iter().sum::<usize>() * COMMITS);
}
