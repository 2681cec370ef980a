//! Enriches parcel consignments from Kafka on a blackboard, exactly once.
