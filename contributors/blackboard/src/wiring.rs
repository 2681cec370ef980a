//! Joins contributors through their facts at start-up, and refuses a wiring that cannot work.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::bits::Bits;
use crate::layout::{Layout, Member, WiredFact};
use crate::order::running_order;
use crate::screen::WiredScreen;
use crate::{Declaration, Fact, FactId, FactRef, FactSpec, Provider, Screen, Slot, Untyped};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum WiringError {
    #[error(
        "{reader} needs the fact `{fact}`, which nobody writes: switch on a contributor that does, or switch off {reader}"
    )]
    Unwritten { reader: String, fact: String },
    #[error("{contributor} names the fact `{fact}`, which does not exist; the facts are {}", known.join(", "))]
    Unknown {
        contributor: String,
        fact: String,
        known: Vec<String>,
    },
    #[error("these contributors can only wait for each other: {}; make one of their reads optional", .0.join(", "))]
    Deadlock(Vec<String>),
    #[error("two facts are named `{name}`: {one} and {other}; rename one")]
    FactNamedTwice {
        name: String,
        one: String,
        other: String,
    },
    #[error("two contributors are named `{0}`; rename one")]
    ContributorNamedTwice(String),
    #[error("a screen names {0}, which does not read its fact or is behind another screen")]
    Misscreened(String),
}

/// Contributors in running order, and the facts between them. Any number of boards share one.
pub struct Wiring {
    pub(crate) layout: Arc<Layout>,
    /// One for each member of the layout.
    pub(crate) contributors: Vec<Arc<dyn Untyped>>,
}

impl Wiring {
    pub fn builder() -> WiringBuilder {
        WiringBuilder::default()
    }

    pub fn slot<F: Fact>(&self) -> Option<Slot<F>> {
        self.facts()
            .find(|(_, spec)| spec.is::<F>())
            .map(|(id, _)| id.typed())
    }

    #[inline]
    pub fn fact(&self, id: FactId) -> &FactSpec {
        self.layout.fact(id)
    }

    /// In order of name.
    pub fn facts(&self) -> impl Iterator<Item = (FactId, &FactSpec)> {
        (0..)
            .map(FactId)
            .zip(self.layout.facts.iter().map(|fact| &fact.spec))
    }

    /// In running order, which is what a contributor's index counts.
    pub fn contributors(&self) -> impl ExactSizeIterator<Item = &Declaration> {
        self.layout.members.iter().map(|member| &member.declaration)
    }

    pub fn provider(&self, contributor: usize) -> Option<Arc<dyn Provider>> {
        self.contributors[contributor].provider()
    }
}

#[derive(Default, Clone)]
pub struct WiringBuilder {
    contributors: Vec<Arc<dyn Untyped>>,
    given: Vec<FactSpec>,
    known: Vec<FactSpec>,
    screens: Vec<Arc<dyn Screen>>,
}

impl WiringBuilder {
    /// Declares a fact that boards get from outside.
    pub fn given<F: Fact>(mut self) -> Self {
        self.given.push(FactSpec::of::<F>());
        self
    }

    /// Gives a fact a slot even if nobody reads or writes it.
    pub fn known<F: Fact>(mut self) -> Self {
        self.known.push(FactSpec::of::<F>());
        self
    }

    pub fn with(self, contributor: impl Untyped + 'static) -> Self {
        self.with_all([Arc::new(contributor) as Arc<dyn Untyped>])
    }

    pub fn with_all(mut self, contributors: impl IntoIterator<Item = Arc<dyn Untyped>>) -> Self {
        self.contributors.extend(contributors);
        self
    }

    pub fn screened(mut self, screen: impl Screen + 'static) -> Self {
        self.screens.push(Arc::new(screen));
        self
    }

    /// The facts declared so far, in order of name, each with whether it is given.
    pub fn facts(&self) -> Result<Vec<(FactSpec, bool)>, WiringError> {
        let declared: Vec<_> = self.contributors.iter().map(|one| one.declare()).collect();
        let specs = self.gather_facts(declared.iter())?.into_iter();
        Ok(specs
            .map(|spec| (spec.clone(), self.is_given(&spec)))
            .collect())
    }

    fn is_given(&self, spec: &FactSpec) -> bool {
        self.given.iter().any(|given| given.name == spec.name)
    }

