//! The few calls that we make straight to librdkafka. The `rdkafka` crate panics on a header name
//! that is not UTF-8, looks a topic up by name for every record, and flushes in steps of 100 ms.
#![allow(unsafe_code)]

mod admin;
mod token;

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rdkafka::bindings as c;
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::message::BorrowedMessage;
use rdkafka::producer::{Producer, ThreadedProducer};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientContext, IntoOpaque};

use super::{Diagnostics, Summary};
pub use admin::{Ask, Describing, Description, Operation, TopicId, describe};
pub use token::OwnClient;

pub type Header<'a> = (&'a [u8], Option<&'a [u8]>);

/// A message's headers, whatever bytes their names hold.
pub fn headers<'a>(message: &'a BorrowedMessage<'_>) -> impl Iterator<Item = Header<'a>> {
    let mut list = ptr::null_mut();
    // SAFETY: the message is alive, and the list, if there is one, belongs to it.
    let found = unsafe { c::rd_kafka_message_headers(message.ptr(), &mut list) }
        == RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR;
    (0..).take_while(move |_| found).map_while(move |index| {
        let mut name = ptr::null();
        let mut value = ptr::null();
        let mut length = 0;
        // SAFETY: on success the name is a C string and the value is null or `length` bytes, and
        // both live as long as the message.
        unsafe {
            let code = c::rd_kafka_header_get_all(list, index, &mut name, &mut value, &mut length);
            (code == RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR).then(|| {
                (
                    CStr::from_ptr(name).to_bytes(),
                    (!value.is_null()).then(|| std::slice::from_raw_parts(value.cast(), length)),
                )
            })
        }
    })
}

pub fn last_header<'a>(message: &'a BorrowedMessage<'_>, name: &str) -> Option<&'a [u8]> {
    let named = headers(message).filter(|(found, _)| *found == name.as_bytes());
    named.last()?.1
}

/// Waits until every record is delivered or has failed.
pub fn flush(
    producer: &ThreadedProducer<Diagnostics>,
    timeout: Duration,
) -> Result<(), RDKafkaErrorCode> {
    // SAFETY: the producer is alive, and its own thread serves the delivery reports.
    outcome(unsafe { c::rd_kafka_flush(producer.client().native_ptr(), millis(timeout)) })
}

/// Asks any broker for metadata: that of the topics which the client uses, and not the whole cluster's.
/// Gives the id of the one that answered, or of the first that it lists if we knew it only by its address.
pub fn ping(
    client: &Client<impl ClientContext>,
    timeout: Duration,
) -> Result<i32, RDKafkaErrorCode> {
    let mut answer = ptr::null();
    // SAFETY: the client is alive. On success the metadata is valid, with as many brokers as it counts, and is ours to destroy.
    unsafe {
        let client = client.native_ptr();
        outcome(c::rd_kafka_metadata(
            client,
            0,
            ptr::null_mut(),
            &mut answer,
            millis(timeout),
        ))?;
        let metadata = &*answer;
        let broker = match metadata.orig_broker_id {
            ..0 if metadata.broker_cnt > 0 => (*metadata.brokers).id,
            id => id,
        };
        c::rd_kafka_metadata_destroy(answer);
        Ok(broker)
    }
}

fn millis(time: Duration) -> i32 {
    time.as_millis().try_into().unwrap_or(i32::MAX)
}

/// Ends the process without running C's exit handlers. A client that a dead broker holds up is left
/// behind, and the handlers would free OpenSSL's and the allocator's state under its threads.
pub fn exit_now(code: std::process::ExitCode) -> ! {
    let code = (0..=u8::MAX)
        .find(|number| code == (*number).into())
        .unwrap_or(1);
    // SAFETY: this call takes no pointer and does not return.
    unsafe { libc::_exit(code.into()) }
}

fn outcome(code: RDKafkaRespErr) -> Result<(), RDKafkaErrorCode> {
    if code == RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR {
        Ok(())
    } else {
        Err(code.into())
    }
}

