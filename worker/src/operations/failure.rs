//! Why an operation was not done, in the kinds that a caller tells apart.

use waybill_memory::Error;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    NotSignedIn(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Missing(String),
    /// Someone or something else got there first.
    #[error("{0}")]
    Stale(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    TooMany(&'static str),
    #[error("{0}")]
    Unavailable(String),
    /// Its cause can name hosts and files, so it is for the operator.
    #[error("{0:#}")]
    Broken(anyhow::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::HoldChanged(_) => Self::Stale(
                "this hold has changed since it was opened: the consignment was sent again, or is held for more".into(),
            ),
            Error::NoSuchMessage(_) => Self::Missing(
                "this hold is no longer open: someone has decided it, or the consignment was sent again".into(),
            ),
            Error::NoSuchConsignment(_) | Error::NoSuchFact { .. } => Self::Missing(error.to_string()),
            Error::NoAuditStore => Self::Unavailable(error.to_string()),
            error if error.is_refusal() => Self::Invalid(error.to_string()),
            error => Self::Broken(error.into()),
        }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Broken(error)
    }
}
