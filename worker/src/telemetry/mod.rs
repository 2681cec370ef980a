//! Logs, metrics and probes.

mod histograms;
mod http;
mod logs;
mod process;
mod prometheus;

use waybill_engine::telemetry::health;
pub use waybill_engine::telemetry::{NotReady, Pulse, Throttle};

pub use http::serve;
pub use logs::{LogOptions, print_error};
pub use prometheus::{install_metrics, render_metrics, set_lag};
