//! Providers that are slow, down, flaky or failing for one record, under the worker.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::Value;
use waybill_tests::{
    Kafka, Launch, PLACE, Pipeline, Provider, Response, Scratch, heavy, numbered,
    through_slow_provider, wait_until,
};

const UP: &str = "waybill_provider_up";

/// A pipeline whose worker asks a mock geocoder.
struct Rig {
    pipeline: Pipeline<'static>,
    provider: Provider,
    launch: Launch,
    _folder: Scratch,
}

impl Rig {
    fn new(
        group: &str,
        partitions: i32,
        settings: &str,
        behaviour: impl Fn(&str) -> Response + Send + 'static,
    ) -> Self {
        let pipeline = Pipeline::new(Kafka::shared(), group, partitions);
        let provider = Provider::start(behaviour);
        let folder = Scratch::default();
        let config = folder.write(
            "waybill.toml",
            format!(
                "[contributors.nominatim]\nurl = '{}'\n{settings}",
                provider.url()
            ),
        );
        Self {
            launch: pipeline.worker().args(["--config", &config]),
            pipeline,
            provider,
            _folder: folder,
        }
    }

    /// Sends a record for each house number, and waits until all are out.
    fn send(&self, numbers: impl IntoIterator<Item = usize>) {
        self.pipeline.send(numbers.into_iter().map(numbered));
        self.pipeline.wait_until_drained();
    }

    /// The events, once each input is known to have come out once with this many dead letters.
    #[track_caller]
    fn audited(&self, dead_letters: u64) -> Vec<Value> {
        assert_eq!(
            self.pipeline.audit().assert_exactly_once().dead_letters,
            dead_letters
        );
        self.pipeline
            .events()
            .iter()
            .map(|event| event.json())
            .collect()
    }
}

fn well(_: &str) -> Response {
    Response::ok(PLACE)
}

pub fn is_geocoded(event: &Value) -> bool {
    event["location"]["lat"] == 40.180123
}

pub fn went_without(event: &Value) -> bool {
    let mut issues = event["issues"].as_array().unwrap().iter();
    issues.any(|issue| issue["code"] == "provider_unavailable") && event["status"] == "partial"
}

#[test]
fn calls_of_one_partition_overlap_and_its_order_holds() {
    let _turn = heavy();
    let run = through_slow_provider(Kafka::shared(), "provider-slow", 3_000, 512);
    assert!(
        run.calls == 3_000 && (2..=512).contains(&run.most_at_once),
        "{run:?}"
    );
}

#[test]
fn one_slow_call_holds_up_no_other_board() {
    let slow_for_one = |text: &str| {
        if text.contains("street=1+") {
            well(text).held()
        } else {
            well(text)
        }
    };
    let rig = Rig::new("provider-one-slow", 1, "timeout = '10m'", slow_for_one);
    rig.pipeline.send((1..=1_000).map(numbered));
    let _worker = rig.launch.start();
    wait_until("the other calls", || rig.provider.calls("") == 1_000);
    assert_eq!(rig.pipeline.committed(), 0);
    rig.provider.release();
    rig.pipeline.wait_until_drained();
    assert!(rig.audited(0).iter().all(is_geocoded));
}

#[test]
fn events_are_partial_while_an_optional_provider_is_down() {
    let rig = Rig::new("provider-optional", 1, "timeout = '1m'", |_| {
        Response::status(503)
    });
    let mut worker = rig.launch.start();
    rig.send(1..=2_000);
    assert!(
        rig.provider.calls("street") < 1_000,
        "the breaker let {} calls through",
        rig.provider.calls("")
    );
    worker.wait_until_ready();
    assert_eq!(worker.metrics().sum(UP, &[]), 0.);

    rig.provider.behave(well);
    worker.wait_for_log("nominatim is back");
    rig.send(1..=10);
    let events = rig.audited(0);
    let answered = worker.metrics().sum(
        "waybill_provider_calls_total",
        &[("provider", "nominatim"), ("outcome", "answered")],
    );
    assert!(answered >= 10. && worker.metrics().sum(UP, &[]) == 1.);
    assert!(
        events[..2_000]
            .iter()
            .all(|event| went_without(event) && event["location"]["precision"] == "postcode")
    );
    assert!(
        events[2_000..]
            .iter()
            .all(|event| is_geocoded(event) && !went_without(event))
    );
    assert!(
        !worker.log().to_lowercase().contains("main"),
        "an address is in the log"
    );
}

#[test]
fn a_provider_that_hangs_is_timed_out() {
    let rig = Rig::new("provider-hangs", 1, "timeout = '200ms'", |text| {
        well(text).held()
    });
    let worker = rig.launch.start();
    rig.send(1..=100);
    assert!(rig.audited(0).iter().all(went_without));
    assert!(
        worker.log().contains("no answer within 200ms") && worker.probe("/healthz") == Some(200)
    );
}

