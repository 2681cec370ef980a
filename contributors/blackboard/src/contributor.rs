//! The contributor traits: a typed one to write by hand, and the untyped one that the board runs.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Declaration, Provider, Reads, Setup, SetupError, Stop, Turn, Writes};

/// Works out facts from other facts. It names only facts, never another contributor, and its
/// answer depends on nothing but its settings and what it reads.
pub trait Contributor: Sized + Send + Sync + 'static {
    const NAME: &'static str;
    /// What it does, in a sentence, for the catalogue.
    const ABOUT: &'static str;
    /// Breaks a tie in confidence, and orders a cycle. Higher goes first.
    const PRIORITY: i32 = 0;

    /// Read from its own table of the configuration, which may be empty.
    type Settings: DeserializeOwned + JsonSchema;
    /// `Known`, `Each` or `All`, in an `Option` where it can do without, or a tuple of these.
    type Reads<'a>: Reads<'a>;
    /// `Claim` or `Adds`, or an `Option`, array, `Vec` or tuple of these.
    type Writes: Writes;

    /// `None` means that these settings leave it with nothing to do.
    fn new(settings: Self::Settings, setup: &mut Setup) -> Result<Option<Self>, SetupError>;

    /// Runs once its required facts are there, and again whenever a fact that it reads changes.
    /// The result replaces all of its earlier claims.
    fn contribute(&self, reads: Self::Reads<'_>) -> Result<Self::Writes, Stop>;

    /// Who answers the questions that it puts to [`Replies`](crate::Replies).
    fn provider(&self) -> Option<Arc<dyn Provider>> {
        None
    }
}

/// A contributor whose facts are chosen at run time, as a rule's are.
pub trait Untyped: Send + Sync {
    fn declare(&self) -> Declaration;

    /// Claims that it held and does not make again in this turn are withdrawn.
    fn take_turn(&self, turn: &mut Turn<'_>) -> Result<(), Stop>;

    fn provider(&self) -> Option<Arc<dyn Provider>> {
        None
    }
}

impl Declaration {
    pub(crate) fn of<C: Contributor>() -> Self {
        let mut declaration = Self {
            name: C::NAME.into(),
            priority: C::PRIORITY,
            ..Self::default()
        };
        <C::Reads<'static>>::declare(true, &mut declaration.reads);
        C::Writes::declare(&mut declaration.writes);
        declaration
    }
}

impl<C: Contributor> Untyped for C {
    fn declare(&self) -> Declaration {
        Declaration::of::<C>()
    }

    fn take_turn(&self, turn: &mut Turn<'_>) -> Result<(), Stop> {
        let reads = C::Reads::read(turn.view(), turn.reads()).ok_or(Stop::Decline)?;
        let writes = self.contribute(reads)?;
        writes.write(turn, turn.writes());
        Ok(())
    }

    fn provider(&self) -> Option<Arc<dyn Provider>> {
        Contributor::provider(self)
    }
}
