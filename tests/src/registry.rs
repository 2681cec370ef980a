//! A real schema registry, a proxy that secures or breaks it, and Confluent's own Avro client.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{
    PASSWORD, Port, Process, Scratch, USER, cached, get, make_certificates, run, wait_until,
};

const APICURIO: &str = "2.3.1.Final";
const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/registry");

/// Apicurio, in memory, on loopback.
pub struct Registry {
    /// Apicurio fails writes that overlap, and a proxy passes on one request at a time.
    door: Proxy,
    _port: Port,
    _process: Process,
}

impl Registry {
    pub fn start() -> Self {
        let folder = fetch_apicurio();
        let port = Port::free();
        let mut java = Command::new("java");
        java.args([
            "-Xmx256m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Dquarkus.http.host=127.0.0.1",
        ]);
        java.arg(format!("-Dquarkus.http.port={}", port.number()))
            .arg("-jar");
        java.arg(folder.join(format!("apicurio-registry-app-{APICURIO}-runner.jar")));
        let mut process = Process::start("the schema registry", &mut java);
        wait_until("the schema registry to start", || {
            process.assert_running();
            get(&format!("http://{port}/apis/ccompat/v6/subjects"))
                .is_some_and(|(status, _)| status == 200)
        });
        Self {
            door: Proxy::start(&format!("http://{port}/apis/ccompat/v6"), false),
            _port: port,
            _process: process,
        }
    }

    /// One for all tests, which keep to subjects of their own.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Registry> = LazyLock::new(Registry::start);
        &SHARED
    }

    pub fn url(&self) -> String {
        self.door.url.clone()
    }

    /// One that a test can break without harm to the others.
    pub fn proxy(&self) -> Proxy {
        Proxy::start(&self.url(), false)
    }

    /// It asks for mutual TLS, and for [`USER`] and [`PASSWORD`].
    pub fn secured_proxy(&self) -> Proxy {
        Proxy::start(&self.url(), true)
    }
}

fn fetch_apicurio() -> PathBuf {
    cached(&format!("apicurio-{APICURIO}"), |folder| {
        let artifact =
            format!("-Dartifact=io.apicurio:apicurio-registry-app:{APICURIO}:tar.gz:all");
        run(Command::new("mvn")
            .args([
                "-B",
                "-q",
                "dependency:copy",
                &artifact,
                "-DoutputDirectory=.",
            ])
            .current_dir(folder));
        let archive = folder.join(format!("apicurio-registry-app-{APICURIO}-all.tar.gz"));
        run(Command::new("tar")
            .arg("xzf")
            .arg(&archive)
            .current_dir(folder));
        fs::remove_file(archive).unwrap();
    })
}

pub struct Proxy {
    pub url: String,
    _process: Process,
    _port: Port,
    folder: Scratch,
}

impl Proxy {
    fn start(registry: &str, secured: bool) -> Self {
        let port = Port::free();
        let folder = Scratch::default();
        folder.write("fault", "");
        let mut python = Command::new("python3");
        python
            .args([
                &format!("{SCRIPTS}/proxy.py"),
                &port.number().to_string(),
                registry,
            ])
            .arg(folder.path());
        if secured {
            make_certificates(folder.path());
            python.arg(format!("{USER}:{PASSWORD}"));
        }
        let mut process = Process::start("the registry's proxy", &mut python);
        wait_until("the proxy to start", || {
            process.assert_running();
            port.is_open()
        });
        let url = format!("http{}://{port}/registry", if secured { "s" } else { "" });
        Self {
            url,
            _process: process,
            _port: port,
            folder,
        }
    }

    /// From now on, fails as `proxy.py` describes. An empty fault heals it.
    pub fn fail(&self, fault: &str) {
        fs::rename(self.folder.write("next", fault), self.file("fault")).unwrap();
    }

    /// One of the files of [`make_certificates`].
    pub fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }
}

/// Runs one action of `client.py`, which uses PyPI's `confluent-kafka` and `fastavro`.
#[track_caller]
pub fn confluent(action: &str, request: Value) -> Value {
    crate::python::python("registry", "client.py", &[action], &request)
}
