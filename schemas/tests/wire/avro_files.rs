//! Container files, as `apache-avro` writes them.

use apache_avro::{Codec, Schema, Writer};
use waybill_schemas::Consignment;
use waybill_schemas::avro::{CONSIGNMENT, Container, ContainerError};

use crate::consignments::{example, meant};
use crate::oracle;

fn file(codec: &str, blocks: usize) -> Vec<u8> {
    let schema = Schema::parse_str(CONSIGNMENT).unwrap();
    let mut writer =
        Writer::with_codec(&schema, Vec::new(), codec.parse::<Codec>().unwrap()).unwrap();
    for _ in 0..blocks {
        writer
            .extend_from_slice(&[
                oracle::value(&schema, &example()),
                oracle::value(&schema, &example()),
            ])
            .unwrap();
    }
    writer.into_inner().unwrap()
}

pub fn read(file: &[u8]) -> Result<Vec<Consignment>, ContainerError> {
    let mut container = Container::open(file)?;
    let mut all = Vec::new();
    let reader = container.reader().clone();
    while let Some(datum) = container.next_datum()? {
        all.push(reader.consignment(datum).unwrap());
    }
    Ok(all)
}

#[test]
fn every_codec_is_read() {
    for codec in ["null", "deflate", "snappy", "zstandard"] {
        assert_eq!(
            read(&file(codec, 3)).unwrap(),
            vec![meant(&example()); 6],
            "{codec}"
        );
    }
    assert_eq!(read(&file("null", 0)).unwrap(), []);
}

#[test]
fn a_cut_file_is_an_error_and_never_a_shorter_file() {
    let whole = file("null", 1);
    let header = file("null", 0).len();
    for length in [0, 3, 10, header - 1]
        .into_iter()
        .chain((header + 1..whole.len()).step_by(37))
    {
        assert!(
            matches!(read(&whole[..length]), Err(ContainerError::CutShort)),
            "{length}"
        );
    }
}

#[test]
fn damage_and_an_unknown_codec_are_named() {
    let mut damaged = file("null", 1);
    *damaged.last_mut().unwrap() ^= 1;
    assert!(read(&damaged).unwrap_err().to_string().contains("marker"));

    let mut other = file("snappy", 1);
    let at = other
        .windows(6)
        .position(|bytes| bytes == b"snappy")
        .unwrap();
    other[at..at + 6].copy_from_slice(b"brotli");
    assert!(
        read(&other)
            .unwrap_err()
            .to_string()
            .contains("compressed with \"brotli\"")
    );
}
