//! Keeps every partial match up to date as facts come and go, and as time passes.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;
use waybill_shared_facts::SharedFact;

use super::agenda::Agenda;
use super::clock::Alarms;
use super::facts::{Digest, Facts, Ids};
use super::layout::Layout;
use super::tokens::{Id, List, NONE, Role, Tokens};

pub(super) struct Network {
    pub layout: Layout,
    pub facts: Facts,
    pub matches: Matches,
}

pub(super) struct Matches {
    pub tokens: Tokens,
    pub agenda: Agenda,
    /// By node and hash, the first token that waits there.
    waiting: Vec<HashMap<u32, Id>>,
    /// By fact, the first of its tokens.
    of_fact: Vec<Id>,
    alarms: Alarms,
}

/// One change on its way through the network.
struct Flow<'a> {
    layout: &'a Layout,
    facts: &'a Facts,
    matches: &'a mut Matches,
}

impl Network {
    pub fn new(layout: Layout, agenda: Agenda, now: i64) -> Self {
        let matches = Matches {
            tokens: Tokens::default(),
            agenda,
            waiting: vec![HashMap::default(); layout.nodes.len()],
            of_fact: Vec::new(),
            alarms: Alarms::default(),
        };
        let facts = Facts::new(layout.alphas.len(), now);
        let mut network = Self {
            layout,
            facts,
            matches,
        };
        let mut flow = network.flow();
        for &root in &flow.layout.roots {
            flow.wait(root, NONE, &mut Ids::new());
        }
        network
    }

    fn flow(&mut self) -> Flow<'_> {
        Flow {
            layout: &self.layout,
            facts: &self.facts,
            matches: &mut self.matches,
        }
    }

    pub fn add(&mut self, fact: Arc<SharedFact>, digest: Digest) -> Id {
        let sieve = self.layout.sieves.get(fact.kind.as_str());
        let id = self.facts.add(fact, digest);
        if self.matches.of_fact.len() <= id as usize {
            self.matches.of_fact.push(NONE);
        }
        let mut alphas = SmallVec::<[usize; 8]>::new();
        sieve.inspect(|sieve| sieve.sift(&self.facts.row(&[id]), |&alpha| alphas.push(alpha)));
        // One memory at a time, and descendants first, so that a fact meets itself only once.
        for alpha in alphas {
            if let (hash, true) = self.facts.hash(&self.layout.alphas[alpha].keys, &[id]) {
                self.facts.enter(id, alpha, hash);
                let mut flow = self.flow();
                for &node in flow.layout.alphas[alpha].nodes.iter().rev() {
                    flow.arrive(node, hash, id, &HashMap::default());
                }
            }
        }
        id
    }

    pub fn remove(&mut self, fact: Id) {
        self.facts.leave_all(fact);
        while let token = self.matches.of_fact[fact as usize]
            && token != NONE
        {
            self.flow().part(token);
        }
        self.matches.alarms.cancel(fact);
        self.facts.remove(fact);
    }

    pub fn advance_to(&mut self, now: i64) {
        self.facts.now = now;
        while let Some(fact) = self.matches.alarms.take_due(now) {
            let mut flow = self.flow();
            for place in &flow.facts.get(fact).places {
                let nodes = flow.layout.alphas[place.alpha].nodes.iter();
                for &node in nodes.filter(|&&node| flow.layout.nodes[node].is_timed) {
                    let met = flow.met_by(fact, node);
                    flow.arrive(node, place.hash, fact, &met);
                }
            }
        }
    }
}

