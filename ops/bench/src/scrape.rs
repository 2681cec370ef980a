//! How long a scrape of the metrics takes while both cores are busy.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use waybill_tests::{Worker, wait_until};

use crate::drain::percentile;
use crate::stage::{Format, PARTITIONS, Stage};

const SCRAPES: usize = 50;
const GAP: Duration = Duration::from_millis(50);

pub fn time(stage: &Stage, records: i64) {
    let backlog = stage.backlog(Format::Json, records, PARTITIONS);
    let pipeline = stage.pipeline(&backlog);
    let worker = pipeline.worker().start();
    wait_until("the first commit", || pipeline.committed() > 0);
    let waits: Vec<_> = (0..SCRAPES).map(|_| milliseconds(&worker)).collect();
    assert!(
        pipeline.committed() < records,
        "the backlog ran out; give it more --records"
    );
    drop(worker);
    stage.discard(pipeline);
    let [median, slow] = [50, 90].map(|percent| percentile(waits.iter().copied(), percent));
    println!("A scrape under a backlog: median {median:.1} ms, p90 {slow:.1} ms");
}

/// By a bare connection, since setting up an HTTP client takes longer than the scrape.
fn milliseconds(worker: &Worker) -> f64 {
    sleep(GAP);
    let started = Instant::now();
    let mut connection = TcpStream::connect(worker.port.to_string()).unwrap();
    connection
        .write_all(b"GET /metrics HTTP/1.0\r\n\r\n")
        .unwrap();
    let mut answer = String::new();
    connection.read_to_string(&mut answer).unwrap();
    assert!(answer.contains("waybill_contributions_total"));
    started.elapsed().as_secs_f64() * 1000.
}
