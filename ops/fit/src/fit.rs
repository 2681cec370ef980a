//! Sets each group of the suggester's weights in turn: the search's, the ranking's, and those of confidence.

use waybill_goods::Suggester;
use waybill_goods::fitting::{Features, Search, Shortlist, Signs, Weights};

use crate::choice::{self, Choice};
use crate::labelled::Row;

const RANK_SHRINKAGE: f64 = 2.0;
const SURE_SHRINKAGE: f64 = 1.0;
/// A search weight is tried this many times larger, and smaller.
const STEP: f32 = 1.25;
/// A step must make the right codes this much likelier, as a logarithm, or it is taken for chance.
const LEAST_GAIN: f32 = 2.0;
/// The share that a right code is given where it is not among the candidates.
const UNLISTED: f32 = 0.01;
/// A little over nine in ten, since new rows do worse than those fitted on.
const SURE_PRECISION: f32 = 0.91;

type Listed = (Shortlist, u32);

/// The search starts from the built-in weights.
pub fn weights(suggester: &mut Suggester, rows: &[&Row], search_rounds: usize) -> Weights {
    let mut weights = Weights::built_in();
    let mut listed = shortlists(suggester, &weights, rows);
    weights.rank = rank(&listed);
    for _ in 0..search_rounds {
        improve_search(suggester, &mut weights, rows);
        listed = shortlists(suggester, &weights, rows);
        weights.rank = rank(&listed);
    }
    weights.sure = sure(&listed, &weights.rank);
    // Easy rows in one file must not make up for wrong answers in another.
    let mut rest = &listed[..];
    let mut highest = 0.0_f32;
    for file in rows.chunk_by(|a, b| a.file == b.file) {
        let own = rest.split_off(..file.len()).unwrap_or_default();
        highest = highest.max(nine_in_ten_from(own, &weights));
    }
    weights.nine_in_ten_from = highest;
    weights
}

fn shortlists(suggester: &mut Suggester, weights: &Weights, rows: &[&Row]) -> Vec<Listed> {
    suggester.set_weights(weights.clone());
    rows.iter()
        .map(|row| (suggester.shortlist(&row.description), row.code))
        .collect()
}

fn improve_search(suggester: &mut Suggester, weights: &mut Weights, rows: &[&Row]) {
    let mut best = likelihood(&shortlists(suggester, weights, rows), &weights.rank);
    for at in 0..Search::NAMES.len() {
        for step in [STEP, 1.0 / STEP] {
            let mut tried = weights.clone();
            *tried.search.values_mut()[at] *= step;
            let found = likelihood(&shortlists(suggester, &tried, rows), &tried.rank);
            if found > best + LEAST_GAIN {
                best = found;
                *weights = tried;
                break;
            }
        }
    }
}

/// The logarithm of the chance that the ranking gives to all the right codes.
fn likelihood(listed: &[Listed], rank: &Features) -> f32 {
    let share = |(shortlist, right): &Listed| {
        let (_, share) = shortlist
            .rank(rank)?
            .shares()
            .find(|(code, _)| code == right)?;
        Some(share)
    };
    listed
        .iter()
        .map(|row| (share(row).unwrap_or(0.0) + UNLISTED).ln())
        .sum()
}

fn rank(listed: &[Listed]) -> Features {
    let choices = listed.iter().filter_map(|(shortlist, right)| {
        Some(Choice {
            right: shortlist
                .rivals
                .iter()
                .position(|rival| rival.code == *right)?,
            options: shortlist
                .rivals
                .iter()
                .map(|rival| rival.features.values())
                .collect(),
        })
    });
    Features::from(choice::fit(&choices.collect::<Vec<_>>(), RANK_SHRINKAGE))
}

/// The choice is between the leader and a wrong answer, which has no signs.
fn sure(listed: &[Listed], rank: &Features) -> Signs {
    let choices = listed.iter().filter_map(|(shortlist, right)| {
        let ranking = shortlist.rank(rank)?;
        let (leader, _) = ranking.shares().next()?;
        Some(Choice {
            options: vec![ranking.signs().values(), Signs::default().values()],
            right: usize::from(leader != *right),
        })
    });
    Signs::from(choice::fit(&choices.collect::<Vec<_>>(), SURE_SHRINKAGE))
}

/// The lowest chance from which enough of the leaders are right.
fn nine_in_ten_from(listed: &[Listed], weights: &Weights) -> f32 {
    const UNREACHED: f32 = 0.99;
    let leaders = listed.iter().filter_map(|(shortlist, right)| {
        let ranking = shortlist.rank(&weights.rank)?;
        let (leader, _) = ranking.shares().next()?;
        Some((ranking.chance(&weights.sure), leader == *right))
    });
    let mut leaders: Vec<_> = leaders.collect();
    leaders.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut right = 0.0;
    let mut lowest = UNREACHED;
    for (above, (chance, is_right)) in leaders.into_iter().enumerate() {
        right += f32::from(is_right);
        if right >= SURE_PRECISION * (above + 1) as f32 {
            lowest = chance.min(UNREACHED);
        }
    }
    lowest
}

#[cfg(test)]
mod tests {
    use waybill_goods::Nomenclature;

    use super::*;

    #[test]
    fn the_ranking_follows_the_labels_and_survives_its_file() {
        let mut suggester = Suggester::new(&Nomenclature::built_in());
        let runner_up = suggester.suggest("trousers", &[]).candidates[1]
            .hs_code
            .clone();
        let row = Row {
            file: 0,
            source: "all".into(),
            description: "trousers".into(),
            code: runner_up.parse().unwrap(),
        };
        let fitted = weights(&mut suggester, &[&row; 40], 0);
        suggester.set_weights(fitted.to_string().parse().unwrap());
        assert_eq!(
            suggester.suggest("trousers", &[]).candidates[0].hs_code,
            runner_up
        );
    }
}
