//! The headers by which the recorder knows what it reads: whose it is, and of which version.

use waybill_memory::Version;
use waybill_schemas::{Text, header};

use super::native::Header;
use crate::engine::{Batch, Record};

pub struct Stamp<'a> {
    version: String,
    /// Empty after a redrive, and `None` for what came from the input topic.
    resubmission: Option<&'a [u8]>,
}

impl<'a> Stamp<'a> {
    /// `incarnation` tells the input topic from an earlier one of its name.
    pub fn of(batch: &'a Batch, record: &Record, incarnation: Option<&Text>) -> Self {
        let first_read = || {
            let provenance = batch.provenance(record).expect("the batch came from Kafka");
            Version {
                time: provenance.time,
                source: provenance.source,
                incarnation: incarnation.filter(|_| !batch.is_retry).cloned(),
            }
        };
        let kept: Option<Version> = batch.own_header(record, header::VERSION);
        let resubmission = || {
            batch
                .header(record, header::RESUBMISSION)
                .unwrap_or_default()
        };
        Self {
            version: kept.unwrap_or_else(first_read).to_string(),
            resubmission: batch.is_retry.then(resubmission),
        }
    }

    pub fn headers(&self) -> impl Iterator<Item = Header<'_>> + Clone {
        let version = (header::VERSION.as_bytes(), Some(self.version.as_bytes()));
        let resubmission = self
            .resubmission
            .map(|id| (header::RESUBMISSION.as_bytes(), Some(id)));
        std::iter::once(version).chain(resubmission)
    }
}
