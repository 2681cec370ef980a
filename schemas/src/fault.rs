//! What is wrong with a record that is being decoded, and where.

use crate::{Reason, Rejection, limits};

/// The path grows as the fault returns through each level. Boxed, to keep results in registers.
#[derive(Debug)]
pub(crate) struct Fault(Box<(String, Rejection)>);

/// A field's name or an entry's index.
pub(crate) trait Place: Copy {
    fn prefix(self, path: &mut String);
}

impl Place for &str {
    #[cold]
    fn prefix(self, path: &mut String) {
        path.insert_str(0, &format!(".{self}"));
    }
}

impl Place for usize {
    #[cold]
    fn prefix(self, path: &mut String) {
        path.insert_str(0, &format!("[{self}]"));
    }
}

impl Fault {
    /// An Avro datum does not fit its schema.
    #[cold]
    pub fn malformed(cause: impl Into<String>) -> Self {
        Self(Box::new((String::new(), Rejection::undecodable(cause))))
    }

    #[cold]
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self(Box::new((String::new(), Rejection::invalid(cause))))
    }

    #[cold]
    pub fn at(mut self, place: impl Place) -> Self {
        place.prefix(&mut self.0.0);
        self
    }
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        let (path, Rejection { reason, message }) = *fault.0;
        let message = match path.trim_start_matches('.') {
            "" => message,
            path => format!("{path}: {message}"),
        };
        match reason {
            Reason::Undecodable => {
                Self::undecodable(format!("the value does not fit its Avro schema: {message}"))
            }
            _ => Self::new(reason, message),
        }
    }
}

/// A new entry to fill, unless the list is at the limit.
#[inline]
pub(crate) fn append<T: Default>(list: &mut Vec<T>) -> Result<&mut T, Fault> {
    if list.len() == limits::ITEMS {
        return Err(Fault::invalid(format!(
            "more than the limit of {} entries",
            limits::ITEMS
        )));
    }
    Ok(list.push_mut(T::default()))
}
