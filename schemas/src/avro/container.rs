//! Splits an Avro container file into datums, a block at a time.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use apache_avro::Codec;

use super::{Reader, SchemaError};
use crate::Rejection;
use crate::from_avro::cursor::{Cursor, long_from};
use crate::spelling::quoted;

/// Writers make blocks of about 64 KiB.
const MOST_BLOCK_BYTES: usize = 64 << 20;
const MOST_HEADER_ENTRIES: u64 = 1_000;

#[derive(Debug, thiserror::Error)]
pub enum ContainerError {
    #[error("the Avro file is cut short")]
    CutShort,
    #[error("the Avro file is damaged: {0}")]
    Damaged(String),
    #[error(
        "the Avro file is compressed with {0}: write it with deflate, snappy, zstandard or no codec"
    )]
    Codec(String),
    #[error("the Avro file's schema is {0}")]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for ContainerError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort,
            _ => Self::Io(error),
        }
    }
}

fn damaged(cause: impl ToString) -> ContainerError {
    ContainerError::Damaged(cause.to_string())
}

pub struct Container<R> {
    file: R,
    reader: Arc<Reader>,
    codec: Codec,
    marker: [u8; 16],
    block: Vec<u8>,
    read: usize,
    datums_left: u64,
}

impl Container<()> {
    /// What every container file starts with.
    pub const MAGIC: &[u8; 4] = b"Obj\x01";
}

impl<R: BufRead> Container<R> {
    pub fn open(mut file: R) -> Result<Self, ContainerError> {
        apache_avro::util::max_allocation_bytes(MOST_BLOCK_BYTES);
        if array(&mut file)? != *Container::MAGIC {
            return Err(damaged("it does not start as one"));
        }
        let (schema, codec) = header(&mut file)?;
        Ok(Self {
            reader: Reader::new(&schema, &[])?.into(),
            codec: codec
                .parse()
                .map_err(|_| ContainerError::Codec(quoted(&codec)))?,
            marker: array(&mut file)?,
            file,
            block: Vec::new(),
            read: 0,
            datums_left: 0,
        })
    }

    /// Reads this file's datums.
    pub fn reader(&self) -> &Arc<Reader> {
        &self.reader
    }

    /// The next datum, or `None` at the end of the file.
    pub fn next_datum(&mut self) -> Result<Option<&[u8]>, ContainerError> {
        while self.datums_left == 0 {
            if self.read < self.block.len() {
                return Err(damaged("a block has bytes left over"));
            }
            if self.file.fill_buf()?.is_empty() {
                return Ok(None);
            }
            self.next_block()?;
        }
        let rest = &self.block[self.read..];
        let schema = &self.reader.schema;
        let mut cursor = Cursor::new(rest, schema);
        cursor
            .skip(schema.root, 0)
            .map_err(|fault| damaged(Rejection::from(fault)))?;
        let length = rest.len() - cursor.rest.len();
        if length == 0 {
            return Err(damaged("its records are empty"));
        }
        self.read += length;
        self.datums_left -= 1;
        Ok(Some(&rest[..length]))
    }

    fn next_block(&mut self) -> Result<(), ContainerError> {
        let count = long(&mut self.file)?
            .try_into()
            .map_err(|_| damaged("a block's count is negative"))?;
        let mut block = bytes(&mut self.file)?;
        if array(&mut self.file)? != self.marker {
            return Err(damaged("a block does not end in the file's marker"));
        }
        self.codec.decompress(&mut block).map_err(damaged)?;
        (self.block, self.read, self.datums_left) = (block, 0, count);
        Ok(())
    }
}

/// The schema, and the name of the codec.
fn header(file: &mut impl Read) -> Result<(String, String), ContainerError> {
    let mut schema = String::new();
    let mut codec = "null".to_owned();
    loop {
        let count = long(file)?;
        match count {
            0 => return Ok((schema, codec)),
            _ if count.unsigned_abs() > MOST_HEADER_ENTRIES => {
                return Err(damaged("its header is too long"));
            }
            ..0 => drop(long(file)?),
            _ => {}
        }
        for _ in 0..count.unsigned_abs() {
            match (&*bytes(file)?, bytes(file)?) {
                (b"avro.schema", text) => schema = String::from_utf8(text).map_err(damaged)?,
                (b"avro.codec", text) => codec = String::from_utf8(text).map_err(damaged)?,
                _ => {}
            }
        }
    }
}

fn array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn long(file: &mut impl Read) -> Result<i64, ContainerError> {
    long_from(|| array(file).map(|[byte]| byte))?
        .ok_or_else(|| damaged("a number has more than 64 bits"))
}

fn bytes(file: &mut impl Read) -> Result<Vec<u8>, ContainerError> {
    let length = usize::try_from(long(file)?)
        .ok()
        .filter(|length| *length <= MOST_BLOCK_BYTES);
    let length = length.ok_or_else(|| {
        damaged(format!(
            "a block is over the limit of {MOST_BLOCK_BYTES} bytes"
        ))
    })?;
    let mut bytes = Vec::new();
    match file.take(length as u64).read_to_end(&mut bytes)? == length {
        true => Ok(bytes),
        false => Err(ContainerError::CutShort),
    }
}
