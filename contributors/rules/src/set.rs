//! A checked rule set, and how its rules go to the board and to the standing engine.

use std::sync::Arc;

use waybill_blackboard::WiringBuilder;
use waybill_schemas::Text;
use waybill_shared_facts::{Needs, Shape};

use crate::error::{Checked, mistake};
use crate::file::{Node, RuleFile, documents};
use crate::rule::{Action, Rule, Source, Vocabulary};
use crate::{RuleFiles, RulesError, StandingRules, board, limits};

const MOST_ERRORS: usize = 10;

pub struct RuleSet {
    vocabulary: Vocabulary,
    on_board: Vec<Rule>,
    standing: Vec<Rule>,
}

impl RuleSet {
    /// Checks rules against their own declarations and the facts of `board`.
    pub fn check(files: &RuleFiles, board: &WiringBuilder) -> Result<Self, RulesError> {
        let mut vocabulary = Vocabulary::of(
            board
                .facts()
                .map_err(|error| RulesError(error.to_string()))?,
        );
        let nodes = declare(files, &mut vocabulary)?;
        let mut names = foldhash::HashSet::<Text>::default();
        let mut rules = Vec::new();
        let mut errors = Vec::new();
        for (file, node) in &nodes {
            let rule = Rule::read(node, &vocabulary).and_then(|rule| {
                match names.insert(rule.name.clone()) {
                    true => Ok(rule),
                    false => mistake(&node.span, format!("another rule is named `{}`", rule.name)),
                }
            });
            match rule {
                Ok(rule) => rules.push(rule),
                Err(found) if errors.len() < MOST_ERRORS => errors.push(file.show(&found).0),
                Err(_) => break,
            }
        }
        if !errors.is_empty() {
            return Err(RulesError(errors.join("\n")));
        }
        let (on_board, standing) = rules.into_iter().partition(Rule::is_on_board);
        Ok(Self {
            vocabulary,
            on_board,
            standing,
        })
    }

    /// Only the types of shared fact that the files declare, which needs no board.
    pub fn shapes_in(files: &RuleFiles) -> Result<Vec<Shape>, RulesError> {
        let mut vocabulary = Vocabulary::default();
        declare(files, &mut vocabulary)?;
        Ok(vocabulary
            .shared
            .into_values()
            .map(Arc::unwrap_or_clone)
            .collect())
    }

    /// The names of the rules in the files, which needs no board either.
    pub fn names_in(files: &RuleFiles) -> Result<Vec<String>, RulesError> {
        let rules = declare(files, &mut Vocabulary::default())?;
        let entries = rules
            .iter()
            .flat_map(|(_, rule)| rule.entries().unwrap_or_default());
        let names = entries.filter(|(key, _)| key.text().is_ok_and(|key| key == "name"));
        Ok(names
            .filter_map(|(_, name)| Some(name.text().ok()?.into()))
            .collect())
    }

    /// Leaves out the rules that have these names.
    pub fn disable(&mut self, names: &[String]) {
        for rules in [&mut self.on_board, &mut self.standing] {
            rules.retain(|rule| names.iter().all(|name| name.trim() != rule.name));
        }
    }

    pub fn board_rules(&self) -> impl ExactSizeIterator<Item = &str> {
        self.on_board.iter().map(|rule| rule.name.as_str())
    }

    pub fn standing_rules(&self) -> impl ExactSizeIterator<Item = &str> {
        self.standing.iter().map(|rule| rule.name.as_str())
    }

    /// The first rule on the board that reads shared facts.
    pub fn first_to_read_store(&self) -> Option<&str> {
        let reads = |rule: &&Rule| {
            rule.patterns
                .iter()
                .any(|pattern| matches!(pattern.source, Source::Shared(_)))
        };
        Some(&self.on_board.iter().find(reads)?.name)
    }

    /// The rules on the board that have no equality to look shared facts up by, and so try them all.
    pub fn scanning_rules(&self) -> impl Iterator<Item = &str> {
        let scanning = self.on_board.iter().filter(|rule| board::scans(rule));
        scanning.map(|rule| rule.name.as_str())
    }

    /// The first rule on the board that asserts, retracts or posts.
    pub fn first_with_effects(&self) -> Option<&str> {
        let acts = |rule: &&Rule| {
            rule.actions
                .iter()
                .any(|action| !matches!(action, Action::Claim(_)))
        };
        Some(&self.on_board.iter().find(acts)?.name)
    }

    /// Makes each rule on the board a contributor, and notes in `needs` what they will probe.
    pub fn wire(
        &self,
        board: WiringBuilder,
        needs: &mut Needs,
    ) -> Result<WiringBuilder, RulesError> {
        let shapes = self.vocabulary.shared.iter();
        needs
            .shapes
            .extend(shapes.map(|(name, shape)| (name.clone(), Shape::clone(shape))));
        board::wire(&self.on_board, &self.vocabulary, board, needs)
    }

    /// The rules that read only shared facts. More can be added to them in Rust.
    pub fn standing(&self) -> StandingRules {
        let shapes = self.vocabulary.shared.values();
        let mut standing = StandingRules::over(shapes.map(|shape| Shape::clone(shape)));
        self.standing
            .iter()
            .for_each(|rule| standing.add_checked(rule.clone()));
        standing
    }
}

/// Takes in every file's declarations, so that their order does not matter, and returns the rules.
fn declare<'a>(
    files: &'a RuleFiles,
    vocabulary: &mut Vocabulary,
) -> Result<Vec<(&'a RuleFile, Node)>, RulesError> {
    let mut all = Vec::new();
    for file in &files.0 {
        let room = limits::RULES - all.len();
        let rules = declare_file(file, vocabulary, room).map_err(|found| file.show(&found))?;
        all.extend(rules.into_iter().map(|rule| (file, rule)));
    }
    Ok(all)
}

fn declare_file(file: &RuleFile, vocabulary: &mut Vocabulary, room: usize) -> Checked<Vec<Node>> {
    let documents = documents(&file.text)?;
    let mut all = Vec::new();
    // A file that is empty by mishap would otherwise switch off its rules without a word.
    if documents.is_empty() {
        return mistake(
            &(0..0),
            "this file is empty; for no rules, write `rules: []`",
        );
    }
    for document in &documents {
        let [shared, facts, rules] = document.keys(["shared", "facts", "rules"])?;
        for (name, declaration) in shared.map_or(Ok(&[][..]), Node::entries)? {
            vocabulary.declare_shared(name, declaration)?;
        }
        for (name, kind) in facts.map_or(Ok(&[][..]), Node::entries)? {
            vocabulary.declare_fact(name, kind)?;
        }
        all.extend_from_slice(rules.map_or(&[], Node::members));
    }
    match all.get(room) {
        Some(rule) => mistake(
            &rule.span,
            format!("a rule set may have {} rules", limits::RULES),
        ),
        None => Ok(all),
    }
}
