//! Standing rules, from files or from Rust. Either way, their actions are closures.

use std::sync::Arc;

use waybill_schemas::Text;
use waybill_shared_facts::{Fields, Shape};

use super::{ActionError, Effects, Match};
use crate::RulesError;
use crate::error::{Mistake, unknown};
use crate::expr::Expr;
use crate::file::Node;
use crate::rule::{Action, Condition, Draft, Pattern, Rule, Vocabulary};

type Derive = Arc<dyn Fn(&Match) -> Option<Fields> + Send + Sync>;
type Act = Arc<dyn Fn(&Match, &mut Effects) -> Result<(), ActionError> + Send + Sync>;

/// Types of shared fact, and rules over them.
///
/// ```
/// use waybill_rules::{Engine, Fields, NewRule, RuleFiles, RuleSet, StandingRules};
///
/// let types = "shared: { order: { key: [id], fields: { id: int, total: decimal } }, large: { fields: { id: int } } }";
/// let mut rules = StandingRules::over(RuleSet::shapes_in(&RuleFiles::from_text("types", types))?);
/// rules.add(
///     NewRule::named("spot_large_orders")
///         .when("order", "o", "o.total >= 1000")
///         .derive("large", |found| Some(Fields::from_iter([("id", found.get("o", "id"))]))),
/// )?;
///
/// let mut engine = Engine::new(&rules, 0);
/// let order = engine.assert("order", Fields::from_iter([("id", 7), ("total", 1200)]))?;
/// assert_eq!(engine.run(100)?, 1);
/// assert_eq!(engine.facts("large").len(), 1);
///
/// engine.retract(&order);
/// engine.run(100)?;
/// assert!(engine.facts("large").is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct StandingRules {
    pub(super) vocabulary: Arc<Vocabulary>,
    pub(super) rules: Vec<StandingRule>,
}

#[derive(Clone, Default)]
pub(super) struct StandingRule {
    pub name: Text,
    pub priority: i32,
    pub patterns: Vec<Pattern>,
    /// By pattern.
    pub names: Vec<Text>,
    /// Each with the type that it makes.
    pub derivations: Vec<(Text, Derive)>,
    pub actions: Vec<Act>,
}

/// A rule that is written in Rust. Its tests are expressions, as in a file.
pub struct NewRule {
    rule: StandingRule,
    /// Whether it is negated, then its type, name and test.
    conditions: Vec<(bool, [String; 3])>,
}

impl NewRule {
    /// The name is how a store knows what has fired, so a rule that is renamed fires afresh.
    pub fn named(name: &str) -> Self {
        let rule = StandingRule {
            name: name.into(),
            ..StandingRule::default()
        };
        Self {
            rule,
            conditions: Vec::new(),
        }
    }

    /// Higher fires first.
    pub fn priority(mut self, priority: i32) -> Self {
        self.rule.priority = priority;
        self
    }

    /// Matches a fact of type `kind` as `name`. The test may be empty.
    pub fn when(mut self, kind: &str, name: &str, test: &str) -> Self {
        self.conditions
            .push((false, [kind, name, test].map(Into::into)));
        self
    }

    pub fn without(mut self, kind: &str, name: &str, test: &str) -> Self {
        self.conditions
            .push((true, [kind, name, test].map(Into::into)));
        self
    }

    /// A fact that lasts as long as the match. `fields` must depend on the match alone, since it is
    /// called again after a restart.
    pub fn derive(
        mut self,
        kind: &str,
        fields: impl Fn(&Match) -> Option<Fields> + Send + Sync + 'static,
    ) -> Self {
        self.rule.derivations.push((kind.into(), Arc::new(fields)));
        self
    }

    /// Runs once for each match.
    pub fn then(
        mut self,
        action: impl Fn(&Match, &mut Effects) -> Result<(), ActionError> + Send + Sync + 'static,
    ) -> Self {
        self.rule.actions.push(Arc::new(action));
        self
    }
}

impl StandingRules {
    pub fn over(shapes: impl IntoIterator<Item = Shape>) -> Self {
        let shared = shapes
            .into_iter()
            .map(|shape| (shape.name.clone(), shape.into()))
            .collect();
        let vocabulary = Vocabulary {
            shared,
            ..Vocabulary::default()
        }
        .into();
        Self {
            vocabulary,
            rules: Vec::new(),
        }
    }

    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.vocabulary.shared.values().map(|shape| &**shape)
    }

    pub fn add(
        &mut self,
        NewRule {
            mut rule,
            conditions,
        }: NewRule,
    ) -> Result<(), RulesError> {
        let name = rule.name.clone();
        let vocabulary = &*self.vocabulary;
        if self.rules.iter().any(|other| other.name == name) {
            return Err(RulesError(format!("another rule is named `{name}`")));
        }
        let known = |kind: &str| match vocabulary.shared.contains_key(kind) {
            true => Ok(()),
            false => unknown(&(0..kind.len()), "type", kind, vocabulary.names())
                .map_err(|found| found.in_text(&name, kind)),
        };
        rule.derivations
            .iter()
            .try_for_each(|(kind, _)| known(kind))?;
        let mut draft = Draft::new(&name, rule.priority, vocabulary);
        for (negated, parts) in &conditions {
            known(&parts[0])?;
            let line = format!("{} as {} where {}", parts[0], parts[1], parts[2]);
            let starts = [
                0,
                parts[0].len() + " as ".len(),
                line.len() - parts[2].len(),
            ];
            let [kind, alias, test] = [0, 1, 2].map(|at| Node::of_text(&parts[at], starts[at]));
            let test = Some(&test).filter(|_| !parts[2].is_empty());
            let condition = Condition {
                subject: Some(&kind),
                negated: *negated,
                name: Some(&alias),
                key: None,
                test,
            };
            draft
                .add(&condition)
                .map_err(|found| found.in_text(&name, &line))?;
            rule.names.push(parts[1].as_str().into());
        }
        let in_name = |found: Mistake| found.in_text(&name, &name);
        rule.patterns = draft.finish(&(0..name.len())).map_err(in_name)?.patterns;
        self.rules.push(rule);
        Ok(())
    }

    pub(crate) fn add_checked(
        &mut self,
        Rule {
            name,
            priority,
            patterns,
            actions,
            ..
        }: Rule,
    ) {
        let mut new = NewRule::named(&name).priority(priority);
        let fields_of = |fields: &Expr, found: &Match| fields.evaluate(&found.row).to_fields();
        for action in actions {
            new = match action {
                Action::Derive(shape, fields) => {
                    new.derive(&shape.name, move |found| Some(fields_of(&fields, found)))
                }
                effect => new.then(move |found, effects| {
                    match &effect {
                        Action::Assert(shape, fields) => {
                            effects.assert(&shape.name, fields_of(fields, found))
                        }
                        Action::Retract(_, _, Some(matched)) => {
                            effects.retract(&found.row.facts.get(found.row.ids[*matched]).fact);
                        }
                        Action::Retract(shape, key, None) => {
                            effects.retract_by_key(&shape.name, fields_of(key, found))
                        }
                        Action::Post {
                            queue,
                            priority,
                            body,
                        } => {
                            let priority =
                                priority.evaluate(&found.row).as_int().unwrap_or_default();
                            effects.post(queue, priority, body.evaluate(&found.row).into_owned());
                        }
                        Action::Claim(_) | Action::Derive(..) => {
                            unreachable!("these are no effects")
                        }
                    }
                    Ok(())
                }),
            };
        }
        self.rules.push(StandingRule {
            patterns,
            ..new.rule
        });
    }
}
