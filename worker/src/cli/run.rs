//! `waybill run`: the worker.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use tokio::signal::unix::{SignalKind, signal};
use waybill_schemas::avro::ENRICHED;

use crate::engine::{Engine, Settings, runtime};
use crate::kafka::{
    Cluster, Connection, ConnectionOptions, Guarantee, Shutdown, TopicOptions, Worker,
    WorkerOptions, refuse_repeats,
};
use crate::recorder::Recording;
use crate::settings::{ConfigFile, EngineOptions, FormatOptions};
use crate::telemetry::{self, NotReady};

/// Under the 30 seconds that Kubernetes gives.
const GRACE: Duration = Duration::from_secs(20);

/// Run the worker: read consignments from Kafka, and publish events and dead letters
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill run --brokers localhost:9092 --create-topics
  waybill run --config waybill.toml --instance worker-0 --listen 0.0.0.0:9464
  waybill run -X security.protocol=SASL_SSL -X sasl.mechanism=SCRAM-SHA-512 \\
      -X sasl.username=waybill -X 'sasl.password=${file:/run/secrets/kafka}'")]
pub struct Run {
    #[command(flatten)]
    connection: ConnectionOptions,

    #[command(flatten)]
    topics: TopicOptions,

    /// Create the topics that are missing
    #[arg(long, env = "WAYBILL_CREATE_TOPICS", value_parser = clap::builder::BoolishValueParser::new())]
    create_topics: bool,

    /// Partitions of an input topic that is created. The output gets as many as the input has
    #[arg(long, env = "WAYBILL_PARTITIONS", value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(i32).range(1..))]
    partitions: i32,

    #[command(flatten)]
    pub(super) worker: WorkerOptions,

    /// Where to serve /metrics, /healthz and /readyz, as HOST:PORT [default: nowhere]
    #[arg(long, env = "WAYBILL_LISTEN", value_name = "ADDR")]
    listen: Option<String>,

    /// How long a thread may go without progress before /healthz fails
    #[arg(long, env = "WAYBILL_STUCK_AFTER", value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    stuck_after: Duration,

    #[command(flatten)]
    format: FormatOptions,

    #[command(flatten)]
    engine: EngineOptions,
}

impl Run {
    pub fn execute(self, file: &ConfigFile) -> Result<()> {
        let starting = NotReady::new("starting");
        let signals = Signals::catch()?;
        let connection = Connection::new(&self.connection, file)?;
        telemetry::install_metrics()?;
        let codec = self.format.codec(&self.topics.input, &self.topics.output)?;
        let registry = codec.output.clone();
        let engine = Engine::new(Settings {
            codec,
            board_metrics: true,
            ..self.engine.settings(file)?
        })?;
        engine.require_sender()?;
        if let Some(shared) = &engine.shared {
            shared.serve_worker(&engine.plan.load().needs)?;
        }
        crate::engine::reload::keep_up_to_date(&engine)?;
        if let Some(address) = &self.listen {
            telemetry::serve(address, self.stuck_after)?;
        }
        let mut cluster = Cluster::reach(&connection)?;
        let limits =
            cluster.prepare(&self.topics, self.create_topics.then_some(self.partitions))?;
        // Without transactions, a crash before the first commit also leaves events and no offsets.
        if self.worker.guarantee == Guarantee::ExactlyOnce {
            refuse_repeats(&cluster, &self.topics, registry.as_ref())?;
        }
        drop(cluster);
        if let Some(registry) = &registry {
            registry
                .subject(&self.topics.output, connection.timeout)
                .enrol(ENRICHED)?;
        }
        let codec = &engine.settings.codec;
        if let Some(registry) = codec
            .input
            .as_ref()
            .filter(|_| codec.needs_framing && engine.takes_input_as_it_is())
        {
            // Records of older versions may well be readable, so this is no reason to stop.
            if let Err(doubt) = registry
                .subject(&self.topics.input, Duration::ZERO)
                .check_readable()
            {
                tracing::warn!("{doubt:#}");
            }
        }
        let worker = Worker {
            connection,
            topics: self.topics,
            options: self.worker,
            shutdown: signals.shutdown,
            headroom: engine.shared.as_ref().map(|_| Arc::default()),
        };
        let recording = Recording::start(&engine, &worker, registry)?;
        signals.has_work.store(true, SeqCst);
        worker.run(&engine, limits, starting)?;
        drop(recording);
        tracing::info!("stopped");
        Ok(())
    }
}

/// Turns SIGTERM and SIGINT into a drain, with a deadline.
pub(super) struct Signals {
    pub shutdown: Shutdown,
    /// Until this is set there is nothing to drain.
    pub has_work: Arc<AtomicBool>,
}

impl Signals {
    pub fn catch() -> Result<Self> {
        let _context = runtime::get().enter();
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let shutdown = Shutdown::default();
        let has_work = Arc::new(AtomicBool::new(false));
        let this = Self {
            shutdown: shutdown.clone(),
            has_work: has_work.clone(),
        };
        runtime::get().spawn(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            shutdown.request();
            if has_work.load(SeqCst) {
                tracing::info!("draining");
                drop(tokio::time::timeout(GRACE, interrupt.recv()).await);
                tracing::warn!("stopping with work uncommitted; the next owner will redo it");
            }
            super::ending::abandon();
        });
        Ok(this)
    }
}
