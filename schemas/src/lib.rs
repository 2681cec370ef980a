//! What is on the wire: event types and their JSON and Avro codecs.
