//! The complete matches that have yet to fire, and refraction: a match fires once while it holds.
//!
//! A fired match that is lost is remembered until the derived facts have settled. If it is back by
//! then it does not fire again. A restart is the same thing, with every fired match lost at once.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashSet;

use super::facts::{Digest, Row};
use super::layout::{End, Node};
use super::tokens::{Id, Role, Tokens};

/// Its queues may name tokens that have since gone, or been used again, so each is checked as it is taken.
pub(super) struct Agenda {
    /// By rule, oldest first. Rules are numbered in the order in which they fire.
    pending: Vec<VecDeque<Id>>,
    /// The rules whose queues are not empty.
    ready: BTreeSet<usize>,
    revived: VecDeque<Id>,
    pub remembered: HashSet<Digest>,
    /// Fired matches that are gone, and whose derived facts are not yet.
    pub lost: Vec<Digest>,
}

impl Agenda {
    pub fn new(rules: usize) -> Self {
        Self {
            pending: vec![VecDeque::new(); rules],
            ready: BTreeSet::new(),
            revived: VecDeque::new(),
            remembered: HashSet::default(),
            lost: Vec::new(),
        }
    }

    /// Takes in a new match, and says what it is.
    pub fn admit(&mut self, token: Id, end: &End, row: Row) -> Role {
        if !self.remembered.is_empty() && self.remembered.remove(&row.digest(end.digest)) {
            self.revived.extend(end.derives.then_some(token));
            return if end.derives {
                Role::Revived
            } else {
                Role::Fired
            };
        }
        let queue = &mut self.pending[end.rule];
        if queue.is_empty() {
            self.ready.insert(end.rule);
        }
        queue.push_back(token);
        Role::Pending
    }

    /// Notes the loss of a match that has fired.
    pub fn lose(&mut self, end: &End, row: Row) {
        let digest = row.digest(end.digest);
        self.remembered.insert(digest);
        self.lost.extend(end.derives.then_some(digest));
    }

    pub fn next(&mut self, tokens: &Tokens, nodes: &[Node]) -> Option<Id> {
        while let Some(token) = self.revived.pop_front() {
            if tokens[token].role == Role::Revived {
                return Some(token);
            }
        }
        loop {
            let rule = *self.ready.first()?;
            let token = self.pending[rule].pop_front()?;
            if self.pending[rule].is_empty() {
                self.ready.remove(&rule);
            }
            let end = nodes[tokens[token].node as usize].end;
            if tokens[token].role == Role::Pending && end.is_some_and(|end| end.rule == rule) {
                return Some(token);
            }
        }
    }
}