/// One record to produce. With no partition, the key decides.
#[derive(Clone, Copy)]
pub struct Outgoing<'a, Headers> {
    pub partition: Option<i32>,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    pub headers: Headers,
}

/// A summary as a record's opaque pointer, which comes back in its delivery report.
pub struct Attached(pub Summary);

impl IntoOpaque for Attached {
    fn into_ptr(self) -> *mut c_void {
        self.0.map_or(ptr::null_mut(), Arc::into_ptr)
    }

    unsafe fn from_ptr(pointer: *mut c_void) -> Self {
        // SAFETY: the caller has it from `into_ptr`, and uses it once.
        Self((!pointer.is_null()).then(|| unsafe { Arc::from_ptr(pointer) }))
    }
}

/// A producer's handle on one topic.
pub struct Topic {
    handle: *mut c::rd_kafka_topic_t,
    producer: ThreadedProducer<Diagnostics>,
}

// SAFETY: librdkafka's topic handles can be used from any thread.
unsafe impl Send for Topic {}

impl Topic {
    pub fn new(producer: &ThreadedProducer<Diagnostics>, name: &str) -> Result<Self> {
        let c_name = CString::new(name)?;
        // SAFETY: the producer is alive and the name is a C string, which is copied.
        let handle = unsafe {
            c::rd_kafka_topic_new(
                producer.client().native_ptr(),
                c_name.as_ptr(),
                ptr::null_mut(),
            )
        };
        (!handle.is_null())
            .then(|| Self {
                handle,
                producer: producer.clone(),
            })
            .with_context(|| format!("{name:?} is no topic name"))
    }

    /// Queues a copy of the record, or fails at once.
    pub fn send<'a>(
        &self,
        record: Outgoing<'_, impl Iterator<Item = Header<'a>>>,
        summary: &Summary,
    ) -> Result<(), RDKafkaErrorCode> {
        use c::rd_kafka_vtype_t::*;

        let parts = |bytes: Option<&[u8]>| {
            bytes.map_or((ptr::null(), 0), |bytes| (bytes.as_ptr(), bytes.len()))
        };
        let (key, key_length) = parts(record.key);
        let (value, value_length) = parts(record.value);
        let mut list: *mut c::rd_kafka_headers_t = ptr::null_mut();
        let attached = Attached(summary.clone()).into_ptr();
        // SAFETY: each pointer comes with its length and is copied from before the call returns. Each
        // tag is followed by the types that rdkafka.h gives it. The list and what is
        // attached are ours only if the call fails.
        unsafe {
            for (name, value) in record.headers {
                if list.is_null() {
                    list = c::rd_kafka_headers_new(4);
                }
                let (value, length) = parts(value);
                c::rd_kafka_header_add(
                    list,
                    name.as_ptr().cast(),
                    name.len() as isize,
                    value.cast(),
                    length as isize,
                );
            }
            #[rustfmt::skip]
            let code = c::rd_kafka_producev(
                self.producer.client().native_ptr(),
                RD_KAFKA_VTYPE_RKT, self.handle,
                RD_KAFKA_VTYPE_PARTITION, record.partition.unwrap_or(-1),
                RD_KAFKA_VTYPE_MSGFLAGS, c::RD_KAFKA_MSG_F_COPY,
                RD_KAFKA_VTYPE_KEY, key, key_length,
                RD_KAFKA_VTYPE_VALUE, value, value_length,
                RD_KAFKA_VTYPE_HEADERS, list,
                RD_KAFKA_VTYPE_OPAQUE, attached,
                RD_KAFKA_VTYPE_END,
            );
            outcome(code).inspect_err(|_| {
                drop(Attached::from_ptr(attached));
                if !list.is_null() {
                    c::rd_kafka_headers_destroy(list);
                }
            })
        }
    }
}

impl Drop for Topic {
    fn drop(&mut self) {
        // SAFETY: we hold one reference to the handle, and its producer outlives this call.
        unsafe { c::rd_kafka_topic_destroy(self.handle) }
    }
}
