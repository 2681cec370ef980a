//! Counting dead letters, and choosing those to look at.

use std::ops::ControlFlow;

use anyhow::Result;

use crate::dead_letters::{DeadLetters, Filter, Letter, Summary};

pub fn summarise(dead_letters: &DeadLetters, filter: &Filter) -> Result<Summary> {
    let mut summary = Summary::default();
    dead_letters.read(filter, |letter| {
        summary.add(&letter);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(summary)
}

/// Which of the letters that pass a filter are wanted.
pub struct Selection {
    /// A letter that the filter names by its place is wanted even if it was sent back.
    pub includes_sent_back: bool,
    pub limit: Option<usize>,
}

/// Gives `visit` each letter, with how many came before it. Returns how many there were.
pub fn select(
    dead_letters: &DeadLetters,
    filter: &Filter,
    selection: &Selection,
    mut visit: impl FnMut(usize, &Letter) -> Result<()>,
) -> Result<usize> {
    let named = Some(filter.places.len()).filter(|count| *count > 0);
    let limit = selection.limit.or(named).unwrap_or(usize::MAX);
    let includes_sent_back = selection.includes_sent_back || named.is_some();
    let mut count = 0;
    dead_letters.read(filter, |letter| {
        if count < limit && (includes_sent_back || !letter.is_sent_back) {
            visit(count, &letter)?;
            count += 1;
        }
        Ok(match count < limit {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        })
    })?;
    Ok(count)
}
