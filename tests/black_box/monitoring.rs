//! A real Prometheus scrapes a console and two workers under load, and is asked what the dashboard and alerts ask.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;

use reqwest::Url;
use serde_json::{Value, json};
use waybill_tests::{
    Kafka, Launch, PLACE, Pipeline, Port, Process, Provider, Response, Scratch, Server, Worker,
    get, numbered, run, wait_for, wait_until, waybill,
};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

const RULES: &str = r#"
rules:
  - name: look_at_every_consignment
    when: [{ match: consignment }]
    flag: { code: looked_at, message: consignment.id }
"#;

#[test]
fn prometheus_answers_the_dashboard_and_the_alerts() {
    let pipeline = Pipeline::new(Kafka::shared(), "monitoring", 4);
    let provider = Provider::start(|_| Response::ok(PLACE));
    let folder = Scratch::default();
    let launch = with_everything_on(&pipeline, &provider, &folder);
    let mut workers = ["one", "two"].map(|name| launch.clone().instance(name).start());
    workers.iter_mut().for_each(Worker::wait_until_ready);
    let console = Port::free();
    let _server = Server::start(&[format!("--metrics-listen={console}")]);
    let prometheus = Prometheus::scraping(&workers, &console, &folder);

    // Addresses that no cache holds keep the provider busy.
    let mut unseen = (100_000..).map(numbered);
    let mut add_load = || {
        pipeline.send(pipeline.traffic().take(100).chain(unseen.by_ref().take(10)));
        pipeline.wait_until_drained();
    };
    wait_until("both workers to be seen at work", || {
        add_load();
        prometheus
            .values("rate(waybill_end_to_end_seconds_count[1m]) > 0")
            .len()
            == 2
    });
    for panel in panels() {
        for query in queries_of(&panel) {
            wait_until(&format!("data in {}: {query}", panel["title"]), || {
                let has_data = prometheus.values(&query).iter().any(|one| one.is_finite());
                if !has_data {
                    add_load();
                }
                has_data
            });
        }
    }
    assert_the_figures_are_true(&prometheus, &pipeline);
    assert_the_alerts_name_what_exists(&prometheus);
    for worker in &workers {
        assert_clean_and_documented(&worker.metrics().0, &folder);
    }

    provider.behave(|_| Response::status(503));
    wait_until("the provider's alert to be raised", || {
        add_load();
        prometheus.values(r#"ALERTS{alertname="WaybillProviderDown", provider="nominatim"}"#)
            == [1.]
    });
}

fn with_everything_on(pipeline: &Pipeline, provider: &Provider, folder: &Scratch) -> Launch {
    folder.write("rules.yaml", RULES);
    let settings = format!(
        "store = 'sqlite:store.db'\nrules = 'rules.yaml'\n[contributors.nominatim]\nurl = '{}'",
        provider.url()
    );
    let config = ["--config", &folder.write("waybill.toml", settings)];
    run(waybill().args(["memory", "init"]).args(config));
    let data = crate::screening::import(folder, "7,Evgeny Zorvikov,RU");
    pipeline.worker().args(config).args(["--data-dir", &data])
}

fn assert_the_figures_are_true(prometheus: &Prometheus, pipeline: &Pipeline) {
    let counted = pipeline.audit().assert_exactly_once();
    let panel = |title: &str| {
        let panel = panels().into_iter().find(|panel| panel["title"] == title);
        queries_of(&panel.expect(title)).remove(0)
    };
    for (query, truth) in [
        (panel("Workers ready"), 2),
        (panel("Workers held"), 0),
        (panel("Lag"), 0),
        (format!("sum({})", panel("Partitions by worker")), 4 + 1),
        ("sum(waybill_consignments_total)".into(), counted.enriched),
        (
            "sum(waybill_dead_letters_total)".into(),
            counted.dead_letters,
        ),
    ] {
        wait_until(&format!("{query} to be {truth}"), || {
            prometheus.values(&query) == [truth as f64]
        });
    }
}

fn assert_the_alerts_name_what_exists(prometheus: &Prometheus) {
    let groups = prometheus.ask("rules", &[]);
    let rules = list(&groups["groups"])
        .iter()
        .flat_map(|group| list(&group["rules"]));
    for rule in rules {
        assert_eq!(rule["health"], "ok", "{rule}");
        assert_ne!(rule["state"], "firing", "{rule}");
        let selectors = selectors_in(rule["query"].as_str().unwrap());
        assert!(!selectors.is_empty(), "{rule}");
        for selector in selectors {
            let exists = !prometheus.values(selector).is_empty();
            assert!(exists, "{selector} in {rule}");
        }
    }
}

/// Each of our metrics that an expression names, with its label matchers.
fn selectors_in(expression: &str) -> Vec<&str> {
    let starts = ["waybill_", "process_", "up{job"].into_iter();
    let starts = starts.flat_map(|start| expression.match_indices(start));
    let selectors = starts.map(|(at, _)| {
        let rest = &expression[at..];
        let name = rest
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
            .unwrap();
        match rest[name.len()..].starts_with('{') {
            true => &rest[..=rest.find('}').unwrap()],
            false => name,
        }
    });
    selectors.collect()
}

fn assert_clean_and_documented(scrape: &str, folder: &Scratch) {
    let input = File::open(folder.write("scrape", scrape)).unwrap();
    run(Command::new("promtool")
        .args(["check", "metrics"])
        .stdin(input));

    let page = fs::read_to_string(format!("{ROOT}/docs/monitoring.md")).unwrap();
    let documented: BTreeSet<_> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("` | "))
        .filter_map(|(name, rest)| Some((name, rest.split(' ').next()?)))
        .filter(|(name, _)| name.starts_with("waybill_") || name.starts_with("process_"))
        .collect();
    let served: BTreeSet<_> = scrape
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE ")?.split_once(' '))
        .collect();
    let odd: Vec<_> = served.symmetric_difference(&documented).collect();
    assert!(
        odd.is_empty(),
        "only one of /metrics and docs/monitoring.md has {odd:?}"
    );
}

