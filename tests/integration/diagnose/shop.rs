//! The fixture shop breaks as its README says.

use crate::support::shop::Shop;

#[test]
fn the_red_commit_breaks_four_tests_and_makes_one_flaky() {
    let shop = Shop::recorded();
    let total = |name: &str| -> u64 {
        let count = |shard| shop.json(&format!("../red-json/results-{shard}.json"))["stats"][name].as_u64().unwrap();
        count(1) + count(2)
    };
    assert_eq!(["expected", "unexpected", "flaky"].map(total), [2, 4, 1]);
    assert_eq!(shop.git(&["status", "--porcelain"]), "");
}
