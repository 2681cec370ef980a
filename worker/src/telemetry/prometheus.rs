//! Installs the Prometheus recorder, and renders what it holds.

use std::fmt::Write;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle, PrometheusRecorder};

use super::histograms::Histograms;

static HISTOGRAMS: Histograms = Histograms::new();
static HANDLE: OnceLock<PrometheusHandle> = OnceLock::new();
/// Kept apart from the recorder, which cannot forget a partition that has moved to another worker.
static LAG: Mutex<Vec<(String, i32, i64)>> = Mutex::new(Vec::new());

/// The exporter's counters and gauges, and our histograms.
struct Metrics(PrometheusRecorder);

impl Recorder for Metrics {
    fn describe_counter(&self, name: KeyName, unit: Option<Unit>, about: SharedString) {
        self.0.describe_counter(name, unit, about);
    }

    fn describe_gauge(&self, name: KeyName, unit: Option<Unit>, about: SharedString) {
        self.0.describe_gauge(name, unit, about);
    }

    fn describe_histogram(&self, name: KeyName, _: Option<Unit>, about: SharedString) {
        HISTOGRAMS.describe(&name, &about);
    }

    fn register_counter(&self, key: &Key, metadata: &Metadata<'_>) -> Counter {
        self.0.register_counter(key, metadata)
    }

    fn register_gauge(&self, key: &Key, metadata: &Metadata<'_>) -> Gauge {
        self.0.register_gauge(key, metadata)
    }

    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        HISTOGRAMS.register(key)
    }
}

pub fn install_metrics() -> Result<()> {
    let recorder = PrometheusBuilder::new().build_recorder();
    HANDLE.get_or_init(|| recorder.handle());
    Ok(metrics::set_global_recorder(Metrics(recorder))?)
}

/// Replaces the lag of every topic and partition.
pub fn set_lag(lag: Vec<(String, i32, i64)>) {
    *LAG.lock().unwrap() = lag;
}

pub fn render_metrics() -> String {
    let mut text = HANDLE
        .get()
        .map(PrometheusHandle::render)
        .unwrap_or_default();
    HISTOGRAMS.render(&mut text);
    text.push_str("# HELP waybill_consumer_lag Offsets between the committed position and the end of each partition that this worker owns.\n");
    text.push_str("# TYPE waybill_consumer_lag gauge\n");
    // Kafka allows no character in a topic's name that would need escaping.
    for (topic, partition, lag) in LAG.lock().unwrap().iter() {
        let _ = writeln!(
            text,
            "waybill_consumer_lag{{topic=\"{topic}\",partition=\"{partition}\"}} {lag}"
        );
    }
    text + &super::process::render()
}
