//! What Linux says a process has used.

/// CPU time comes in hundredths of a second.
const TICK_MICROS: f64 = 10_000.;

pub fn cpu_micros(process: u32) -> f64 {
    ticks(&process.to_string(), 11)
}

/// Of all our children that have ended.
pub fn children_cpu_micros() -> f64 {
    ticks("self", 13)
}

/// The user and system times that start at this field after the process's name.
fn ticks(process: &str, field: usize) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let after_name = stat.rsplit_once(')').unwrap().1;
    after_name
        .split_whitespace()
        .skip(field)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap() * TICK_MICROS)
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
