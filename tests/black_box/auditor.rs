//! The auditor finds each kind of fault.

use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use waybill_tests::{Audit, Kafka, PATIENCE, Pipeline, Record};

#[test]
fn it_counts_what_is_lost_doubled_misplaced_and_uncommitted() {
    let pipeline = Pipeline::new(Kafka::shared(), "auditor", 1);
    pipeline.send((0..5).map(|_| Record::new("one key", "{}")));
    let inputs = pipeline.kafka.read(&pipeline.input);

    let forger: BaseProducer = pipeline.kafka.client().create().unwrap();
    let output = &pipeline.output;
    let dead = &pipeline.dead_letter;
    for (topic, input) in [
        (output, 0),
        (output, 2),
        (output, 1),
        (output, 3),
        (dead, 3),
    ] {
        let key = "test.serial";
        let value = inputs[input].header(key);
        let headers = OwnedHeaders::new().insert(Header { key, value });
        let record = BaseRecord::to(topic).key("one key").payload("{}");
        forger.send(record.headers(headers)).unwrap();
    }
    forger.flush(PATIENCE).unwrap();

    let expected = Audit {
        inputs: 5,
        enriched: 4,
        dead_letters: 1,
        lost: 1,
        duplicated: 1,
        out_of_order: 1,
        lag: 5,
    };
    assert_eq!(pipeline.audit(), expected);
}
