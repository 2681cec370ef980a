//! Lays rules out as a network. Patterns with the same tests of their own share an alpha memory, and
//! rules that begin alike share the nodes that join them.

use foldhash::HashMap;

use super::facts::{Digest, digest_of};
use super::order::Order;
use super::rules::StandingRule;
use crate::expr::Expr;
use crate::rule::{Pattern, Source};
use crate::sieve::Sieve;

#[derive(Default)]
pub(super) struct Layout {
    pub nodes: Vec<Node>,
    /// The nodes of first patterns.
    pub roots: Vec<usize>,
    pub alphas: Vec<Alpha>,
    /// By rule.
    pub orders: Vec<Order>,
    /// By type of fact, the way to the alpha memories that a fact belongs in.
    pub sieves: HashMap<String, Sieve<usize>>,
}

pub(super) struct Alpha {
    /// What its facts are hashed by.
    pub keys: Vec<Expr>,
    /// A node comes after its ancestors.
    pub nodes: Vec<usize>,
}

/// Joins the matches of the patterns before it with the facts of one alpha memory.
pub(super) struct Node {
    pub join: Join,
    pub is_timed: bool,
    pub children: Vec<usize>,
    pub end: Option<End>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Join {
    pub alpha: usize,
    pub negated: bool,
    /// What must equal the memory's keys.
    pub keys: Vec<Expr>,
    /// The equalities are here too, since hashes can collide.
    pub tests: Vec<Expr>,
}

/// The rule whose last pattern a node is.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub rule: usize,
    pub digest: Digest,
    pub derives: bool,
}

#[derive(Default)]
struct Builder {
    layout: Layout,
    /// By type, tests and keys.
    alphas: HashMap<(String, Vec<Expr>, Vec<Expr>), usize>,
    nodes: HashMap<(Option<usize>, Join), usize>,
    entries: HashMap<String, Vec<(Vec<Expr>, usize)>>,
}

impl Layout {
    pub fn of(rules: &[StandingRule]) -> Self {
        let mut builder = Builder::default();
        for (index, rule) in rules.iter().enumerate() {
            let end = End {
                rule: index,
                digest: digest_of(rule.name.as_bytes()),
                derives: !rule.derivations.is_empty(),
            };
            let (order, patterns) = Order::of(&rule.patterns);
            builder.layout.orders.push(order);
            let mut parent = None;
            for (variable, pattern) in patterns.iter().enumerate() {
                let join = builder.join(pattern, variable);
                let end = (variable + 1 == rule.patterns.len()).then_some(end);
                parent = Some(builder.node(parent, join, end));
            }
        }
        let sieves = builder
            .entries
            .into_iter()
            .map(|(kind, entries)| (kind, Sieve::new(entries)));
        Self {
            sieves: sieves.collect(),
            ..builder.layout
        }
    }
}

impl Builder {
    fn join(&mut self, pattern: &Pattern, variable: usize) -> Join {
        let Source::Shared(shape) = &pattern.source else {
            unreachable!("a standing rule matches only shared facts")
        };
        let (own, tests): (Vec<_>, Vec<_>) = pattern
            .tests
            .iter()
            .cloned()
            .partition(|test| test.reads_only(variable));
        let sides = tests.iter().filter_map(|test| test.as_join(variable));
        let (own_keys, keys) = sides
            .map(|(own, other)| (alone(own.clone()), other.clone()))
            .unzip();
        Join {
            alpha: self.alpha(&shape.name, own.into_iter().map(alone).collect(), own_keys),
            negated: pattern.negated,
            keys,
            tests,
        }
    }

    fn alpha(&mut self, kind: &str, tests: Vec<Expr>, keys: Vec<Expr>) -> usize {
        *self
            .alphas
            .entry((kind.into(), tests, keys))
            .or_insert_with_key(|(kind, tests, keys)| {
                let alpha = self.layout.alphas.len();
                self.layout.alphas.push(Alpha {
                    keys: keys.clone(),
                    nodes: Vec::new(),
                });
                self.entries
                    .entry(kind.clone())
                    .or_default()
                    .push((tests.clone(), alpha));
                alpha
            })
    }

    /// A complete match is its own entry on the agenda, so two rules cannot end at one node.
    fn node(&mut self, parent: Option<usize>, join: Join, end: Option<End>) -> usize {
        let Layout {
            nodes,
            roots,
            alphas,
            ..
        } = &mut self.layout;
        if let Some(&shared) = self.nodes.get(&(parent, join.clone()))
            && (end.is_none() || nodes[shared].end.is_none())
        {
            nodes[shared].end = nodes[shared].end.or(end);
            return shared;
        }
        let node = nodes.len();
        parent
            .map_or(roots, |parent| &mut nodes[parent].children)
            .push(node);
        alphas[join.alpha].nodes.push(node);
        self.nodes.entry((parent, join.clone())).or_insert(node);
        let is_timed = join.tests.iter().any(Expr::reads_now);
        nodes.push(Node {
            join,
            is_timed,
            children: Vec::new(),
            end,
        });
        node
    }
}

/// An expression on one fact, whichever pattern it came from.
fn alone(mut expr: Expr) -> Expr {
    expr.for_each_read(&mut |read| read.variable = 0);
    expr
}
