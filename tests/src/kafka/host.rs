//! Where a broker's JVM runs: in a container if one can be had, else on this machine.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, ensure};
use testcontainers::core::{AccessMode, CmdWaitFor, ExecCommand, Mount};
use testcontainers::runners::SyncRunner;
use testcontainers::{Container, GenericImage, ImageExt};

use crate::{Process, Scratch, cached, run};

const VERSION: &str = "4.4.0";

enum Source {
    Image(String),
    Jars(PathBuf),
}

static SOURCE: LazyLock<Source> = LazyLock::new(|| {
    let image = env::var("WAYBILL_TEST_KAFKA_IMAGE").unwrap_or(format!("apache/kafka:{VERSION}"));
    let tried = match env::var("WAYBILL_TEST_KAFKA").as_deref() {
        Ok("container") => Ok(()),
        Ok("jars") => Err(anyhow::anyhow!("WAYBILL_TEST_KAFKA=jars")),
        Ok(other) => panic!("WAYBILL_TEST_KAFKA is {other:?}: use container or jars"),
        Err(_) => try_container(&image),
    };
    let (source, story) = match tried {
        Ok(()) => (Source::Image(image.clone()), format!("the image {image}")),
        Err(why) => (
            Source::Jars(fetch_jars()),
            format!("the {VERSION} jars on the local JVM ({why})"),
        ),
    };
    // Straight to stderr, past the test runner's capture.
    let _ = writeln!(std::io::stderr(), "Apache Kafka runs from {story}");
    source
});

fn fetch_jars() -> PathBuf {
    cached(&format!("kafka-{VERSION}"), |folder| {
        run(Command::new("mvn")
            .args(["-B", "-q", "dependency:copy-dependencies", "-f"])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/kafka/pom.xml"))
            .arg(format!("-Dkafka.version={VERSION}"))
            .arg(format!("-DoutputDirectory={}", folder.display())));
    })
}

fn try_container(image: &str) -> anyhow::Result<()> {
    ensure!(cfg!(target_os = "linux"), "host networking needs Linux");
    let folder = Scratch::default();
    let container = container(image, folder.path())?;
    let sees_our_files = shell(&container, "java -version");
    sees_our_files.context("the container does not stay up")?;
    Ok(())
}

/// An idle container that removes itself once `folder` is gone, which needs nothing of this process.
fn container(image: &str, folder: &Path) -> anyhow::Result<Container<GenericImage>> {
    let (name, tag) = image.rsplit_once(':').unwrap_or((image, "latest"));
    let alive = tempfile::Builder::new().tempfile_in(folder)?.keep()?.1;
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    let alive = alive.display();
    let folder = folder.display().to_string();
    let container = GenericImage::new(name, tag)
        .with_entrypoint("/bin/sh")
        .with_cmd(["-c", &format!("while [ -e '{alive}' ]; do sleep 1; done")])
        .with_network("host")
        .with_mount(Mount::bind_mount(&folder, &folder).with_access_mode(AccessMode::ReadOnly))
        .with_host_config_modifier(|config| config.auto_remove = Some(true));
    Ok(container.start()?)
}

fn shell(container: &Container<GenericImage>, script: &str) -> anyhow::Result<String> {
    let command = ExecCommand::new(["/bin/sh", "-c", script]);
    let mut done = container.exec(command.with_cmd_ready_condition(CmdWaitFor::exit_code(0)))?;
    Ok(String::from_utf8_lossy(&done.stdout_to_vec()?).into_owned())
}

pub enum Host {
    Container(Box<Container<GenericImage>>),
    Local(Option<Process>),
}

impl Host {
    /// The broker can read `folder`, under the same path.
    pub fn new(folder: &Path) -> Self {
        match &*SOURCE {
            Source::Image(image) => Self::Container(Box::new(container(image, folder).unwrap())),
            Source::Jars(_) => Self::Local(None),
        }
    }

    pub fn jars(&self) -> String {
        match &*SOURCE {
            Source::Image(_) => "/opt/kafka/libs".to_owned(),
            Source::Jars(folder) => folder.display().to_string(),
        }
    }

    pub fn data_folder(&self, folder: &Path, id: usize) -> String {
        match self {
            Self::Container(_) => "/tmp/kafka-data".to_owned(),
            Self::Local(_) => format!("{}/data-{id}", folder.display()),
        }
    }

    pub fn start(&mut self, script: &str) {
        match self {
            Self::Container(container) => {
                let detached = format!("({script}) >/tmp/log 2>&1 </dev/null & echo $! >/tmp/pid");
                shell(container, &detached).unwrap();
            }
            Self::Local(process) => {
                let mut shell = Command::new("sh");
                *process = Some(Process::start("a broker", shell.args(["-c", script])));
            }
        }
    }

    /// Runs a script to its end.
    pub fn run(&self, script: &str) {
        match self {
            Self::Container(container) => shell(container, script).unwrap(),
            Self::Local(_) => run(Command::new("sh").args(["-c", script])),
        };
    }

    pub fn assert_running(&mut self) {
        match self {
            Self::Container(container) => {
                let look = "kill -0 $(cat /tmp/pid) || { echo The broker ended:; cat /tmp/log; }";
                let complaint = shell(container, look).unwrap();
                assert!(complaint.is_empty(), "{complaint}");
            }
            Self::Local(process) => process.as_mut().expect("a live broker").assert_running(),
        }
    }

    pub fn kill(&mut self) {
        match self {
            Self::Container(container) => {
                drop(shell(container, "kill -9 $(cat /tmp/pid)").unwrap())
            }
            Self::Local(process) => *process = None,
        }
    }

    pub fn process_id(&self) -> Option<u32> {
        match self {
            Self::Container(_) => None,
            Self::Local(process) => process.as_ref().map(Process::id),
        }
    }
}
