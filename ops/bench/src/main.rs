//! The benchmark. Each part prints a Markdown table; progress goes to standard error.

mod boards;
mod chart;
mod checks;
mod commands;
mod console;
mod crowd;
mod doors;
mod drain;
mod features;
mod floor;
mod large_store;
mod latency;
mod packing;
mod prices;
mod process;
mod protobuf;
mod race;
mod recording;
mod rivals;
mod rules;
mod samples;
mod scrape;
mod screening;
mod stage;
mod stores;
mod storm;
mod warehouse;

use std::cell::LazyCell;
use std::path::PathBuf;
use std::time::SystemTime;

use clap::{Parser, ValueEnum};

use stage::Stage;

/// The worker's own, so that what is timed in this process costs what it does there.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(about)]
struct Bench {
    /// The parts to run [default: all]
    parts: Vec<Part>,

    /// Consignments in the race's backlog
    #[arg(long, default_value_t = 1_000_000)]
    records: i64,

    /// Address points to import
    #[arg(long, default_value_t = 3_000_000)]
    points: u64,

    /// How often each contender runs
    #[arg(long, default_value_t = 3)]
    rounds: usize,

    /// For `generate` [default: the time, so that nothing can be tuned to it]
    #[arg(long)]
    seed: Option<u64>,

    /// Run only the rows whose names hold this text. For `features` and `commands`, it can be several: `SQLite$|Redis`
    #[arg(long, default_value = "")]
    only: String,

    /// Where to draw the race
    #[arg(long, default_value = "target/race.svg")]
    chart: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Throughput and memory, against Kafka Streams and the floor
    Race,
    /// Latency, against Kafka Streams
    Latency,
    /// The worker with a mapping, rules, stores, poison and the like, on a third of the backlog
    Features,
    /// A scrape of `/metrics` while a backlog drains
    Scrape,
    /// The wait of good records beside a partition of poison
    Storm,
    /// Counts in a backlog, the wait for a hold, and recording by more workers
    Recording,
    /// A store with five times the backlog in it
    LargeStore,
    /// The commands that need no broker
    Commands,
    /// The blackboard with ten and a hundred times the contributors
    Contributors,
    /// The default checks of destinations and of dangerous goods
    Checks,
    /// Importing address points, and looking addresses up among them
    Doors,
    /// Packing orders into boxes
    Packing,
    /// Pricing five services, with few zones and with many
    Prices,
    /// `serve`: a checkout's request, and the console with a tenth of the backlog held
    Console,
    /// Screening names against 50,000 denied parties
    Screening,
    /// The rule engines against CLIPS, and how soon a new shared fact reaches the workers
    Rules,
}

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    if arguments.get(1).is_some_and(|first| first == "floor") {
        floor::run(&arguments[2..]);
    }
    let bench = Bench::parse();
    let seed = bench
        .seed
        .unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() % 10_000);
    let stage = LazyCell::new(|| Stage::new(seed));
    println!(
        "Seed {seed}; {} cores; {}\n",
        std::thread::available_parallelism().unwrap(),
        rivals::java_version()
    );
    for part in Part::value_variants()
        .iter()
        .filter(|part| bench.parts.is_empty() || bench.parts.contains(part))
    {
        match part {
            Part::Race => {
                let heats = race::race(&stage, bench.records, bench.rounds, &bench.only);
                race::print(&heats);
                std::fs::write(&bench.chart, chart::svg(&heats))
                    .expect("the chart's folder exists");
            }
            Part::Latency => latency::race(&stage, bench.rounds),
            Part::Features => features::time(&stage, bench.records / 3, bench.rounds, &bench.only),
            Part::Recording => recording::time(&stage, bench.records * 3 / 10, &bench.only),
            Part::LargeStore => large_store::time(seed, bench.records as usize * 5, &bench.only),
            Part::Scrape => scrape::time(&stage, bench.records),
            Part::Storm => storm::time(),
            Part::Commands => commands::time(seed, bench.rounds, &bench.only),
            Part::Checks => checks::time(seed, bench.rounds),
            Part::Doors => doors::time(seed, bench.points),
            Part::Contributors => crowd::time(seed, bench.rounds),
            Part::Console => console::time(seed, bench.records as usize / 10),
            Part::Packing => packing::time(seed, bench.rounds),
            Part::Prices => prices::time(seed, bench.rounds),
            Part::Screening => screening::time(seed, bench.rounds),
            Part::Rules => {
                rules::race(seed, bench.rounds, &bench.only);
                if "A new fact reaches two workers".contains(&bench.only) {
                    println!();
                    rules::reach(&stage, bench.records / 3);
                }
            }
        }
        println!();
    }
}
