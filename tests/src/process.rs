//! Child processes and folders that do not outlive the test run, even a killed one.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use tempfile::{NamedTempFile, TempDir};

use crate::{wait_for, wait_until};

/// Runs a command to its end and returns its stdout. It must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot run {command:?}: {error}. Is it installed?"),
    };
    let stdout = text(&output.stdout);
    let stderr = text(&output.stderr);
    let status = output.status;
    assert!(
        status.success(),
        "{command:?}: {status}\n{}\n{stderr}",
        last_lines(&stdout, 5)
    );
    stdout
}

fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A shell that waits on a pipe from this process, and cleans up if the pipe closes under it.
struct CleanUp(Child);

impl CleanUp {
    fn new(clean_up: &str, target: impl AsRef<OsStr>) -> Self {
        let shell = Command::new("sh")
            .args(["-c", &format!("read -r _; {clean_up} \"$0\"")])
            .arg(target)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Out of reach of the Ctrl-C that ends the tests.
            .process_group(0)
            .spawn();
        Self(shell.expect("a shell"))
    }
}

impl Drop for CleanUp {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A temporary folder.
pub struct Scratch {
    folder: TempDir,
    _clean_up: CleanUp,
}

impl Default for Scratch {
    fn default() -> Self {
        let folder = TempDir::with_prefix("waybill-").expect("a temporary folder");
        Self {
            // The pause lets the servers that write here die first.
            _clean_up: CleanUp::new("sleep 1; rm -rf", folder.path()),
            folder,
        }
    }
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file here and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path().join(name);
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }
}

/// A running program with its stdout and stderr captured. Killed when dropped.
pub struct Process {
    name: String,
    child: Child,
    log: NamedTempFile,
    clean_up: Option<CleanUp>,
}

impl Process {
    pub fn start(name: &str, command: &mut Command) -> Self {
        let log = NamedTempFile::with_prefix("waybill-log-").unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(log.as_file().try_clone().unwrap())
            .stderr(log.as_file().try_clone().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {name}: {error}. Is it installed?"));
        let clean_up = format!("kill -KILL {}; rm -f", child.id());
        Self {
            name: name.to_owned(),
            clean_up: Some(CleanUp::new(&clean_up, log.path())),
            child,
            log,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        text(&fs::read(self.log.path()).unwrap())
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        let what = format!("{} to log {words:?}", self.name);
        wait_until(&what, || self.log().contains(words));
    }

    /// Sends the signal of this name: `TERM`, `STOP`, `CONT`.
    #[track_caller]
    pub fn signal(&mut self, signal: &str) {
        self.assert_running();
        run(Command::new("sh").args(["-c", &format!("kill -{signal} {}", self.id())]));
    }

    /// SIGKILL.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        self.clean_up = None;
        let _ = self.child.wait();
    }

    /// SIGTERM, and the wait for the exit.
    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.wait()
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait_for(&format!("{} to exit", self.name), || self.exit_status())
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().unwrap()?;
        // The process id is free for reuse from now on.
        self.clean_up = None;
        Some(status)
    }

    #[track_caller]
    pub fn assert_running(&mut self) {
        if let Some(status) = self.exit_status() {
            panic!("{} has ended: {status}", self.name);
        }
    }

    /// Resident memory in MiB.
    pub fn memory(&self) -> u64 {
        let kib = run(Command::new("ps").args(["-o", "rss=", "-p", &self.id().to_string()]));
        kib.trim().parse::<u64>().unwrap() / 1024
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let last = last_lines(&self.log(), 40);
            eprintln!("---- the end of the log of {} ----\n{last}", self.name);
        }
    }
}