impl Flow<'_> {
    /// A match of the earlier patterns reaches a node, and meets the facts that are there.
    fn wait(&mut self, node: usize, parent: Id, row: &mut Ids) {
        let join = &self.layout.nodes[node].join;
        let (hash, _) = self.facts.hash(&join.keys, row);
        let token = self.matches.tokens.add(Role::Waiting, node, parent, hash);
        let head = self.matches.waiting[node].insert(hash, token);
        self.matches
            .tokens
            .link(List::Peers, token, head.unwrap_or(NONE));
        for &fact in self.facts.in_memory(join.alpha, hash) {
            if self.passes(node, row, fact) {
                self.meet(token, row, fact);
            }
        }
        self.pass_if_unblocked(token, row);
    }

    /// A fact reaches a node, and meets the tokens that wait there. `met` has the tokens of those
    /// that it met before the clock moved, by the one that waits.
    fn arrive(&mut self, node: usize, hash: u32, fact: Id, met: &HashMap<Id, Id>) {
        let mut waiting = self.matches.waiting[node]
            .get(&hash)
            .copied()
            .unwrap_or(NONE);
        while waiting != NONE {
            let mut row = self.matches.tokens.row(waiting);
            match (self.passes(node, &mut row, fact), met.get(&waiting)) {
                (true, None) => self.meet(waiting, &mut row, fact),
                (false, Some(&token)) => self.part(token),
                _ => {}
            }
            waiting = self.matches.tokens.next(List::Peers, waiting);
        }
    }

    fn met_by(&self, fact: Id, node: usize) -> HashMap<Id, Id> {
        let tokens = &self.matches.tokens;
        let first = self.matches.of_fact[fact as usize];
        let some = |token: Id| (token != NONE).then_some(token);
        std::iter::successors(some(first), |&token| some(tokens.next(List::Peers, token)))
            .filter(|&token| tokens[token].node as usize == node)
            .map(|token| (tokens[token].parent, token))
            .collect()
    }

    #[inline]
    fn passes(&mut self, node: usize, row: &mut Ids, fact: Id) -> bool {
        let node = &self.layout.nodes[node];
        row.push(fact);
        let both = self.facts.row(row);
        if node.is_timed {
            self.matches.alarms.watch(fact, &node.join.tests, both);
        }
        let passes = node.join.tests.iter().all(|test| test.holds(&both));
        row.pop();
        passes
    }

    fn meet(&mut self, waiting: Id, row: &mut Ids, fact: Id) {
        let token = &self.matches.tokens[waiting];
        let node = token.node as usize;
        let child = token.first_child;
        if !self.layout.nodes[node].join.negated {
            return self.pass(node, waiting, row, fact);
        }
        if child != NONE && self.matches.tokens[child].role != Role::Blocker {
            self.delete(child);
        }
        self.add_token(Role::Blocker, node, waiting, fact);
    }

    /// Undoes a meeting.
    fn part(&mut self, token: Id) {
        let waiting = self.matches.tokens[token].parent;
        let was_blocker = self.matches.tokens[token].role == Role::Blocker;
        self.delete(token);
        if was_blocker {
            self.pass_if_unblocked(waiting, &mut self.matches.tokens.row(waiting));
        }
    }

    fn pass_if_unblocked(&mut self, waiting: Id, row: &mut Ids) {
        let token = &self.matches.tokens[waiting];
        if token.first_child == NONE && self.layout.nodes[token.node as usize].join.negated {
            self.pass(token.node as usize, waiting, row, NONE);
        }
    }

    fn pass(&mut self, node: usize, waiting: Id, row: &mut Ids, fact: Id) {
        let token = self.add_token(Role::Passed, node, waiting, fact);
        let node = &self.layout.nodes[node];
        row.push(fact);
        if let Some(end) = &node.end {
            self.matches.tokens[token].role =
                self.matches.agenda.admit(token, end, self.facts.row(row));
        }
        for &child in &node.children {
            self.wait(child, token, row);
        }
        row.pop();
    }

    fn add_token(&mut self, role: Role, node: usize, parent: Id, fact: Id) -> Id {
        let token = self.matches.tokens.add(role, node, parent, fact);
        if let Some(head) = self.matches.of_fact.get_mut(fact as usize) {
            self.matches
                .tokens
                .link(List::Peers, token, std::mem::replace(head, token));
        }
        token
    }

    fn delete(&mut self, id: Id) {
        while let child = self.matches.tokens[id].first_child
            && child != NONE
        {
            self.delete(child);
        }
        let Matches {
            tokens,
            agenda,
            waiting,
            of_fact,
            ..
        } = self.matches;
        let token = tokens[id];
        let node = tokens[id].node as usize;
        if let (Role::Fired | Role::Revived, Some(end)) = (token.role, &self.layout.nodes[node].end)
        {
            agenda.lose(end, self.facts.row(&tokens.row(id)));
        }
        match (token.role, tokens.unlink(List::Peers, id)) {
            (Role::Waiting, Some(NONE)) => drop(waiting[node].remove(&token.fact)),
            (Role::Waiting, Some(head)) => drop(waiting[node].insert(token.fact, head)),
            (_, Some(head)) if token.fact != NONE => of_fact[token.fact as usize] = head,
            _ => {}
        }
        tokens.remove(id);
    }
}
