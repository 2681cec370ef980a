//! Histograms that count each value into its bucket at once. The exporter's own keep every sample,
//! with its time, until they are next scraped.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use metrics::{Histogram, HistogramFn, Key, KeyName, SharedString};
use metrics_exporter_prometheus::formatting::sanitize_label_value;

const PASSES: &[f64] = &[1., 2., 3., 4., 5., 6., 8., 10., 20., 50., 100.];
const PASS_SECONDS: &[f64] = &[
    1e-7, 5e-7, 1e-6, 2.5e-6, 5e-6, 1e-5, 2.5e-5, 5e-5, 1e-4, 1e-3, 1e-2, 0.1,
];
const SECONDS: &[f64] = &[
    0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 5., 10., 30., 60., 300., 1800.,
];

/// By name.
pub struct Histograms(Mutex<BTreeMap<String, Family>>);

#[derive(Default)]
struct Family {
    about: String,
    /// By their labels, as Prometheus reads them.
    series: BTreeMap<Vec<String>, Arc<Buckets>>,
}

struct Buckets {
    bounds: &'static [f64],
    /// For each bound, and last for what is above them all.
    counts: Vec<AtomicU64>,
    /// The bits of a float.
    sum: AtomicU64,
}

impl Histograms {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn describe(&self, name: &KeyName, about: &SharedString) {
        let mut families = self.0.lock().unwrap();
        families.entry(name.as_str().into()).or_default().about = about.to_string();
    }

    pub fn register(&self, key: &Key) -> Histogram {
        let labels = key.labels().map(|label| {
            format!(
                "{}=\"{}\"",
                label.key(),
                sanitize_label_value(label.value())
            )
        });
        let mut families = self.0.lock().unwrap();
        let family = families.entry(key.name().into()).or_default();
        let series = family.series.entry(labels.collect());
        let buckets = series.or_insert_with(|| Buckets::new(key.name()).into());
        Histogram::from_arc(buckets.clone())
    }

    pub fn render(&self, text: &mut String) {
        let families = self.0.lock().unwrap();
        for (name, Family { about, series }) in families.iter() {
            if !series.is_empty() {
                *text += &format!("# HELP {name} {about}\n# TYPE {name} histogram\n");
            }
            for (labels, buckets) in series {
                buckets.render(name, labels, text);
            }
        }
    }
}

impl Buckets {
    fn new(name: &str) -> Self {
        let bounds = match name {
            "waybill_passes" => PASSES,
            "waybill_pass_duration_seconds" | "waybill_contributor_seconds" => PASS_SECONDS,
            _ => SECONDS,
        };
        Self {
            bounds,
            counts: (0..=bounds.len()).map(|_| AtomicU64::new(0)).collect(),
            sum: AtomicU64::new(0f64.to_bits()),
        }
    }

    fn render(&self, name: &str, labels: &[String], text: &mut String) {
        let leading: String = labels.iter().flat_map(|label| [label, ","]).collect();
        let bounds = self.bounds.iter().map(f64::to_string);
        let mut total = 0;
        for (bound, count) in bounds.chain(["+Inf".into()]).zip(&self.counts) {
            total += count.load(Relaxed);
            *text += &format!("{name}_bucket{{{leading}le=\"{bound}\"}} {total}\n");
        }
        let labels = match labels {
            [] => String::new(),
            _ => format!("{{{}}}", labels.join(",")),
        };
        let sum = f64::from_bits(self.sum.load(Relaxed));
        *text += &format!("{name}_sum{labels} {sum}\n{name}_count{labels} {total}\n");
    }
}

impl HistogramFn for Buckets {
    fn record(&self, value: f64) {
        self.record_many(value, 1);
    }

    fn record_many(&self, value: f64, count: usize) {
        let bucket = self.bounds.partition_point(|bound| *bound < value);
        self.counts[bucket].fetch_add(count as u64, Relaxed);
        let add = |sum| (f64::from_bits(sum) + value * count as f64).to_bits();
        self.sum.update(Relaxed, Relaxed, add);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_counts_in_its_own_bucket_and_every_higher_one() {
        let histograms = Histograms::new();
        let key = Key::from_parts("waybill_passes", &[("rule", "a \"b\"")]);
        histograms.register(&key).record_many(2, 3);
        histograms.register(&key).record(101);
        let mut text = String::new();
        histograms.render(&mut text);
        for line in [
            r#"waybill_passes_bucket{rule="a \"b\"",le="1"} 0"#,
            r#"waybill_passes_bucket{rule="a \"b\"",le="2"} 3"#,
            r#"waybill_passes_bucket{rule="a \"b\"",le="100"} 3"#,
            r#"waybill_passes_bucket{rule="a \"b\"",le="+Inf"} 4"#,
            r#"waybill_passes_sum{rule="a \"b\""} 107"#,
            r#"waybill_passes_count{rule="a \"b\""} 4"#,
        ] {
            assert!(text.lines().any(|found| found == line), "{line} in {text}");
        }
    }
}
