//! Contributors that panic, stall or fail, in a program built on the library.

use std::path::PathBuf;
use std::sync::LazyLock;

use waybill_tests::{Kafka, Launch, Pipeline, Record, Scratch, example, wait_until};

use crate::worker::good;

fn faulty(pipeline: &Pipeline) -> Launch {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| example("faulty_contributor"));
    pipeline.worker_from(&PROGRAM).args(["--threads", "3"])
}

fn on(partition: i32, id: &str) -> Record {
    Record {
        partition: Some(partition),
        ..good(id)
    }
}

/// An id that stalls its contributor until the file `gate` is written in this folder.
fn stall(folder: &Scratch) -> String {
    format!("stall:{}/gate", folder.path().display())
}

#[test]
fn a_panic_costs_one_dead_letter() {
    let pipeline = Pipeline::new(Kafka::shared(), "panic", 1);
    let log = pipeline.work_through(
        &faulty(&pipeline),
        ["c-1", "panic:A. Sample", "c-3"].map(good),
    );

    assert_eq!(pipeline.audit().assert_exactly_once().enriched, 2);
    let letter = &pipeline.dead_letters()[0];
    assert_eq!(letter.header("waybill.reason"), Some("contributor_failed"));
    assert!(
        letter
            .header("waybill.message")
            .unwrap()
            .contains("misbehave")
    );
    assert!(log.contains("panicked") && !log.contains("Sample"), "{log}");
}

#[test]
fn the_offset_does_not_pass_record_2_of_3_until_it_is_a_dead_letter() {
    let pipeline = Pipeline::new(Kafka::shared(), "second", 2);
    let folder = Scratch::default();
    let worker = faulty(&pipeline).args(["--stuck-after", "2s"]).start();
    let committed = |partition: usize| pipeline.positions(&pipeline.input)[partition].0;
    pipeline.send([on(0, "first")]);
    pipeline.wait_until_drained();

    pipeline.send([on(0, &stall(&folder))]);
    wait_until("the stuck thread to fail /healthz", || {
        worker
            .get("/healthz")
            .is_some_and(|(status, why)| status == 503 && why.contains("contributor"))
    });
    pipeline.send([on(0, "third")]);
    wait_until("the third to settle", || {
        worker.metrics().sum("waybill_passes_count", &[]) == 2.
    });
    pipeline.send([on(1, "elsewhere")]);
    wait_until("a later commit", || committed(1) == 1);
    assert_eq!((committed(0), pipeline.events().len()), (1, 2));

    folder.write("gate", "");
    pipeline.wait_until_drained();
    assert_eq!(pipeline.audit().assert_exactly_once().dead_letters, 1);
    wait_until("/healthz to recover", || {
        worker.probe("/healthz") == Some(200)
    });
}
