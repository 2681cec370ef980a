//! Reads Avro's primitives from a datum, never trusting a length that the datum claims.

use super::schema::Schema;
use crate::fault::Fault;

/// Nulls and empty records take no bytes, so a datum's length alone does not bound the work.
const FREE_VALUES: usize = 16_384;
const VALUES_PER_BYTE: usize = 8;

pub(crate) struct Cursor<'a> {
    pub(crate) rest: &'a [u8],
    pub(crate) schema: &'a Schema,
    values_left: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(datum: &'a [u8], schema: &'a Schema) -> Self {
        Self {
            rest: datum,
            schema,
            values_left: FREE_VALUES + VALUES_PER_BYTE * datum.len(),
        }
    }

    /// Bytes left over mean that the datum was written with some other schema.
    pub(crate) fn finish(&self) -> Result<(), Fault> {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(Fault::malformed(format!("{left} bytes are left over"))),
        }
    }

    #[inline]
    pub(crate) fn count_values(&mut self, count: usize) -> Result<(), Fault> {
        let left = self.values_left.checked_sub(count);
        self.values_left =
            left.ok_or_else(|| Fault::malformed("it claims more values than its bytes can hold"))?;
        Ok(())
    }

    #[inline]
    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8], Fault> {
        self.rest.split_off(..length).ok_or_else(cut_short)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    pub(crate) fn long(&mut self) -> Result<i64, Fault> {
        match *self.rest {
            [byte @ ..0x80, ref rest @ ..] => {
                self.rest = rest;
                Ok(unzigzag(byte.into()))
            }
            _ => long_from(|| self.array().map(|[byte]| byte))?
                .ok_or_else(|| Fault::malformed("a number has more than 64 bits")),
        }
    }

    #[inline]
    pub(crate) fn bytes(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.long()?;
        self.take(usize::try_from(length).unwrap_or(usize::MAX))
    }

    #[inline]
    pub(crate) fn text(&mut self) -> Result<&'a str, Fault> {
        str::from_utf8(self.bytes()?).map_err(|_| Fault::malformed("a string is not UTF-8"))
    }

    /// The branch of a union, or the symbol of an enum, that the datum names next.
    #[inline]
    pub(crate) fn choice<'c, T>(&mut self, choices: &'c [T]) -> Result<&'c T, Fault> {
        let index = self.long()?;
        let chosen = usize::try_from(index)
            .ok()
            .and_then(|index| choices.get(index));
        chosen.ok_or_else(|| Fault::malformed(format!("a union or enum has no choice {index}")))
    }

    /// Calls `read` for each entry of an array or a map.
    #[inline]
    pub(crate) fn entries(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut index = 0;
        loop {
            let count = match self.long()? {
                0 => return Ok(()),
                // A negative count is followed by the size of the block.
                count @ ..0 => self.long().map(|_| count.unsigned_abs())?,
                count => count.unsigned_abs(),
            };
            self.count_values(usize::try_from(count).unwrap_or(usize::MAX))?;
            for _ in 0..count {
                read(self).map_err(|fault| fault.at(index))?;
                index += 1;
            }
        }
    }
}

/// Reads a variable-length number a byte at a time. `None` if it does not end within 64 bits.
pub(crate) fn long_from<E>(mut next: impl FnMut() -> Result<u8, E>) -> Result<Option<i64>, E> {
    let mut bits = 0;
    for shift in (0..64).step_by(7) {
        let byte = next()?;
        bits |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok((shift < 63 || byte < 2).then(|| unzigzag(bits)));
        }
    }
    Ok(None)
}

#[inline]
fn unzigzag(bits: u64) -> i64 {
    (bits >> 1) as i64 ^ -((bits & 1) as i64)
}

#[cold]
fn cut_short() -> Fault {
    Fault::malformed("it ends too soon")
}
