//! The JSON result.

use serde_json::{Value, json};
use testmend::render::{json, outputs};
use testmend::text::Masker;

use crate::support::binary::Finish;
use crate::support::shop::Shop;

fn field_names<'a>(value: &'a Value, names: &mut Vec<&'a str>) {
    for (name, field) in value.as_object().into_iter().flatten() {
        names.push(name);
        field_names(field, names);
    }
    value.as_array().into_iter().flatten().for_each(|item| field_names(item, names));
}

#[test]
fn each_failed_test_has_an_entry_whatever_the_order_of_the_shards() {
    let shop = Shop::recorded();

    let report = |shards: [&str; 2]| {
        let mut command = shop.testmend(&["report", "--json", "-", "--summary", "../summary.md"]);
        (command.args(shards).finish().expect_code(1).stdout, shop.read("../summary.md"))
    };
    let (text, summary) = report(["../red/shard-1", "../red/shard-2"]);
    assert_eq!(report(["../red/shard-2", "../red/shard-1"]), (text.clone(), summary));

    let result: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&result["version"], &result["complete"], result.get("handover")), (&json!(1), &json!(true), None));
    let failures = result["failures"].as_array().unwrap();
    let places: Vec<_> = failures.iter().map(|test| json!([test["title"], test["file"], test["line"]])).collect();
    assert_eq!(places.len(), 4);
    assert!(places.contains(&json!(["removes a product", "tests/cart.spec.ts", 18])), "{places:?}");
    for test in failures {
        let issue = result["issues"].as_array().unwrap().iter().find(|issue| issue["id"] == test["issue"]).unwrap();
        assert!(issue["category"] == test["category"] && issue["tests"].as_array().unwrap().contains(&test["id"]));
    }
}

#[test]
fn the_docs_name_every_field_and_output() {
    let mut bytes = Vec::new();
    let mut findings = super::sample::saying("text");
    findings.issues[0].trend = Some(testmend::model::Trend { failing_since: None, flaky_runs: 0, recent_runs: 1 });
    json::write(&findings, &Masker::default(), json::Content::Plain, &mut bytes).unwrap();
    let (result, mut names) = (serde_json::from_slice(&bytes).unwrap(), Vec::new());
    field_names(&result, &mut names);
    let is_missing = |page: &str, name: &str| !page.contains(&format!("`{name}`"));
    assert_eq!(names.into_iter().find(|name| is_missing(include_str!("../../../docs/json.md"), name)), None);
    assert_eq!(
        outputs::DEFINITIONS.iter().find(|(name, _)| is_missing(include_str!("../../../docs/outputs.md"), name)),
        None
    );
}