#[test]
fn a_required_provider_pauses_the_group_through_a_rebalance_until_it_is_back() {
    let _turn = heavy();
    let rig = Rig::new(
        "provider-required",
        4,
        "required = true\ntimeout = '1m'",
        |_| Response::status(500),
    );
    let input = &rig.pipeline.input;
    let first = rig.launch.start();
    let lag = |worker: &waybill_tests::Worker| worker.metrics().sum("waybill_consumer_lag", &[]);
    rig.pipeline
        .send((0..5_000).map(|number| numbered(number % 500 + 1)));
    first.wait_for_log("nominatim is down: it answered 500");
    first.wait_for_log("paused, since");
    first.wait_until_held("nominatim is down");
    assert_eq!(first.probe("/healthz"), Some(200));
    rig.pipeline.send((1..=500).map(numbered));
    wait_until("the lag to rise", || lag(&first) == 5_500.);

    let mut second = rig.launch.start();
    wait_until("the partitions to be shared", || {
        (first.partitions(input), second.partitions(input)) == (2, 2)
    });
    assert_eq!(rig.pipeline.committed(), 0);
    rig.provider.behave(well);
    rig.pipeline.wait_until_drained();
    second.wait_until_ready();
    assert!(rig.audited(0).iter().all(is_geocoded));
}

#[test]
fn a_call_that_ends_after_its_partition_left_and_came_back_is_dropped() {
    let rig = Rig::new(
        "provider-late",
        2,
        "required = true\ntimeout = '10m'\nconcurrency = 64",
        |text| well(text).held(),
    );
    let input = &rig.pipeline.input;
    let first = rig.launch.start();
    rig.pipeline.send((1..=20).map(numbered));
    wait_until("the first calls", || rig.provider.calls("") == 20);
    let mut second = rig.launch.start();
    wait_until("a partition to leave", || {
        second.partitions(input) == 1 && rig.provider.calls("") > 20
    });
    assert!(second.terminate().success());
    wait_until("it to come back", || first.partitions(input) == 2);
    rig.provider.release();
    rig.pipeline.wait_until_drained();
    assert_eq!(rig.audited(0).len(), 20);
}

fn cursed(text: &str) -> Response {
    if text.contains("street=2+") {
        Response::status(500)
    } else {
        well(text)
    }
}

#[test]
fn a_record_that_alone_fails_a_required_provider_is_a_dead_letter() {
    let rig = Rig::new(
        "provider-poison",
        1,
        "required = true\ntimeout = '1m'",
        cursed,
    );
    let worker = rig.launch.start();
    rig.send(1..=3);
    assert!(rig.audited(1).iter().all(is_geocoded));
    let letter = &rig.pipeline.dead_letters()[0];
    assert_eq!(
        (
            letter.header("waybill.offset"),
            letter.header("waybill.reason")
        ),
        (Some("1"), Some("contributor_failed"))
    );
    assert!(
        letter
            .header("waybill.board")
            .unwrap()
            .contains("normalise_address")
    );
    assert!(
        letter
            .header("waybill.message")
            .unwrap()
            .starts_with("nominatim failed: it answered 500")
    );
    assert_eq!(
        (
            rig.provider.calls("street=2+"),
            worker.log().contains("is down")
        ),
        (4, false)
    );
}

#[test]
fn a_record_that_alone_fails_an_optional_provider_is_partial() {
    let rig = Rig::new("provider-optional-poison", 1, "timeout = '1m'", cursed);
    let _worker = rig.launch.start();
    rig.send(1..=3);
    assert_eq!(
        rig.audited(0).iter().map(went_without).collect::<Vec<_>>(),
        [false, true, false]
    );
}

#[test]
fn a_provider_that_answers_only_the_probe_is_down() {
    let only_cached = |text: &str| {
        if text.contains("London") {
            well(text)
        } else {
            Response::status(504)
        }
    };
    let rig = Rig::new(
        "provider-hollow",
        1,
        "required = true\ntimeout = '1m'\nretries = 10",
        only_cached,
    );
    rig.pipeline.send((1..=500).map(numbered));
    let worker = rig.launch.start();
    worker.wait_for_log("nominatim is down: it answered 504");
    rig.provider.behave(well);
    rig.pipeline.wait_until_drained();
    assert!(rig.audited(0).iter().all(is_geocoded));
}

#[test]
fn a_record_that_is_always_put_off_is_no_dead_letter_and_its_stall_shows() {
    let put_off = |text: &str| {
        let statuses = [429, 502, 503, 504].into_iter().zip(1..);
        let mut own = statuses.filter(|(_, number)| text.contains(&format!("street={number}+")));
        own.next()
            .map_or_else(|| well(text), |(status, _)| Response::status(status))
    };
    let rig = Rig::new(
        "provider-stall",
        1,
        "required = true\ntimeout = '1m'",
        put_off,
    );
    rig.pipeline.send((1..=6).map(numbered));
    let mut worker = rig.launch.start();
    worker.wait_until_held("nominatim keeps putting a record off");
    assert_eq!(worker.metrics().sum("waybill_provider_stalled", &[]), 1.);
    rig.provider.behave(well);
    rig.pipeline.wait_until_drained();
    worker.wait_until_ready();
    assert!(rig.audited(0).iter().all(is_geocoded));
}

#[test]
fn a_flaky_or_busy_provider_makes_no_dead_letters() {
    let turns = AtomicUsize::new(0);
    let flaky = move |text: &str| match fastrand::Rng::with_seed(turns.fetch_add(1, SeqCst) as u64)
        .u8(..10)
    {
        0 | 1 => Response::status(500),
        2 => Response::status(429),
        _ => well(text),
    };
    let rig = Rig::new(
        "provider-flaky",
        1,
        "required = true\ntimeout = '1m'",
        flaky,
    );
    let _worker = rig.launch.start();
    rig.send(1..=1_000);
    assert!(rig.audited(0).iter().all(is_geocoded));
}
