//! Real shards of the shop heal themselves, and a job without Playwright joins them.

use serde_json::json;

use super::pluck;
use crate::support::binary::Finish;
use crate::support::shop::Shop;

#[test]
fn healing_in_the_shards_loses_nothing() {
    let shop = Shop::recorded();
    shop.learn();
    for shard in [1, 2] {
        let (report, result) = (format!("../red/shard-{shard}"), format!("../results/testmend-{shard}.json"));
        let mut fix = shop.testmend(&["fix", &report, "--json", &result, "--state", "../state", "--fail-on", "never"]);
        let log = fix.env("CI", "true").finish().expect_code(0).stdout;
        assert!(log.contains(&format!("\nShard {shard} of 2: ")) && !log.contains("is missing"), "{log}");
        assert_eq!(shop.json(&result)["complete"], false);
        shop.git(&["checkout", "."]);
    }
    std::fs::remove_file(shop.path("node_modules")).unwrap();

    // The same shards' raw reports add nothing.
    for beside in [&[][..], &["../red", "../red-junit"]] {
        let outputs = ["--json", "../joined.json", "--html", "../joined.html", "--patch", "../joined.patch"];
        shop.testmend(&["run", "../results"]).args(beside).args(outputs).finish().expect_code(1);
        let result = shop.json("../joined.json");
        assert_eq!((&result["complete"], &result["commit"]), (&json!(true), &json!(shop.red_commit)));
        assert_eq!(result["totals"], json!({"tests": 7, "passed": 2, "failed": 4, "skipped": 0, "flaky": 1}));
        assert_eq!(pluck(&result["issues"], "category"), ["actual_bug", "ui_change", "test_outdated", "unstable"]);
        assert_eq!(
            pluck(&result["issues"], "status"),
            ["application_bug", "verified", "verified", "no_fix"],
            "{result:#}"
        );
        assert_eq!(shop.read("../joined.html").matches("class=\"outline\"").count(), 4);
    }
    assert_eq!(shop.git(&["status", "--porcelain"]), "");
    shop.git(&["apply", "../joined.patch"]);
    assert_eq!(shop.git(&["diff", "--name-only"]), "tests/labels.ts\ntests/pages/cart-page.ts");
}

#[test]
fn the_last_job_stores_what_green_shards_learnt() {
    let shop = Shop::recorded();
    shop.git(&["reset", "-q", "--hard", &shop.green_commit]);
    shop.testmend(&["fix", "../green", "--json", "../results/1.json"]).env("CI", "true").finish().expect_code(0);
    shop.testmend(&["run", "../results", "--state", "../state"]).finish().expect_code(0);

    shop.git(&["reset", "-q", "--hard", &shop.red_commit]);
    let arguments = ["fix", "../red", "--no-verify", "--state", "../state", "--json", "../red.json"];
    shop.testmend(&arguments).finish().expect_code(1);
    assert_eq!(pluck(&shop.json("../red.json")["fixes"], "evidence"), ["baseline", "baseline"]);
}
