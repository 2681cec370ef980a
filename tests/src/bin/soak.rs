//! The long form of the fault tests: three brokers, a store, a million records, fifty mishaps, one audit.
//!
//! `cargo run --release -p waybill-tests --bin soak [RECORDS [MISHAPS]]`

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use waybill_memory::Location;
use waybill_memory::conformance::PostgresServer;
use waybill_tests::{Cluster, Fleet, Pipeline, StoreAudit, binary, seed, wait_until};

const PARTITIONS: i32 = 12;
/// Spreads a million records over the time that fifty mishaps take.
const RECORDS_A_SECOND: usize = 2_500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mishap {
    KillAndReturn,
    KillAndReplace,
    Freeze,
    JoinAndLeave,
    KillBroker,
    KillStore,
    FreezeStore,
    FillStore,
}

use Mishap::*;

/// Dealt again and again, shuffled.
const DECK: [Mishap; 13] = [
    KillAndReturn,
    KillAndReturn,
    KillAndReturn,
    KillAndReturn,
    KillAndReplace,
    KillAndReplace,
    Freeze,
    JoinAndLeave,
    JoinAndLeave,
    KillBroker,
    KillStore,
    FreezeStore,
    FillStore,
];

impl Mishap {
    /// Its description, and the time within which output must flow again, where one is promised.
    fn terms(self) -> (&'static str, Option<Duration>) {
        match self {
            KillAndReturn => ("SIGKILL, same --instance", Some(Duration::from_secs(5))),
            KillAndReplace => ("SIGKILL, new --instance", Some(Duration::from_secs(25))),
            Freeze => ("SIGSTOP past the timeouts", None),
            JoinAndLeave => ("a worker joins and leaves", None),
            KillBroker => ("SIGKILL of a broker", None),
            KillStore => ("PostgreSQL is back, killed", None),
            FreezeStore => ("PostgreSQL thaws", None),
            FillStore => ("PostgreSQL has room again", None),
        }
    }

    /// Returns the time until output flowed again.
    fn befall(
        self,
        fleet: &mut Fleet,
        pipeline: &Pipeline,
        store: &mut PostgresServer,
    ) -> Duration {
        let timed = |act: &mut dyn FnMut()| {
            let start = Instant::now();
            act();
            pipeline.wait_until_flowing();
            start.elapsed()
        };
        match self {
            KillAndReturn => fleet.kill_and_return(),
            KillAndReplace => fleet.kill_and_replace(),
            Freeze => timed(&mut || fleet.freeze()),
            JoinAndLeave => {
                fleet.add();
                fleet.wait_until_settled();
                timed(&mut || fleet.stop_newest())
            }
            KillBroker => {
                let broker = fleet.rng.usize(..3);
                let recovery = timed(&mut || pipeline.kafka.kill(broker));
                pipeline.kafka.restart(broker);
                recovery
            }
            KillStore => {
                store.kill();
                wait_until_paused(fleet);
                timed(&mut || store.restart())
            }
            FreezeStore => {
                store.freeze();
                wait_until_paused(fleet);
                timed(&mut || store.thaw())
            }
            FillStore => {
                store.fill_disk();
                wait_until_paused(fleet);
                timed(&mut || store.free_disk())
            }
        }
    }
}

fn wait_until_paused(fleet: &Fleet) {
    wait_until("every worker to say that it has paused", || {
        fleet
            .workers()
            .all(|worker| worker.probe("/readyz") == Some(503))
    });
}

fn main() -> ExitCode {
    let argument = |place, usual| {
        std::env::args()
            .nth(place)
            .map_or(usual, |text| text.parse().expect("a count"))
    };
    let (records, mishaps): (usize, usize) = (argument(1, 1_000_000), argument(2, 50));
    println!("{} with seed {}", binary().display(), seed());
    let start = Instant::now();
    let kafka = Cluster {
        brokers: 3,
        ..Cluster::default()
    }
    .start();
    let pipeline = Pipeline::new(&kafka, "soak", PARTITIONS);
    let mut store = PostgresServer::start();
    let memory = store.url().parse::<Location>().unwrap().init(None).unwrap();
    let mut fleet = Fleet::new(&pipeline, pipeline.worker().args(["--store", &store.url()]));
    (0..2).for_each(|_| fleet.add_named());
    let recoveries = pipeline.under_load(RECORDS_A_SECOND, || {
        suffer(&mut fleet, &pipeline, &mut store, mishaps)
    });
    let sent: i64 = kafka.ends(&pipeline.input).iter().sum();
    pipeline.load(records.saturating_sub(sent as usize));
    pipeline.wait_until_drained();
    let megabytes = fleet
        .workers()
        .map(|worker| worker.memory())
        .max()
        .unwrap_or(0);
    let is_in_time = report(recoveries);
    let audit = pipeline.audit();
    let store_audit = StoreAudit::of(&pipeline, &memory);
    println!(
        "\n{audit:#?}\n{store_audit:#?}\nThe larger worker ended at {megabytes} MiB. The run took {:.0?}.",
        start.elapsed()
    );
    audit.assert_exactly_once();
    store_audit.assert_recorded_once();
    ExitCode::from(u8::from(!is_in_time))
}

fn suffer(
    fleet: &mut Fleet,
    pipeline: &Pipeline,
    store: &mut PostgresServer,
    count: usize,
) -> BTreeMap<Mishap, Vec<Duration>> {
    let mut plan: Vec<_> = DECK.into_iter().cycle().take(count).collect();
    fleet.rng.shuffle(&mut plan);
    let mut recoveries = BTreeMap::<_, Vec<_>>::new();
    for (number, mishap) in (1..).zip(plan) {
        fleet.wait_until_settled();
        let recovery = mishap.befall(fleet, pipeline, store);
        println!(
            "{number:3}/{count} {:26} {:5.1} s",
            mishap.terms().0,
            recovery.as_secs_f64()
        );
        recoveries.entry(mishap).or_default().push(recovery);
    }
    fleet.wait_until_settled();
    recoveries
}

/// Says whether every recovery met its target.
fn report(recoveries: BTreeMap<Mishap, Vec<Duration>>) -> bool {
    println!(
        "\n{:26} {:>5} {:>8} {:>8}  Target",
        "Until output flows again", "Times", "Median", "Worst"
    );
    let mut is_in_time = true;
    for (mishap, mut times) in recoveries {
        times.sort();
        let ((name, target), count) = (mishap.terms(), times.len());
        let is_met = target.is_none_or(|target| times[count - 1] <= target);
        let verdict =
            target.map(|target| format!("{target:?}, {}", if is_met { "met" } else { "MISSED" }));
        let [median, worst] = [count / 2, count - 1].map(|place| times[place].as_secs_f64());
        println!(
            "{name:26} {count:5} {median:6.1} s {worst:6.1} s  {}",
            verdict.unwrap_or_default()
        );
        is_in_time &= is_met;
    }
    is_in_time
}
