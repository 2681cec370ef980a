//! What Linux says a process has used.

use std::fs::DirEntry;
use std::path::Path;

/// CPU time comes in hundredths of a second.
const TICK_MICROS: f64 = 10_000.;

pub fn cpu_micros(process: u32) -> f64 {
    ticks(&process.to_string(), 11).unwrap()
}

/// Of the processes that work in `folder`, as a store's server does.
pub fn cpu_micros_in(folder: &Path) -> f64 {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let works_there = |process: &DirEntry| {
        let place = process.path().join("cwd").read_link();
        place.is_ok_and(|place| place.starts_with(folder))
    };
    // A process that has ended counts as its parent's child.
    let used = |process: DirEntry| {
        let name = process.file_name().into_string().ok()?;
        Some(ticks(&name, 11)? + ticks(&name, 13)?)
    };
    processes.filter(works_there).filter_map(used).sum()
}

/// Of all our children that have ended.
pub fn children_cpu_micros() -> f64 {
    ticks("self", 13).unwrap()
}

/// The user and system times that start at this field after the process's name.
fn ticks(process: &str, field: usize) -> Option<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let after_name = stat.rsplit_once(')').unwrap().1;
    after_name
        .split_whitespace()
        .skip(field)
        .take(2)
        .map(|ticks| Some(ticks.parse::<f64>().ok()? * TICK_MICROS))
        .sum()
}

/// The most resident memory so far. None once the process has ended.
pub fn peak_megabytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<f64>().ok()? * 1024. / 1e6)
}
