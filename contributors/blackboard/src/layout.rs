//! Who reads and writes each fact: all that a board needs to know of its contributors, but their code.

use std::ops::Range;

use crate::bits::Bits;
use crate::screen::WiredScreen;
use crate::{Declaration, FactId, FactSpec};

pub(crate) struct Layout {
    /// In running order.
    pub members: Vec<Member>,
    pub facts: Vec<WiredFact>,
    pub first_to_run: Bits,
    pub unscreened: Bits,
}

pub(crate) struct Member {
    pub declaration: Declaration,
    /// Its place by priority, then name.
    pub rank: usize,
    pub reads: Vec<FactId>,
    pub writes: Vec<FactId>,
    /// The members of its cycle, or itself alone.
    pub cycle: Range<usize>,
}

pub(crate) struct WiredFact {
    pub spec: FactSpec,
    /// Those that read it and do not write it.
    pub readers: Bits,
    pub reading_writers: Bits,
    pub reading_writer_count: usize,
    pub screens: Vec<WiredScreen>,
    /// The cycles in which it is read.
    pub cycles: Vec<Range<usize>>,
}

impl Layout {
    #[inline]
    pub fn fact(&self, id: FactId) -> &FactSpec {
        &self.facts[id.index()].spec
    }

    #[inline]
    pub fn name(&self, contributor: usize) -> &str {
        self.members
            .get(contributor)
            .map_or("input", |member| &member.declaration.name)
    }
}
