//! `waybill serve`: a checkout's request, the pages over a long queue, and confirming a product.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::json;
use waybill_tests::{
    API_TOKEN, Kafka, Pipeline, Record, Scratch, Server, run, wait_until, wait_while_advancing,
    waybill,
};

use crate::process::{children_cpu_micros, cpu_micros};

const REQUESTS_A_SECOND: u32 = 5_000;
const CONNECTIONS: usize = 8;
const LOOKS: usize = 9;

pub fn time(seed: u64, holds: usize) {
    println!("| What | Figure |\n|---|--:|");
    checkout(seed, holds / 2);
    queue(holds);
}

fn checkout(seed: u64, count: usize) {
    let orders = run(waybill().args(["generate", &count.to_string(), "--seed", &seed.to_string()]));
    let folder = Scratch::default();
    let file = folder.write("orders.jsonl", &orders);
    let before = children_cpu_micros();
    run(waybill().args(["enrich", &file]));
    let by_command = (children_cpu_micros() - before) / count as f64;

    let server = Server::start(&[] as &[&str]);
    let orders: Vec<_> = orders.lines().collect();
    server.call(API_TOKEN, "POST /v1/enrich", orders[0]);
    println!("| CPU for a line of `enrich` | {by_command:.1} µs |");
    for rate in [None, Some(REQUESTS_A_SECOND)] {
        let before = cpu_micros(server.process.id());
        let waits = send_all(&server.url, &orders, rate);
        let by_request = (cpu_micros(server.process.id()) - before) / count as f64;
        let pace = rate.map_or("back to back".into(), |rate| format!("at {rate} a second"));
        let ratio = by_request / by_command;
        println!("| CPU for a request, {pace} | {by_request:.1} µs, or {ratio:.1} times that |");
        if rate.is_some() {
            let median = waits[count / 2];
            let p99 = waits[count * 99 / 100];
            println!("| Its wait {pace}: median, p99 | {median:.2?}, {p99:.2?} |");
        }
    }
}

/// Gives the waits, the shortest first. With no rate, each connection sends as soon as it is answered.
fn send_all(url: &str, orders: &[&str], rate: Option<u32>) -> Vec<Duration> {
    let started = Instant::now() + Duration::from_millis(100);
    let due = |number: usize| {
        let delay = rate.map(|rate| Duration::from_secs(number as u64) / rate);
        started + delay.unwrap_or_default()
    };
    let mut waits: Vec<Duration> = std::thread::scope(|scope| {
        let client = |first: usize| {
            let share = (first..orders.len()).step_by(CONNECTIONS);
            let share = share.map(|number| (due(number), orders[number]));
            scope.spawn(move || send_on_time(url, share))
        };
        let clients: Vec<_> = (0..CONNECTIONS).map(client).collect();
        clients
            .into_iter()
            .flat_map(|client| client.join().unwrap())
            .collect()
    });
    waits.sort();
    waits
}

/// Each wait runs from when the request was due, so a slow answer also counts against the next.
fn send_on_time<'a>(url: &str, orders: impl Iterator<Item = (Instant, &'a str)>) -> Vec<Duration> {
    let stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    stream.set_nodelay(true).unwrap();
    let mut stream = BufReader::with_capacity(64 << 10, stream);
    let exchange = |(due, order): (Instant, &str)| {
        let length = order.len();
        let request = format!(
            "POST /v1/enrich HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {API_TOKEN}\r\ncontent-length: {length}\r\n\r\n{order}"
        );
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        stream.get_mut().write_all(request.as_bytes()).unwrap();
        let lines = stream.by_ref().lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        assert!(head[0].contains("200"), "{head:?}");
        let length = head
            .iter()
            .find_map(|line| line.strip_prefix("content-length: "));
        stream
            .read_exact(&mut vec![0; length.unwrap().parse().unwrap()])
            .unwrap();
        due.elapsed()
    };
    orders.map(exchange).collect()
}

/// One order in ten is of one product, and the rest of 9,000 others.
fn held_order(number: usize) -> Record {
    let id = format!("order-{number}");
    let sku = if number.is_multiple_of(10) {
        "TEE".into()
    } else {
        format!("SKU-{}", number % 10_000)
    };
    let order = json!({
        "id": id, "account": "acme", "currency": "GBP",
        "from": {"name": "Acme", "lines": ["1 Mill Lane"], "city": "Manchester", "postcode": "M1 1AE", "country": "GB"},
        "to": {"name": "A. Sample", "lines": [format!("{} Main Street", number + 1)], "region": "PA", "postcode": "19475", "country": "US"},
        "parcels": [{"weight": {"value": 1, "unit": "kg"}, "size": {"length": 20, "width": 20, "height": 10, "unit": "cm"}}],
        "items": [{"description": "cotton t-shirt", "sku": sku, "unit_value": 10, "origin": "GB"}],
    });
    Record::new(id, order.to_string())
}

fn queue(holds: usize) {
    let folder = Scratch::default();
    let store = format!(
        "--store=sqlite:{}",
        folder.path().join("store.db").display()
    );
    run(waybill().args(["memory", "init", &store]));
    let password = "a password for the benchmark";
    waybill_tests::call(
        waybill().args(["users", "add", "sam", "--role=admin", &store]),
        password,
    );
    let pipeline = Pipeline::new(Kafka::shared(), "console", 4);
    pipeline.send((0..holds).map(held_order));
    let worker = pipeline.worker().args([&store]).start();
    let server = Server::start(&[
        store.clone(),
        format!("--brokers={}", Kafka::shared().brokers()),
        format!("--group={}", pipeline.group),
        format!("--dead-letter={}", pipeline.dead_letter),
    ]);
    let token = server.sign_in("sam", password).json()["token"]
        .as_str()
        .unwrap()
        .to_owned();
    let first_page = || server.call(&token, "GET /v1/reviews", "").json();
    wait_while_advancing("the holds", || {
        holds as i64 - first_page()["total"].as_i64().unwrap()
    });

    let one = format!(
        "/holds/{}",
        first_page()["holds"][0]["id"].as_str().unwrap()
    );
    for path in [
        "/",
        "/?search=shirt+sample&order=newest",
        &one,
        "/products",
        "/overview",
        "/consignments?id=order-7",
        "/lists",
        "/people",
        "/dead-letters",
    ] {
        let mut times = [(); LOOKS].map(|()| {
            let started = Instant::now();
            assert_eq!(server.call(&token, &format!("GET {path}"), "").status, 200);
            started.elapsed()
        });
        times.sort();
        println!(
            "| `{path}` with {holds} holds: the median and slowest of {LOOKS} | {:.0?}, {:.0?} |",
            times[LOOKS / 2],
            times[LOOKS - 1]
        );
    }

    let started = Instant::now();
    let confirmation = json!({"account": "acme", "sku": "TEE", "hs_code": "610910"});
    let confirmed = server
        .call(&token, "POST /v1/products", confirmation)
        .json();
    let count = confirmed["resubmitted"].as_u64().unwrap();
    let published = || worker.metrics().sum("waybill_consignments_total", &[]);
    wait_until("the new events", || {
        published() >= (holds as u64 + count) as f64
    });
    println!(
        "| Confirming a product, until its {count} orders are published again | {:.1?} |",
        started.elapsed()
    );
}
