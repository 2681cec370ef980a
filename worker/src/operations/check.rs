//! Finding what would stop a worker: in its settings, and then in a cluster and its schema registry. Nothing is written.

use std::sync::Arc;

use anyhow::Result;
use waybill_schemas::Date;
use waybill_schemas::avro::ENRICHED;

use crate::engine::{Codec, Engine, Settings};
use crate::kafka::{Cluster, Connection, Guarantee, TopicOptions, check_rights};

/// What a worker would make of its settings, rules and tables.
pub struct Checked {
    pub engine: Arc<Engine>,
    pub configuration: String,
    pub data: String,
    /// In the order in which they run, without the rules.
    pub contributors: Vec<String>,
    pub rules: Option<RuleCounts>,
    /// `None` without rate cards.
    pub card_warnings: Option<Vec<String>>,
    /// Why a worker would need the store that it is not given.
    pub missing_store: Option<String>,
}

pub struct RuleCounts {
    pub rule_set: String,
    pub on_board: usize,
    pub standing: usize,
}

pub fn check_settings(settings: Settings, connection: &Connection) -> Result<Checked> {
    connection.check_properties()?;
    let engine = Engine::for_checking(settings)?;
    engine.require_sender()?;
    let plan = engine.plan.load_full();
    let today = Date::of_millis(jiff::Timestamp::now().as_millisecond()).unwrap_or_default();
    let contributors = plan.wiring.contributors();
    Ok(Checked {
        configuration: plan.versions.configuration.to_string(),
        data: plan.versions.data.to_string(),
        contributors: contributors
            .filter(|contributor| contributor.family.is_none())
            .map(|contributor| contributor.name.to_string())
            .collect(),
        rules: plan.rules.as_ref().map(|rules| RuleCounts {
            rule_set: rules.files.id().to_string(),
            on_board: rules.set.board_rules().len(),
            standing: rules.set.standing_rules().len(),
        }),
        card_warnings: plan.contracts().map(|contracts| {
            let findings = contracts.findings(today);
            findings.iter().map(ToString::to_string).collect()
        }),
        missing_store: plan.require_store().err().map(|need| need.to_string()),
        engine,
    })
}

/// A worker as it would be run.
pub struct Deployment<'a> {
    pub engine: &'a Engine,
    pub codec: &'a Codec,
    pub connection: &'a Connection,
    pub topics: &'a TopicOptions,
    pub guarantee: Guarantee,
}

pub enum Passed {
    Topics,
    Rights,
    Schemas,
}

/// Tells `passed` of each check as it is passed. The first to fail is the error.
pub fn check_cluster(
    worker: &Deployment<'_>,
    mut passed: impl FnMut(Passed) -> Result<()>,
) -> Result<()> {
    let Deployment {
        engine,
        codec,
        connection,
        topics,
        guarantee,
    } = *worker;
    Cluster::reach(connection)?.prepare(topics, None)?;
    passed(Passed::Topics)?;
    check_rights(connection, topics, guarantee, engine.shared.is_some())?;
    passed(Passed::Rights)?;
    if let Some(registry) = &codec.output {
        let subject = registry.subject(&topics.output, connection.timeout);
        subject.check_writable(ENRICHED)?;
    }
    if let Some(registry) = &codec.input
        && codec.needs_framing
        && engine.takes_input_as_it_is()
    {
        let subject = registry.subject(&topics.input, connection.timeout);
        subject.check_readable()?;
    }
    if codec.needs_framing || codec.output.is_some() {
        passed(Passed::Schemas)?;
    }
    Ok(())
}
