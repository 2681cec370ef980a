//! Finds every contributor that is linked into the program, and builds each from its settings.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Contributor, Declaration, Setup, SetupError, Untyped};

/// Makes a [`Contributor`] known to [`Registration::all`].
#[macro_export]
macro_rules! register {
    ($contributor:ty) => {
        $crate::__inventory::submit!($crate::Registration::of::<$contributor>());
    };
}

type Built = Result<Option<Arc<dyn Untyped>>, SetupError>;

pub struct Registration {
    pub name: &'static str,
    pub about: &'static str,
    pub declare: fn() -> Declaration,
    pub settings_schema: fn() -> schemars::Schema,
    /// Takes the contributor's table of settings.
    pub build: fn(serde_json::Value, &mut Setup) -> Built,
}

inventory::collect!(Registration);

impl Registration {
    pub const fn of<C: Contributor>() -> Self {
        Self {
            name: C::NAME,
            about: C::ABOUT,
            declare: Declaration::of::<C>,
            settings_schema: || schemars::schema_for!(C::Settings),
            build: |settings, setup| {
                Ok(C::new(serde_path_to_error::deserialize(settings)?, setup)?
                    .map(|built| Arc::new(built) as _))
            },
        }
    }

    /// In order of name, since the linker's order is unspecified.
    pub fn all() -> Vec<&'static Self> {
        let mut all: Vec<_> = inventory::iter::<Self>().collect();
        all.sort_by_key(|registration| registration.name);
        all
    }
}

/// The settings of a contributor that has none.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}
