//! Holds the codecs to their schemas, to `apache-avro`, and to what senders really write.

mod avro_damage;
mod avro_evolution;
mod avro_files;
mod avro_schemas;
mod consignments;
mod described;
mod first_release;
mod json_examples;
mod json_properties;
mod json_writing;
mod oracle;
mod sheets;
