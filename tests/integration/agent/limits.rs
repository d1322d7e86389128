//! Budget, turns and workers.

use serde_json::json;

use super::model::{Protocol, ScriptedModel, Turn, call, conclude, opening};
use super::suite::{NAMES, Suite, assert_holds, rewording};

fn endless() -> ScriptedModel {
    ScriptedModel::new(Protocol::Anthropic, vec![call("search", json!({ "text": "greeting" }))])
}

#[test]
fn the_budget_holds_across_workers() {
    let (suite, model) = (Suite::new(3), endless());
    // A reply costs $0.15, and the longest possible one about six times that.
    let settings =
        [("TESTMEND_MODEL_PRICE", "100,0"), ("TESTMEND_MAX_BUDGET_USD", "1.5"), ("TESTMEND_MAX_PARALLEL_WORKERS", "3")];
    let spend = &suite.fix(&model, &settings)["spend"];
    let usd = spend["usd"].as_f64().unwrap();
    assert!(usd > 0.0 && usd <= 1.5 && (usd - 0.15 * model.requests().len() as f64).abs() < 1e-9, "{spend}");
    assert_holds(&spend["reached_limits"], "max-budget-usd");

    let unasked = endless();
    assert_holds(suite.fix(&unasked, &[("TESTMEND_MAX_BUDGET_USD", "0")]), "max-budget-usd");
    assert!(unasked.requests().is_empty());
}

#[test]
fn turns_and_unfixed_issues_are_limited() {
    let model = endless();
    let settings = [
        ("TESTMEND_MAX_TURNS_PER_ISSUE", "4"),
        ("TESTMEND_SKIP_AFTER_CONSECUTIVE_UNFIXED", "2"),
        ("TESTMEND_MAX_PARALLEL_WORKERS", "1"),
    ];
    let limits = &Suite::new(3).fix(&model, &settings)["spend"]["reached_limits"];
    assert_eq!(model.requests().len(), 8);
    ["no conclusion in 4 turns", "after 2 issues in a row"].iter().for_each(|limit| assert_holds(limits, limit));
}

#[test]
fn workers_do_not_see_each_others_edits() {
    let script = |name: &'static str| {
        let looks = vec![call("run_tests", json!({})), call("search", json!({ "text": "'new", "folder": "tests" }))];
        (name, [vec![rewording(name)], looks, vec![conclude("fixed")]].concat::<Turn>())
    };
    let model = ScriptedModel::with_scripts(Protocol::OpenAi, NAMES.map(script).into());
    let result = Suite::new(3).fix(&model, &[("TESTMEND_MAX_PARALLEL_WORKERS", "3")]);
    assert_eq!(result["fixes"].as_array().unwrap().len(), 3, "{result:#}");
    let searched = model.requests().into_iter().filter(|request| request["messages"].as_array().unwrap().len() == 8);
    let counts = searched.map(|request| {
        let found = request["messages"][7]["content"].as_str().unwrap();
        let own = NAMES.iter().find(|name| opening(&request).contains(&format!("has its {name} ("))).unwrap();
        assert_holds(found, &format!("tests/{own}.test.js"));
        found.matches(".test.js").count()
    });
    assert_eq!(counts.collect::<Vec<_>>(), [1, 1, 1]);
}
