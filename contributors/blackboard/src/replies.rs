//! The replies that a contributor's provider has given, as something to read.

use crate::{Call, FactId, Read, Reads, Reply, Stop, View};

/// Read this among a contributor's facts to put questions to its provider.
#[derive(Clone, Copy)]
pub struct Replies<'a>(pub(crate) View<'a>);

impl<'a> View<'a> {
    pub fn replies(self) -> Replies<'a> {
        Replies(self)
    }
}

impl<'a> Replies<'a> {
    pub fn to(&self, question: String) -> Result<&'a Reply, Stop> {
        self.find(&question)
            .ok_or_else(|| Stop::Wait(vec![question]))
    }

    /// Asks several questions at once, so that their calls overlap.
    pub fn to_all(&self, mut questions: Vec<String>) -> Result<Vec<&'a Reply>, Stop> {
        questions
            .iter()
            .map(|question| self.find(question))
            .collect::<Option<_>>()
            .ok_or_else(|| {
                questions.retain(|question| self.find(question).is_none());
                Stop::Wait(questions)
            })
    }

    fn find(&self, question: &str) -> Option<&'a Reply> {
        let mine =
            |call: &Call| Some(call.contributor) == self.0.reader && call.question == question;
        self.0
            .memory
            .replies
            .iter()
            .find(|(call, _)| mine(call))
            .map(|(_, reply)| reply)
    }
}

impl<'a> Reads<'a> for Replies<'a> {
    const WIDTH: usize = 0;

    fn declare(_: bool, _: &mut Vec<Read>) {}

    fn read(view: View<'a>, _: &[FactId]) -> Option<Self> {
        Some(Self(view))
    }
}
