//! Random standing rules, in a form that a rule file, a naive matcher and CLIPS can each be made from.
//!
//! Facts of types `a` and `b` are stated. `d` is derived from those, and `e` from all three.

use std::collections::BTreeSet;

use fastrand::Rng;
use waybill_rules::{Fields, SharedFact, Value};

pub const FIELDS: [&str; 2] = ["x", "y"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub kind: char,
    /// Only stated facts have an id and a time, in seconds.
    pub id: Option<i64>,
    pub time: Option<i64>,
    pub values: [Option<i64>; 2],
}

#[derive(Debug, Clone, Copy)]
pub enum Operand {
    Number(i64),
    /// A pattern, and one of its fields.
    Field(usize, usize),
    /// Of the pattern's own fact, in seconds.
    Age,
}

#[derive(Debug, Clone)]
pub struct Pattern {
    pub kind: char,
    pub negated: bool,
    pub tests: Vec<(Operand, &'static str, Operand)>,
}

#[derive(Debug, Clone)]
pub struct Rule {
    pub name: String,
    pub priority: i32,
    pub patterns: Vec<Pattern>,
    /// With none, it posts.
    pub derives: Option<(char, [Operand; 2])>,
}

/// What a run may use. CLIPS has no clock, no missing values and no way out of a ring of support.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Full,
    Clips,
}

impl Fact {
    pub fn random(random: &mut Rng, dialect: Dialect, now: i64) -> Self {
        Self {
            kind: random.char('a'..='b'),
            id: Some(random.i64(0..4)),
            time: Some(now - random.i64(0..3)),
            values: [(); 2].map(|()| {
                Some(random.i64(0..3)).filter(|_| dialect == Dialect::Clips || random.u8(..8) > 0)
            }),
        }
    }

    pub fn fields(&self) -> Fields {
        let numbers = FIELDS.into_iter().zip(self.values).chain([("id", self.id)]);
        let numbers = numbers.filter_map(|(name, value)| Some((name, Value::from(value?))));
        numbers
            .chain(self.time.map(|time| ("t", Value::Time(time * 1_000))))
            .collect()
    }

    pub fn of(fact: &SharedFact) -> Self {
        let number = |name| Value::from(fact.fields.get(name)).as_int();
        let time = fact
            .fields
            .get("t")
            .as_text()
            .map(|time| time.parse::<jiff::Timestamp>().unwrap().as_second());
        Self {
            kind: fact.kind.parse().unwrap(),
            id: number("id"),
            time,
            values: FIELDS.map(number),
        }
    }
}

pub fn random_rules(random: &mut Rng, dialect: Dialect) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    for n in 0..random.usize(2..8) {
        let (derives, priority, matched, absent) = match (random.u8(..4), dialect) {
            (0, Dialect::Full) => (Some('d'), 20, "abdd", "ab"),
            (1, Dialect::Full) => (Some('e'), 10, "abde", "abd"),
            (_, Dialect::Full) => (None, random.i32(..).rem_euclid(40), "aabbde", "abde"),
            (0, Dialect::Clips) => (Some('d'), 20, "ab", "ab"),
            (1, Dialect::Clips) => (Some('e'), 10, "abd", "abd"),
            (_, Dialect::Clips) => (None, random.i32(0..3), "ab", "ab"),
        };
        // Rules often begin alike, which is what makes them share nodes.
        let allowed = |pattern: &&Pattern| {
            [matched, absent][usize::from(pattern.negated)].contains(pattern.kind)
        };
        let earlier = rules.last().into_iter().flat_map(|rule| &rule.patterns);
        let mut patterns: Vec<_> = earlier
            .take_while(allowed)
            .take(random.usize(..4))
            .cloned()
            .collect();
        while patterns.iter().all(|pattern| pattern.negated)
            || (patterns.len() < 4 && random.bool())
        {
            let negated = patterns.len() < 3 && random.u8(..3) == 0;
            let kinds = [matched, absent][usize::from(negated)];
            let kind = kinds.chars().nth(random.usize(..kinds.len())).unwrap();
            let tests = (0..random.usize(..3))
                .map(|_| random_test(random, &patterns, kind, dialect))
                .collect();
            patterns.push(Pattern {
                kind,
                negated,
                tests,
            });
        }
        let derives =
            derives.map(|kind| (kind, [(); 2].map(|()| random_operand(random, &patterns))));
        rules.push(Rule {
            name: format!("r{n}"),
            priority,
            patterns,
            derives,
        });
    }
    rules
}

