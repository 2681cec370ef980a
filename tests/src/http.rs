//! Asking a server on loopback, and reading Prometheus's text format.

use std::time::Duration;

use crate::wait::block_on;

/// The status and the body, or `None` if nothing answers.
pub fn get(url: &str) -> Option<(u16, String)> {
    block_on(async {
        let client = reqwest::Client::builder().no_proxy();
        let client = client.tls_certs_only([]).timeout(Duration::from_secs(20));
        let response = client.build().unwrap().get(url).send().await.ok()?;
        Some((response.status().as_u16(), response.text().await.ok()?))
    })
}

/// One scrape.
#[derive(Debug)]
pub struct Metrics(pub String);

impl Metrics {
    /// The value of each series of this name that has all of these labels.
    pub fn series(&self, name: &str, labels: &[(&str, &str)]) -> Vec<f64> {
        let samples = self.0.lines().filter_map(|line| line.rsplit_once(' '));
        samples
            .filter(|(series, _)| series.split('{').next() == Some(name))
            .filter(|(series, _)| {
                let has = |(label, value): &_| series.contains(&format!("{label}=\"{value}\""));
                labels.iter().all(has)
            })
            .map(|(_, value)| value.parse().unwrap())
            .collect()
    }

    pub fn sum(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        self.series(name, labels).iter().sum()
    }
}