    pub fn build(self) -> Result<Arc<Wiring>, WiringError> {
        let mut declared: Vec<_> = self
            .contributors
            .iter()
            .map(|one| (one.declare(), one.clone()))
            .collect();
        declared.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        if let Some(twins) = declared
            .windows(2)
            .find(|pair| pair[0].0.name == pair[1].0.name)
        {
            return Err(WiringError::ContributorNamedTwice(twins[0].0.name.clone()));
        }
        declared.sort_by_key(|(declaration, _)| Reverse(declaration.priority));
        let specs = self.gather_facts(declared.iter().map(|(declaration, _)| declaration))?;
        let (declarations, by_rank): (Vec<_>, Vec<_>) = declared.into_iter().unzip();
        let members = declarations
            .into_iter()
            .enumerate()
            .map(|(rank, declaration)| {
                let find = |fact| find_fact(&specs, &declaration, fact);
                let reads = declaration
                    .reads
                    .iter()
                    .map(|read| find(&read.fact))
                    .collect::<Result<_, _>>()?;
                let writes = declaration
                    .writes
                    .iter()
                    .map(find)
                    .collect::<Result<_, _>>()?;
                Ok(Member {
                    declaration,
                    rank,
                    reads,
                    writes,
                    cycle: 0..0,
                })
            });
        let members = in_running_order(members.collect::<Result<_, _>>()?, specs.len());
        let given = specs.iter().map(|spec| self.is_given(spec)).collect();
        check_all_can_run(&members, &specs, given)?;
        let mut facts = wire_facts(&members, specs);
        let contributors = members
            .iter()
            .map(|member| by_rank[member.rank].clone())
            .collect();
        let layout = Arc::new(Layout {
            unscreened: wire_screens(&self.screens, &members, &mut facts)?,
            first_to_run: Bits::full(members.len()),
            facts,
            members,
        });
        Ok(Arc::new(Wiring {
            layout,
            contributors,
        }))
    }

    /// Every fact that is declared with a type, in order of name.
    fn gather_facts<'a>(
        &'a self,
        declarations: impl Iterator<Item = &'a Declaration>,
    ) -> Result<Vec<FactSpec>, WiringError> {
        let declared = declarations.flat_map(|declaration| {
            let facts = declaration
                .reads
                .iter()
                .map(|read| &read.fact)
                .chain(&declaration.writes);
            facts.filter_map(|fact| Some((fact.spec()?, declaration.name.as_str())))
        });
        let mut specs = BTreeMap::new();
        for (spec, party) in self
            .given
            .iter()
            .chain(&self.known)
            .map(|spec| (spec, "the board"))
            .chain(declared)
        {
            let (first, first_party) = *specs.entry(&spec.name).or_insert((spec, party));
            if first.type_id != spec.type_id {
                let one = format!("{} of {first_party}", first.type_name);
                let other = format!("{} of {party}", spec.type_name);
                return Err(WiringError::FactNamedTwice {
                    name: spec.name.to_string(),
                    one,
                    other,
                });
            }
        }
        Ok(specs.into_values().map(|(spec, _)| spec.clone()).collect())
    }
}

impl FactRef {
    pub fn name(&self) -> &str {
        match self {
            Self::Spec(spec) => &spec.name,
            Self::Named(name) => name,
        }
    }

    pub fn spec(&self) -> Option<&FactSpec> {
        match self {
            Self::Spec(spec) => Some(spec),
            Self::Named(_) => None,
        }
    }
}

fn find_fact(
    specs: &[FactSpec],
    user: &Declaration,
    fact: &FactRef,
) -> Result<FactId, WiringError> {
    specs
        .binary_search_by(|spec| (*spec.name).cmp(fact.name()))
        .map(|at| FactId(at as u32))
        .map_err(|_| {
            let known = specs.iter().map(|spec| spec.name.to_string()).collect();
            WiringError::Unknown {
                contributor: user.name.clone(),
                fact: fact.name().into(),
                known,
            }
        })
}

