//! Generated consignments as a Protobuf sender would write them.

use prost_reflect::prost::Message;
use prost_reflect::{DeserializeOptions, DynamicMessage, MessageDescriptor};
use waybill_tests::Scratch;

pub const SCHEMA: &str = include_str!("consignment.proto");

pub fn descriptor() -> MessageDescriptor {
    let folder = Scratch::default();
    let file = folder.write("consignment.proto", SCHEMA);
    let mut compiler = protox::Compiler::new([folder.path()]).unwrap();
    let pool = compiler.open_file(file).unwrap().descriptor_pool();
    pool.get_message_by_name("Consignment").unwrap()
}

/// In the registry's framing, as the first message of the schema with this id.
pub fn framed(descriptor: &MessageDescriptor, id: u32, json: &[u8]) -> Vec<u8> {
    let options = DeserializeOptions::new().deny_unknown_fields(false);
    let json = &mut serde_json::Deserializer::from_slice(json);
    let message = DynamicMessage::deserialize_with_options(descriptor.clone(), json, &options);
    let datum = message.unwrap().encode_to_vec();
    [&[0][..], &id.to_be_bytes(), &[0], &datum].concat()
}
