//! `waybill run` as a child process.

use std::ffi::OsString;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use crate::binary::without;
use crate::{Metrics, Port, Process, get, wait_for, wait_until};

/// How to start a worker. Keep it to start another the same way.
#[derive(Clone)]
pub struct Launch {
    program: PathBuf,
    args: Vec<OsString>,
    variables: Vec<(String, String)>,
}

impl Launch {
    pub fn new(program: &Path) -> Self {
        Self {
            program: program.to_owned(),
            args: Vec::new(),
            variables: Vec::new(),
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn instance(self, name: &str) -> Self {
        self.args(["--instance", name])
    }

    /// A librdkafka setting.
    pub fn set(self, key: &str, value: &str) -> Self {
        self.args(["-X", &format!("{key}={value}")])
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Gives a flag that is already there another value.
    pub fn replace(mut self, flag: &str, value: &str) -> Self {
        let at = self.args.iter().position(|arg| arg == flag).expect(flag);
        self.args[at + 1] = value.into();
        self
    }

    /// Starts the process, and does not wait for it to be ready.
    pub fn start(&self) -> Worker {
        let port = Port::free();
        let mut command = without(&["WAYBILL_"], &self.program);
        command.args(["run", "--listen", &port.to_string()]);
        command.args(&self.args).envs(self.variables.clone());
        let process = Process::start(&format!("the worker on {port}"), &mut command);
        Worker { process, port }
    }
}

/// A [`Process`] with probes and metrics.
pub struct Worker {
    process: Process,
    pub port: Port,
}

impl Worker {
    /// The status of `/healthz` or `/readyz`, if it answers.
    pub fn probe(&self, path: &str) -> Option<u16> {
        self.get(path).map(|(status, _)| status)
    }

    pub fn get(&self, path: &str) -> Option<(u16, String)> {
        get(&format!("http://{}{path}", self.port))
    }

    #[track_caller]
    pub fn wait_until_ready(&mut self) {
        wait_until("the worker to be ready", || {
            self.assert_running();
            self.probe("/readyz") == Some(200)
        });
    }

    /// Waits until `/readyz` gives a reason that holds `words`, and returns that one.
    #[track_caller]
    pub fn wait_until_held(&self, words: &str) -> String {
        wait_for(&format!("/readyz to say {words:?}"), || {
            let (_, reasons) = self.get("/readyz").filter(|(status, _)| *status == 503)?;
            reasons
                .lines()
                .find(|why| why.contains(words))
                .map(String::from)
        })
    }

    /// SIGTERM, once the worker is far enough on to catch it, which it is before it listens.
    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        wait_until("the worker to listen", || {
            self.assert_running();
            self.probe("/healthz").is_some()
        });
        self.process.terminate()
    }

    #[track_caller]
    pub fn metrics(&self) -> Metrics {
        Metrics(wait_for("the worker's metrics", || self.get("/metrics")).1)
    }

    /// How many partitions of this topic it reports lag for, which are those that it owns.
    pub fn partitions(&self, topic: &str) -> usize {
        let lags = self.metrics();
        lags.series("waybill_consumer_lag", &[("topic", topic)])
            .len()
    }
}

impl Deref for Worker {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Worker {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
