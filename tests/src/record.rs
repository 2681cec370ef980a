//! A Kafka record, to send or as read.

use std::ffi::CStr;
use std::{ptr, slice};

use rdkafka::Message;
use rdkafka::bindings::{rd_kafka_header_get_all, rd_kafka_message_headers};
use rdkafka::message::{BorrowedMessage, Header, OwnedHeaders};
use rdkafka::types::RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR as FOUND;
use serde_json::Value;

/// Header names are bytes here, as on the wire: the tests send some that are not UTF-8.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Record {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    /// When sending, `None` is now.
    pub timestamp: Option<i64>,
    /// When sending, `None` is where Java's producer puts the key.
    pub partition: Option<i32>,
    pub offset: i64,
}

impl Record {
    pub fn new(key: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) -> Self {
        Self {
            key: Some(key.into()),
            value: Some(value.into()),
            ..Self::default()
        }
    }

    pub fn with_header(mut self, name: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) -> Self {
        self.headers.push((name.into(), Some(value.into())));
        self
    }

    /// The last header of this name, as text.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().rfind(|(n, _)| n == name.as_bytes())?;
        str::from_utf8(value.as_deref()?).ok()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(self.value.as_deref().expect("a value")).expect("a JSON value")
    }

    pub(crate) fn read(message: &BorrowedMessage) -> Self {
        Self {
            key: message.key().map(Vec::from),
            value: message.payload().map(Vec::from),
            headers: (0..).map_while(|at| raw_header(message, at)).collect(),
            timestamp: message.timestamp().to_millis(),
            partition: Some(message.partition()),
            offset: message.offset(),
        }
    }

    #[allow(unsafe_code)]
    pub(crate) fn headers_to_send(&self) -> OwnedHeaders {
        let headers = self.headers.iter();
        headers.fold(OwnedHeaders::new(), |all, (name, value)| {
            // SAFETY: `insert` hands the name's pointer and length to C, and never decodes it.
            let key = unsafe { str::from_utf8_unchecked(name) };
            let value = value.as_ref();
            all.insert(Header { key, value })
        })
    }
}

/// rdkafka's own accessor panics on a name that is not UTF-8.
#[allow(unsafe_code)]
fn raw_header(message: &BorrowedMessage, at: usize) -> Option<(Vec<u8>, Option<Vec<u8>>)> {
    let mut all = ptr::null_mut();
    let mut name = ptr::null();
    let mut value = ptr::null();
    let mut size = 0;
    // SAFETY: the pointers that librdkafka fills in live as long as the message, and are copied here.
    unsafe {
        let found = rd_kafka_message_headers(message.ptr(), &mut all) == FOUND
            && rd_kafka_header_get_all(all, at, &mut name, &mut value, &mut size) == FOUND;
        found.then(|| {
            let value = (!value.is_null()).then(|| slice::from_raw_parts(value.cast(), size));
            let name = CStr::from_ptr(name).to_bytes();
            (name.to_vec(), value.map(Vec::from))
        })
    }
}
