//! Partial matches, in one arena. They form a tree, so that losing one loses all that built on it,
//! and are threaded on lists, so that any one is unlinked at once.

use std::ops::{Index, IndexMut};

pub(super) type Id = u32;
pub(super) const NONE: Id = Id::MAX;

#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Role {
    /// A match of the patterns before its node, in that node's memory. Its children are the facts that it met.
    Waiting,
    /// A fact that stops a waiting token at a `without`.
    Blocker,
    /// A match of the patterns up to its node, where no rule ends.
    Passed,
    /// A complete match on the agenda.
    Pending,
    /// One that fired in an earlier life, and has yet to derive its facts again.
    Revived,
    Fired,
    Free,
}

#[derive(Clone, Copy)]
pub(super) enum List {
    /// The children of one token.
    Siblings,
    /// The tokens of one fact or, for those that wait, of one hash.
    Peers,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub role: Role,
    pub node: u32,
    pub parent: Id,
    /// For one that waits, its hash instead.
    pub fact: Id,
    pub first_child: Id,
    /// The previous and the next, by list.
    links: [(Id, Id); 2],
}

#[derive(Default)]
pub(super) struct Tokens {
    all: Vec<Token>,
    free: Vec<Id>,
}

impl Tokens {
    pub fn add(&mut self, role: Role, node: usize, parent: Id, fact: Id) -> Id {
        let token = Token {
            role,
            node: node as u32,
            parent,
            fact,
            first_child: NONE,
            links: [(NONE, NONE); 2],
        };
        let id = match self.free.pop() {
            Some(id) => {
                self[id] = token;
                id
            }
            None => {
                self.all.push(token);
                (self.all.len() - 1) as Id
            }
        };
        if parent != NONE {
            self.link(List::Siblings, id, self[parent].first_child);
            self[parent].first_child = id;
        }
        id
    }

    /// It must have no children left, and be off its list of peers.
    pub fn remove(&mut self, id: Id) {
        let parent = self[id].parent;
        if let Some(head) = self.unlink(List::Siblings, id).filter(|_| parent != NONE) {
            self[parent].first_child = head;
        }
        self[id].role = Role::Free;
        self.free.push(id);
    }

    /// Puts `id` before `head`, and so makes it the head.
    pub fn link(&mut self, list: List, id: Id, head: Id) {
        self[id].links[list as usize] = (NONE, head);
        if head != NONE {
            self[head].links[list as usize].0 = id;
        }
    }

    /// Returns the list's new head, if `id` was the old one.
    pub fn unlink(&mut self, list: List, id: Id) -> Option<Id> {
        let (previous, next) = self[id].links[list as usize];
        if next != NONE {
            self[next].links[list as usize].0 = previous;
        }
        if previous != NONE {
            self[previous].links[list as usize].1 = next;
        }
        (previous == NONE).then_some(next)
    }

    pub fn next(&self, list: List, id: Id) -> Id {
        self[id].links[list as usize].1
    }

    /// By pattern, the facts of a match or of what a waiting token waits with. A `without` has [`NONE`].
    pub fn row(&self, mut id: Id) -> super::facts::Ids {
        let mut row = super::facts::Ids::new();
        while id != NONE {
            if self[id].role != Role::Waiting {
                row.push(self[id].fact);
            }
            id = self[id].parent;
        }
        row.reverse();
        row
    }
}

impl Index<Id> for Tokens {
    type Output = Token;

    fn index(&self, id: Id) -> &Token {
        &self.all[id as usize]
    }
}

impl IndexMut<Id> for Tokens {
    fn index_mut(&mut self, id: Id) -> &mut Token {
        &mut self.all[id as usize]
    }
}
