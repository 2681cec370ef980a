//! Reads the data files, all of which are lines of `key: item, item, ...`.

const PRIORS: &str = include_str!("../../data/priors.txt");

/// Each line's key and items. Blank lines and `#` comments are passed over.
pub fn lists(text: &str) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines
        .filter_map(|line| line.split_once(':'))
        .map(|(key, items)| (key, items.split(',').map(str::trim)))
}

/// One name in the lexicon.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// Six digits, or `none` for a phrase that names no goods.
    pub code: &'a str,
    pub name: &'a str,
    /// Written with a leading `~`: a brand, or a word with other meanings.
    pub weak: bool,
}

pub fn entries(lexicon: &str) -> impl Iterator<Item = Entry<'_>> {
    lists(lexicon).flat_map(|(code, names)| {
        names.map(move |name| Entry {
            code,
            name: name.trim_start_matches('~'),
            weak: name.starts_with('~'),
        })
    })
}

/// How often parcels hold each heading, from 0 to 1, indexed by the heading's four digits.
pub fn priors() -> Vec<f32> {
    let mut priors = vec![0.0; 10_000];
    let mut listed: Vec<_> = lists(PRIORS)
        .flat_map(|(prior, codes)| codes.map(move |code| (code, prior)))
        .collect();
    // Chapters first, so that a heading overrides its chapter.
    listed.sort_by_key(|(code, _)| code.len());
    for (code, prior) in listed {
        let headings = if code.len() == 2 { 100 } else { 1 };
        let first = code
            .parse::<usize>()
            .expect("priors.txt lists chapters and headings")
            * headings;
        priors[first..first + headings]
            .fill(prior.parse().expect("priors.txt has numbers for keys"));
    }
    priors
}
