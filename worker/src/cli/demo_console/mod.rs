//! `waybill demo --console`: a broker, a store, a worker and the console, all in this process.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use serde::Deserialize;
use serde_json::{Value, json};
use waybill_memory::{Memory, Sqlite};
use waybill_parties::Shrinking;

use crate::dead_letters::DeadLetters;
use crate::engine::{Engine, Settings};
use crate::http::{Access, App, Server, USUAL_REQUESTS};
use crate::kafka::{Connection, Guarantee, Limits, Shutdown, TopicOptions, Worker, WorkerOptions};
use crate::operations::data::{import_doors, import_lists};
use crate::operations::letters::Letters;
use crate::operations::sessions::random_token;
use crate::recorder::Recording;
use crate::settings::{ConfigFile, defaults};
use crate::telemetry::NotReady;

const ORDERS: i64 = 240;
const DAY: Duration = Duration::from_secs(86_400);

/// All are made up.
const FILES: [(&str, &str); 7] = [
    ("waybill.toml", include_str!("waybill.toml")),
    ("card.csv", include_str!("card.csv")),
    ("zones.csv", include_str!("zones.csv")),
    ("surcharges.csv", include_str!("surcharges.csv")),
    ("boxes.csv", include_str!("../../sample_shop/boxes.csv")),
    ("made_up.csv", include_str!("made_up.csv")),
    ("doors.csv", include_str!("doors.csv")),
];

/// What the orders are made of.
#[derive(Deserialize)]
struct Shops {
    /// Each is an order without its `id`, `to` and `items`, with the `products` to choose those from.
    shops: Vec<Value>,
    recipients: Vec<Value>,
    /// Fields that are laid over an order, each once.
    mishaps: Vec<Value>,
}

pub fn run(port: u16) -> Result<()> {
    let server = Server::bind(&format!("127.0.0.1:{port}"), None)?;
    let folder = tempfile::tempdir()?;
    let engine = Engine::new(furnish(folder.path())?)?;
    let broker = MockCluster::new(1)?;
    let topics: TopicOptions = defaults()?;
    let receipts = format!("{}.redriven", topics.group);
    for topic in [
        &topics.input,
        &topics.output,
        &topics.dead_letter,
        &topics.retry(),
        &receipts,
    ] {
        broker.create_topic(topic, 1, 1)?;
    }
    let connection = Connection::in_process(broker.bootstrap_servers());
    send_orders(&connection, &topics.input)?;

    let worker = Worker {
        connection: connection.clone(),
        topics: topics.clone(),
        options: WorkerOptions {
            // This broker forgets offsets that are committed in a transaction, and verdicts wait for those.
            guarantee: Guarantee::AtLeastOnce,
            ..defaults()?
        },
        shutdown: Shutdown::default(),
        headroom: Some(Arc::default()),
    };
    let shared = engine.shared.as_ref().context("the demo has a store")?;
    shared.serve_worker(&engine.plan.load().needs)?;
    let recording = Recording::start(&engine, &worker, None)?;
    let token = random_token()?;
    let link = format!("http://{}/sign-in/link?token={token}", server.address()?);
    let access = Access {
        api_token: Some(token.clone()),
        session_life: DAY,
        is_secure: false,
        oidc: None,
        link_token: Some(token),
    };
    let letters =
        Letters::new(move || DeadLetters::on(connection.clone(), topics.clone(), None, None));
    let app = App::new(engine.clone(), access, Some(letters), USUAL_REQUESTS)?;

    let mut out = super::results();
    writeln!(
        out,
        "Open {link}\nIts orders, prices and lists are made up, and nothing is kept. Ctrl-C stops it."
    )?;
    out.flush()?;
    let shutdown = worker.shutdown.clone();
    std::thread::scope(|scope| {
        let working =
            scope.spawn(|| worker.run(&engine, Limits::default(), NotReady::new("starting")));
        let served = server.run(app);
        shutdown.request();
        working.join().ok().context("the worker panicked")??;
        drop(recording);
        served
    })
}

/// Puts a store, rate cards, boxes, a list of denied parties and address points in `folder`.
fn furnish(folder: &Path) -> Result<Settings> {
    for (name, text) in FILES {
        std::fs::write(folder.join(name), text)?;
    }
    let data_dir = folder.join("data");
    let list = [folder.join("made_up.csv")];
    import_lists(&list, None, Shrinking::Refused, &data_dir)?;
    import_doors(&folder.join("doors.csv"), "US", &data_dir, drop)?;
    Ok(Settings {
        contributors: ConfigFile::load(&folder.join("waybill.toml"))?.contributors,
        base_dir: folder.into(),
        data_dir: Some(data_dir),
        store: Some(Memory::init(Sqlite::create(folder.join("demo.db"))?)?),
        ..Settings::default()
    })
}

/// Spread over the last day.
fn send_orders(connection: &Connection, topic: &str) -> Result<()> {
    let parts: Shops = serde_json::from_str(include_str!("shops.json"))?;
    let producer: BaseProducer = connection.producer(None).create()?;
    let mut random = fastrand::Rng::with_seed(7);
    let now = jiff::Timestamp::now().as_millisecond();
    let mut times: Vec<_> = (0..ORDERS)
        .map(|_| now - random.i64(0..DAY.as_millis() as i64))
        .collect();
    times.sort_unstable();
    for (number, time) in times.into_iter().enumerate() {
        let id = format!("ORD-{}", 10_400 + number);
        let order = parts
            .order(&id, number, &mut random)
            .context("the demo's shops are incomplete")?
            .to_string();
        let record = BaseRecord::to(topic)
            .key(&id)
            .payload(&order)
            .timestamp(time);
        producer.send(record).map_err(|(error, _)| error)?;
    }
    Ok(producer.flush(Duration::from_secs(30))?)
}

impl Shops {
    fn order(&self, id: &str, number: usize, random: &mut fastrand::Rng) -> Option<Value> {
        let mut order = random.choice(&self.shops)?.as_object()?.clone();
        let products = order.remove("products")?;
        let count = random.usize(1..=2);
        order.insert(
            "items".into(),
            json!(random.choose_multiple(products.as_array()?, count)),
        );
        order.insert("to".into(), random.choice(&self.recipients)?.clone());
        order.insert("id".into(), id.into());
        let mishap = self
            .mishaps
            .get(number / 10)
            .filter(|_| number.is_multiple_of(10));
        order.extend(
            mishap
                .and_then(Value::as_object)
                .cloned()
                .unwrap_or_default(),
        );
        Some(order.into())
    }
}