fn random_test(
    random: &mut Rng,
    earlier: &[Pattern],
    kind: char,
    dialect: Dialect,
) -> (Operand, &'static str, Operand) {
    let own = match dialect == Dialect::Full && kind < 'd' && random.u8(..4) == 0 {
        true => Operand::Age,
        false => Operand::Field(earlier.len(), random.usize(..2)),
    };
    (
        own,
        ["==", "==", "==", "!=", "<", ">="][random.usize(..6)],
        random_operand(random, earlier),
    )
}

fn random_operand(random: &mut Rng, patterns: &[Pattern]) -> Operand {
    let matched: Vec<_> = (0..patterns.len())
        .filter(|&at| !patterns[at].negated)
        .collect();
    match random.choice(matched).filter(|_| random.u8(..4) > 0) {
        Some(pattern) => Operand::Field(pattern, random.usize(..2)),
        None => Operand::Number(random.i64(0..3)),
    }
}

pub fn rule_file(rules: &[Rule]) -> String {
    let operand = |operand, own| match operand {
        Operand::Number(number) => number.to_string(),
        Operand::Field(pattern, field) => format!("p{pattern}.{}", FIELDS[field]),
        Operand::Age => format!("now - p{own}.t"),
    };
    let pattern = |(own, pattern): (usize, &Pattern)| {
        let tests = pattern.tests.iter().map(|&(left, sign, right)| {
            let unit = if matches!(left, Operand::Age) {
                " * 1s"
            } else {
                ""
            };
            format!(
                "{} {sign} {}{unit}",
                operand(left, own),
                operand(right, own)
            )
        });
        let tests = Some(tests.collect::<Vec<_>>().join(" && ")).filter(|tests| !tests.is_empty());
        let verb = if pattern.negated { "without" } else { "match" };
        format!(
            "{{ {verb}: {}, as: p{own}{} }}",
            pattern.kind,
            tests.map_or(String::new(), |tests| format!(", where: {tests}"))
        )
    };
    let rule = |rule: &Rule| {
        let when: Vec<_> = rule.patterns.iter().enumerate().map(pattern).collect();
        let action = rule
            .derives
            .map_or("post: { queue: q, body: 1 }".into(), |(kind, [x, y])| {
                format!(
                    "derive: {{ fact: {kind}, fields: {{ x: {}, y: {} }} }}",
                    operand(x, 0),
                    operand(y, 0)
                )
            });
        format!(
            "  - {{ name: {}, priority: {}, when: [{}], {action} }}\n",
            rule.name,
            rule.priority,
            when.join(", ")
        )
    };
    let types = "shared:
  a: &stated { key: id, fields: { id: int, x: int, y: int, t: time } }
  b: *stated
  d: &derived { fields: { x: int, y: int } }
  e: *derived";
    format!(
        "{types}\nrules:\n{}",
        rules.iter().map(rule).collect::<String>()
    )
}

impl Operand {
    pub fn value(self, row: &[Option<Fact>], now: i64) -> Option<i64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Field(pattern, field) => row[pattern]?.values[field],
            Self::Age => Some(now - (*row.last()?)?.time?),
        }
    }
}

impl Rule {
    /// Tries every combination of facts.
    pub fn matches(&self, facts: &BTreeSet<Fact>, now: i64) -> Vec<Vec<Option<Fact>>> {
        self.patterns
            .iter()
            .fold(vec![Vec::new()], |rows, pattern| {
                let extend = |row: Vec<Option<Fact>>| {
                    let of_kind = facts.iter().filter(|fact| fact.kind == pattern.kind);
                    let longer = of_kind.map(|fact| [&row[..], &[Some(*fact)]].concat());
                    let longer: Vec<_> = longer.filter(|row| pattern.passes(row, now)).collect();
                    match pattern.negated {
                        true => {
                            Vec::from_iter(longer.is_empty().then(|| [&row[..], &[None]].concat()))
                        }
                        false => longer,
                    }
                };
                rows.into_iter().flat_map(extend).collect()
            })
    }
}

impl Pattern {
    fn passes(&self, row: &[Option<Fact>], now: i64) -> bool {
        self.tests.iter().all(|(left, sign, right)| {
            left.value(row, now)
                .zip(right.value(row, now))
                .is_some_and(|(left, right)| match *sign {
                    "==" => left == right,
                    "!=" => left != right,
                    "<" => left < right,
                    _ => left >= right,
                })
        })
    }
}
