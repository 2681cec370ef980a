//! Logs, metrics and probes.

mod boards;
mod health;
mod http;
mod logs;
mod process;
mod prometheus;

pub use boards::BoardTally;
pub use health::{Hold, Pulse};
pub use http::serve;
pub use logs::{LogOptions, Throttle};
pub use prometheus::{install_metrics, render_metrics, set_lag};
