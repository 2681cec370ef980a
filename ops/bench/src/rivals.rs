//! Starts the two contenders that Waybill is measured against.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use waybill_tests::{Pipeline, Process, Scratch, cached, run};

use crate::stage::{Format, in_repository};

/// The compiled baseline, and its class path.
static BASELINE: LazyLock<(Scratch, String)> = LazyLock::new(|| {
    let libraries = cached("streams-4.4.0", |folder| {
        let fetch = [
            "-B",
            "-q",
            "dependency:copy-dependencies",
            "-f",
            &in_repository("ops/bench/streams/pom.xml"),
        ];
        run(Command::new("mvn")
            .args(fetch)
            .arg(format!("-DoutputDirectory={}", folder.display())));
    });
    let classes = Scratch::default();
    let path = format!("{}:{}/*", classes.path().display(), libraries.display());
    let source = in_repository("ops/bench/streams/Baseline.java");
    run(jdk("javac")
        .args([
            "-Xlint:all,-classfile,-path",
            "-Werror",
            "-cp",
            &path,
            &source,
            "-d",
        ])
        .arg(classes.path()));
    (classes, path)
});

fn jdk(tool: &str) -> Command {
    Command::new(std::env::var_os("JAVA_HOME").map_or_else(
        || tool.into(),
        |home| PathBuf::from(home).join("bin").join(tool),
    ))
}

pub fn java_version() -> String {
    run(jdk("java").arg("--version"))
        .lines()
        .next()
        .unwrap_or_default()
        .into()
}

fn topics(pipeline: &Pipeline<'_>, events: &str) -> [String; 5] {
    [
        pipeline.kafka.brokers(),
        pipeline.group.clone(),
        pipeline.input.clone(),
        pipeline.output.clone(),
        events.into(),
    ]
}

/// `settings` is `tuned` or `default`.
pub fn baseline(pipeline: &Pipeline<'_>, events: &str, format: Format, settings: &str) -> Process {
    let mut java = jdk("java");
    java.args([
        "-Xms1g",
        "-Xmx1g",
        "-XX:+UseParallelGC",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        "-cp",
        &BASELINE.1,
        "Baseline",
    ]);
    Process::start(
        "the baseline",
        java.args(topics(pipeline, events)).args([
            format.as_str(),
            settings,
            &in_repository("schemas"),
        ]),
    )
}

pub fn floor(pipeline: &Pipeline<'_>, events: &str) -> Process {
    Process::start(
        "the floor",
        Command::new(std::env::current_exe().unwrap())
            .arg("floor")
            .args(topics(pipeline, events)),
    )
}
