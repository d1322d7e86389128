//! Turns the weights of single pairings into probabilities, given that no element has two partners.

use itertools::Itertools;

/// The estimates settle well within this many passes.
const PASSES: usize = 60;

/// The probability of each pairing, where each row and column has at most one partner and having none weighs 1.
/// This is loopy belief propagation, as used for data association in tracking.
pub fn match_chances(weights: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut free = weights.iter().map(|row| vec![1.0; row.len()]).collect_vec();
    let shares = |free: &[Vec<f64>]| {
        let weigh = |(row, free): (&Vec<f64>, &Vec<f64>)| {
            row.iter().zip(free).map(|(weight, free)| weight * free).collect_vec()
        };
        weights.iter().zip(free).map(weigh).collect_vec()
    };
    for _ in 0..PASSES {
        let claim = |(row, shares): (&Vec<f64>, Vec<f64>)| {
            let total: f64 = shares.iter().sum();
            row.iter().zip(shares).map(|(weight, share)| weight / (1.0 + total - share)).collect_vec()
        };
        let claims = weights.iter().zip(shares(&free)).map(claim).collect_vec();
        for column in 0..weights[0].len() {
            let total: f64 = claims.iter().map(|row| row[column]).sum();
            for (free, claims) in free.iter_mut().zip(&claims) {
                free[column] = 1.0 / (1.0 + total - claims[column]);
            }
        }
    }
    let normalise = |row: Vec<f64>| {
        let total = 1.0 + row.iter().sum::<f64>();
        row.into_iter().map(|share| share / total).collect()
    };
    shares(&free).into_iter().map(normalise).collect()
}