fn in_running_order(by_rank: Vec<Member>, facts: usize) -> Vec<Member> {
    let count = by_rank.len();
    let mut edges = vec![Vec::new(); count + facts];
    for member in &by_rank {
        edges[member.rank].extend(member.writes.iter().map(|fact| count + fact.index()));
        member
            .reads
            .iter()
            .for_each(|fact| edges[count + fact.index()].push(member.rank));
    }
    let mut by_rank: Vec<_> = by_rank.into_iter().map(Some).collect();
    let mut members = Vec::new();
    for group in running_order(&edges, count) {
        let cycle = members.len()..members.len() + group.len();
        members.extend(
            group
                .iter()
                .filter_map(|&rank| by_rank[rank].take())
                .map(|member| Member {
                    cycle: cycle.clone(),
                    ..member
                }),
        );
    }
    members
}

/// Follows required reads outward from the given facts, and names whoever is never reached.
fn check_all_can_run(
    members: &[Member],
    specs: &[FactSpec],
    mut reachable: Vec<bool>,
) -> Result<(), WiringError> {
    let unmet = |member: &Member, reachable: &[bool]| -> Vec<FactId> {
        let reads = member.reads.iter().zip(&member.declaration.reads);
        reads
            .filter(|(fact, read)| read.required && !reachable[fact.index()])
            .map(|(fact, _)| *fact)
            .collect()
    };
    let mut waiting: Vec<_> = members.iter().collect();
    let mut before = usize::MAX;
    while std::mem::replace(&mut before, waiting.len()) != waiting.len() {
        waiting.retain(|member| {
            let can_run = unmet(member, &reachable).is_empty();
            member
                .writes
                .iter()
                .for_each(|fact| reachable[fact.index()] |= can_run);
            !can_run
        });
    }
    for reader in &waiting {
        let is_written = |fact: &FactId| {
            members
                .iter()
                .any(|other| other.rank != reader.rank && other.writes.contains(fact))
        };
        if let Some(fact) = unmet(reader, &reachable)
            .into_iter()
            .find(|fact| !is_written(fact))
        {
            return Err(WiringError::Unwritten {
                reader: reader.declaration.name.clone(),
                fact: specs[fact.index()].name.to_string(),
            });
        }
    }
    let in_cycles = waiting.iter().filter(|member| member.cycle.len() > 1);
    if waiting.is_empty() {
        Ok(())
    } else {
        Err(WiringError::Deadlock(
            in_cycles
                .map(|member| member.declaration.name.clone())
                .collect(),
        ))
    }
}

fn wire_facts(members: &[Member], specs: Vec<FactSpec>) -> Vec<WiredFact> {
    let unwired = |spec| WiredFact {
        spec,
        readers: Bits::new(members.len()),
        reading_writers: Bits::new(members.len()),
        reading_writer_count: 0,
        screens: Vec::new(),
        cycles: Vec::new(),
    };
    let mut facts: Vec<_> = specs.into_iter().map(unwired).collect();
    for (index, member) in members.iter().enumerate() {
        for read in &member.reads {
            let fact = &mut facts[read.index()];
            if member.writes.contains(read) {
                fact.reading_writer_count += usize::from(!fact.reading_writers.contains(index));
                fact.reading_writers.insert(index)
            } else {
                fact.readers.insert(index)
            }
            if member.cycle.len() > 1 && !fact.cycles.contains(&member.cycle) {
                fact.cycles.push(member.cycle.clone());
            }
        }
    }
    facts
}

/// Puts each screen on its fact, and returns the contributors that are behind none.
fn wire_screens(
    screens: &[Arc<dyn Screen>],
    members: &[Member],
    facts: &mut [WiredFact],
) -> Result<Bits, WiringError> {
    let mut unscreened = Bits::full(members.len());
    let names = members
        .iter()
        .map(|member| member.declaration.name.as_str());
    let places: std::collections::HashMap<_, _> = names.zip(0..).collect();
    for screen in screens {
        let mut behind = Vec::new();
        let fact = facts
            .iter()
            .position(|fact| fact.spec.name == screen.fact());
        for name in screen.contributors() {
            let reads_it = |&at: &usize| {
                members[at]
                    .reads
                    .iter()
                    .any(|read| Some(read.index()) == fact)
            };
            let member = places.get(name.as_str()).copied().filter(reads_it);
            let member = member.filter(|&member| unscreened.remove(member));
            behind.push(member.ok_or_else(|| WiringError::Misscreened(name.clone()))?);
        }
        if let Some(fact) = fact {
            let screen = screen.clone();
            let members = behind;
            facts[fact].screens.push(WiredScreen { screen, members });
        }
    }
    Ok(unscreened)
}
