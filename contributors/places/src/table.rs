//! Reads the small tab-separated tables of facts that are compiled in.

/// The rows of a table, without its comments. A missing cell reads as empty.
pub(crate) fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [&str; N]> {
    let lines = table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# "));
    lines.map(|line| {
        let mut cells = line.split('\t');
        std::array::from_fn(|_| cells.next().unwrap_or_default())
    })
}

/// The alternatives in a cell such as `a|b`.
pub(crate) fn alternatives(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('|')
        .filter(|alternative| !alternative.is_empty())
}
