//! A mock data provider on loopback, and the run of one partition through a slow one.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::serve::ListenerExt;
use tokio::sync::{oneshot, watch};

use crate::wait::block_on;
use crate::{Kafka, Pipeline, Port, Record, Scratch, consignment, wait_until};

/// What a Nominatim server says of 135 North Main Street, Spring City.
pub const PLACE: &str = r#"[{"lat":"40.180123","lon":"-75.547456","category":"place","type":"house","place_rank":30,"addresstype":"place","address":{"postcode":"19475","country_code":"us"}}]"#;

#[derive(Clone)]
pub struct Request {
    /// The path and the query, a space, and the body.
    pub text: String,
    pub headers: HeaderMap,
    pub at: Instant,
}

#[derive(Clone, Default)]
pub struct Response {
    pub status: u16,
    pub body: String,
    pub delay: Duration,
    /// Seconds, or a date.
    pub retry_after: String,
    /// Whether it waits for [`Provider::release`].
    pub held: bool,
}

impl Response {
    pub fn ok(body: impl Into<String>) -> Self {
        Self {
            body: body.into(),
            ..Self::status(200)
        }
    }

    pub fn status(status: u16) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn held(self) -> Self {
        Self { held: true, ..self }
    }
}

type Behaviour = Box<dyn Fn(&str) -> Response + Send>;

struct Shared {
    behaviour: Mutex<Behaviour>,
    requests: Mutex<Vec<Request>>,
    /// Each request in progress holds a clone.
    in_progress: Arc<()>,
    most_at_once: AtomicUsize,
    released: watch::Sender<bool>,
}

/// Stops when dropped.
pub struct Provider {
    port: Port,
    shared: Arc<Shared>,
    _running: oneshot::Sender<()>,
}

impl Provider {
    /// `behaviour` is given each [`Request::text`].
    pub fn start(behaviour: impl Fn(&str) -> Response + Send + 'static) -> Self {
        let shared = Arc::new(Shared {
            behaviour: Mutex::new(Box::new(behaviour)),
            requests: Mutex::default(),
            in_progress: Arc::new(()),
            most_at_once: AtomicUsize::new(0),
            released: watch::Sender::new(false),
        });
        let (port, (running, dropped)) = (Port::free(), oneshot::channel());
        let address = port.to_string();
        let routes = axum::Router::new()
            .fallback(answer)
            .with_state(shared.clone());
        std::thread::spawn(move || {
            block_on(async {
                let socket = tokio::net::TcpSocket::new_v4().unwrap();
                socket.set_reuseaddr(true).unwrap();
                socket.bind(address.parse().unwrap()).unwrap();
                let listener = socket
                    .listen(4096)
                    .unwrap()
                    .tap_io(|stream| drop(stream.set_nodelay(true)));
                tokio::select! { _ = axum::serve(listener, routes) => {}, _ = dropped => {} }
            })
        });
        wait_until("the provider to start", || port.is_open());
        Self {
            port,
            shared,
            _running: running,
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.port)
    }

    pub fn behave(&self, behaviour: impl Fn(&str) -> Response + Send + 'static) {
        *self.shared.behaviour.lock().unwrap() = Box::new(behaviour);
    }

    pub fn release(&self) {
        self.shared.released.send_replace(true);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// How many requests have held these words.
    pub fn calls(&self, words: &str) -> usize {
        let requests = self.shared.requests.lock().unwrap();
        requests
            .iter()
            .filter(|request| request.text.contains(words))
            .count()
    }

    pub fn most_at_once(&self) -> usize {
        self.shared.most_at_once.load(SeqCst)
    }
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, [(&'static str, String); 1], String) {
    let this_one = shared.in_progress.clone();
    shared
        .most_at_once
        .fetch_max(Arc::strong_count(&this_one) - 1, SeqCst);
    let request = Request {
        text: format!("{uri} {body}"),
        headers,
        at: Instant::now(),
    };
    let response = shared.behaviour.lock().unwrap()(&request.text);
    shared.requests.lock().unwrap().push(request);
    if response.held {
        drop(
            shared
                .released
                .subscribe()
                .wait_for(|released| *released)
                .await,
        );
    }
    tokio::time::sleep(response.delay).await;
    (
        response.status.try_into().unwrap(),
        [("retry-after", response.retry_after)],
        response.body,
    )
}

/// A record whose id, key and house number come from `number`, so that no two share a call.
pub fn numbered(number: usize) -> Record {
    let value =
        consignment(&format!("c-{number}")).replace("135 north", &format!("{number} north"));
    Record::new(format!("key-{}", number % 997), value)
}

#[derive(Debug)]
pub struct SlowRun {
    /// From the provider's first call to the last commit.
    pub records_per_second: f64,
    pub calls: usize,
    pub most_at_once: usize,
}

/// Sends distinct addresses through one partition and a geocoder that takes 50 ms.
/// It panics unless each came out once, in order, with the geocoder's answer.
pub fn through_slow_provider(
    kafka: &Kafka,
    group: &str,
    records: usize,
    concurrency: usize,
) -> SlowRun {
    let provider = Provider::start(|_| Response::ok(PLACE).after(Duration::from_millis(50)));
    let pipeline = Pipeline::new(kafka, group, 1);
    let folder = Scratch::default();
    pipeline.send((1..=records).map(numbered));
    let settings = format!(
        "[contributors.nominatim]\nurl = '{}'\nconcurrency = {concurrency}\ntimeout = '1m'",
        provider.url()
    );
    let _worker = pipeline
        .worker()
        .args(["--config", &folder.write("waybill.toml", settings)])
        .start();
    pipeline.wait_until_drained();
    let took = provider.shared.requests.lock().unwrap()[0].at.elapsed();

    assert_eq!(
        pipeline.audit().assert_exactly_once().enriched,
        records as u64
    );
    let mut number = 0;
    kafka.scan(&pipeline.output, |record| {
        number += 1;
        let event = record.json();
        assert_eq!(
            (&event["id"], &event["location"]["lat"]),
            (&format!("c-{number}").into(), &40.180123.into())
        );
    });
    SlowRun {
        records_per_second: records as f64 / took.as_secs_f64(),
        calls: provider.calls(""),
        most_at_once: provider.most_at_once(),
    }
}