fn panels() -> Vec<Value> {
    let dashboard = fs::read(format!("{ROOT}/ops/grafana/waybill.json")).unwrap();
    let dashboard: Value = serde_json::from_slice(&dashboard).unwrap();
    let panels = list(&dashboard["panels"]).iter();
    panels
        .filter(|panel| panel["type"] != "row")
        .cloned()
        .collect()
}

/// As Grafana would send them.
fn queries_of(panel: &Value) -> Vec<String> {
    let filled = |target: &Value| {
        let query = target["expr"].as_str().unwrap();
        let query = query.replace("$job", "waybill").replace("$instance", ".*");
        query
            .replace("$__rate_interval", "5m")
            .replace("$__range", "30m")
    };
    list(&panel["targets"]).iter().map(filled).collect()
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value
        .as_array()
        .filter(|list| !list.is_empty())
        .expect("a list with something in it")
}

struct Prometheus {
    port: Port,
    _process: Process,
}

impl Prometheus {
    fn scraping(workers: &[Worker], console: &Port, folder: &Scratch) -> Self {
        let targets: Vec<_> = workers.iter().map(|one| one.port.to_string()).collect();
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [format!("{ROOT}/ops/prometheus/alerts.yml")],
            "scrape_configs": [
                {"job_name": "waybill", "static_configs": [{"targets": targets}]},
                {"job_name": "waybill-console", "static_configs": [{"targets": [console.to_string()]}]},
            ],
        });
        let port = Port::free();
        let mut command = Command::new("prometheus");
        command.args([
            "--config.file",
            &folder.write("prometheus.yml", config.to_string()),
        ]);
        command.args(["--web.listen-address", &port.to_string()]);
        command
            .arg("--storage.tsdb.path")
            .arg(folder.path().join("series"));
        let mut process = Process::start("Prometheus", &mut command);
        wait_until("Prometheus to be ready", || {
            process.assert_running();
            get(&format!("http://{port}/-/ready")).is_some_and(|(status, _)| status == 200)
        });
        Self {
            port,
            _process: process,
        }
    }

    fn ask(&self, path: &str, parameters: &[(&str, &str)]) -> Value {
        let url = format!("http://{}/api/v1/{path}", self.port);
        let url = Url::parse_with_params(&url, parameters).unwrap();
        let (status, body) = wait_for("Prometheus to answer", || get(url.as_str()));
        assert_eq!(status, 200, "{parameters:?}: {body}");
        serde_json::from_str::<Value>(&body).unwrap()["data"].take()
    }

    /// One for each series, as of now.
    fn values(&self, query: &str) -> Vec<f64> {
        let answer = self.ask("query", &[("query", query)]);
        let value = |series: &Value| series["value"][1].as_str().unwrap().parse().unwrap();
        answer["result"]
            .as_array()
            .unwrap()
            .iter()
            .map(value)
            .collect()
    }
}
