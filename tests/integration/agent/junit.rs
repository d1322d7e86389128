//! Suites that Playwright does not run.

use serde_json::json;

use super::model::{Protocol, ScriptedModel, call, cited_edit, conclude, edit, opening};
use super::suite::{Suite, assert_holds, rewording};
use crate::support::binary::Finish;
use crate::support::project::Project;

#[test]
fn a_revision_is_verified_labelled_and_priced() {
    let suite = Suite::new(1);
    for protocol in [Protocol::Anthropic, Protocol::OpenAi] {
        let model = ScriptedModel::new(protocol, vec![rewording("greeting"), conclude("fixed")]);
        let result = suite.fix(&model, &[("TESTMEND_RULES", "Prefer short names.")]);
        let (issue, fix) = (&result["issues"][0], &result["fixes"][0]);
        assert_eq!((&issue["status"], &fix["kind"]), (&json!("proposed"), &json!("revision")), "{result:#}");
        assert_eq!((&fix["verification"]["verified"], &fix["model"]), (&json!(true), &json!(model.env()[0].1)));
        assert_holds(
            &fix["changed_expectations"],
            "'old greeting')` becomes `assert.equal(greeting(), 'new greeting')`",
        );
        assert_holds(&fix["facts"], "disputes the diagnosis");
        // Twice: 1,000 tokens at $2, 500 at $0.20 and 100 at $10 a million.
        assert!((result["spend"]["usd"].as_f64().unwrap() - 0.0062).abs() < 1e-9, "{}", result["spend"]);
        assert_eq!(result["spend"]["input_tokens"], 3000);

        let (transcript, summary) = (issue["transcript"].as_str().unwrap(), suite.0.read("../summary.md"));
        assert_holds(suite.0.read(transcript), "The edit is made.");
        [transcript, "$0.0"].iter().for_each(|part| assert_holds(&summary, part));
        assert_holds(opening(&model.requests()[0]), "name=\\\"rules\\\">\\nPrefer short names.");
    }
}

#[test]
fn a_transcript_is_named_from_the_root_and_linked_from_saved_pages() {
    let (Suite(project), model) = (Suite::new(1), ScriptedModel::new(Protocol::OpenAi, vec![conclude("gave_up")]));
    let mut command =
        project.testmend(&["fix", "../../junit.xml", "--transcripts", "talks (1)", "--json", "../../result.json"]);
    command.args(["--summary", "../../summary.md", "--html", "out/report.html", "--verify-command", "false"]);
    command.envs([("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", "../../step.md")]).envs(model.env());
    command.current_dir(project.path("tests")).finish().expect_code(1);

    let issue = &project.json("../result.json")["issues"][0];
    let name = format!("{}.md", issue["id"].as_str().unwrap());
    assert_eq!(issue["transcript"], format!("tests/talks (1)/{name}"));
    assert_holds(project.read("../summary.md"), &format!("](<./repo/tests/talks%20(1)/{name}>)"));
    let page = project.read("tests/out/report.html").replace("&#x2f;", "/");
    assert_holds(page, &format!("href=\"./../talks%20(1)/{name}\""));
    assert_holds(project.read("../step.md"), &format!("transcript: `tests/talks (1)/{name}`"));
}

#[test]
fn a_bug_is_edited_only_with_a_citation_from_the_diff() {
    let (path, old, new) = ("tests/greeting.test.js", "'old greeting'", "'new greeting'");
    let real = ("src/greeting.js", "exports.greeting = () => 'new greeting';");
    let turns = vec![
        edit(path, old, new),
        cited_edit(path, old, new, ("src/greeting.js", "// reworded on purpose")),
        cited_edit(path, "greeting(), ", "greeting(1), ", real),
        conclude("fixed"),
        conclude("not_in_code"),
    ];
    let model = ScriptedModel::new(Protocol::OpenAi, turns);
    let result = Suite::new(1).fix(&model, &[]);
    let refusals = ["cites no change", "neither adds nor removes", "shares no word", "no edit was accepted"];
    model.results().iter().zip(refusals).for_each(|(result, refusal)| assert_holds(result, refusal));
    assert_eq!((&result["issues"][0]["status"], &result["fixes"]), (&json!("application_bug"), &json!([])));
    assert_holds(&result["issues"][0]["facts"], "the cause is not in the code: So the evidence says.");
}

#[test]
fn the_models_word_is_no_proof() {
    let real = ("src/greeting.js", "exports.greeting = () => 'new greeting';");
    let wrong = cited_edit("tests/greeting.test.js", "'old greeting'", "'new welcome'", real);
    let model = ScriptedModel::new(Protocol::Anthropic, vec![wrong, conclude("fixed"), conclude("gave_up")]);
    assert_eq!(Suite::new(1).fix(&model, &[])["fixes"], json!([]));
    assert_holds(&model.results()[1], "`has its greeting` does not pass");
}

#[test]
fn no_model_is_asked_where_nothing_could_come_of_it() {
    let (suite, model) = (Suite::new(1), ScriptedModel::new(Protocol::OpenAi, vec![conclude("gave_up")]));
    for (setting, said) in [
        (("TESTMEND_VERIFY_COMMAND", "true"), "passes without any edit"),
        (("TESTMEND_VERIFY_COMMAND", ""), "`verify-command` is not set"),
        (("TESTMEND_VERIFY", "false"), "`verify` is off"),
        (("TESTMEND_MODEL", "openai/unheard-of"), "set `model-price`"),
        (("TESTMEND_MODEL", ""), "\"spend\":null"),
        (("TESTMEND_AUTOFIX", "false"), "\"spend\":null"),
    ] {
        assert_holds(suite.fix(&model, &[setting]), said);
    }
    assert!(model.requests().is_empty());
}

#[test]
fn bad_settings_name_their_remedy() {
    for (flag, value, remedy) in [
        ("--model", "gpt-5", "expected anthropic/ID"),
        ("--model-price", "3", "two prices such as 3,15"),
        ("--model-url", "localhost:8080", "starts with https://"),
    ] {
        assert_holds(Project::new().testmend(&["fix", flag, value]).finish().expect_code(2).stderr, remedy);
    }
}

#[test]
fn a_python_test_is_revised_and_judged_by_the_exit_code() {
    let project = Project::new();
    let test = "import unittest\nimport cart\n\nclass Cart(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(cart.total(), 3)\n";
    project.write("tests/test_cart.py", test).write("cart.py", "def total():\n    return 3\n").commit("Start");
    project.write("cart.py", "def amount():\n    return 3\n").commit("Rename");
    let failure = "<error type=\"AttributeError\" message=\"module 'cart' has no attribute 'total'\"/>";
    project.write("../junit.xml", format!("<testsuite><testcase name=\"test_total\" classname=\"Cart\" file=\"tests/test_cart.py\">{failure}</testcase></testsuite>"));
    let rename = cited_edit("tests/test_cart.py", "cart.total()", "cart.amount()", ("cart.py", "def amount():"));
    let model = ScriptedModel::new(Protocol::OpenAi, vec![call("run_tests", json!({})), rename, conclude("fixed")]);
    let command = "python3 -B -m unittest discover -s tests";
    project
        .testmend(&["fix", "../junit.xml", "--verify-command", command, "--patch", "../fix.patch"])
        .envs(model.env())
        .finish()
        .expect_code(1);
    assert_holds(&model.results()[0], "AttributeError");
    assert_holds(&model.results()[1], "The edit is made.");
    assert_holds(project.read("../fix.patch"), "+        self.assertEqual(cart.amount(), 3)");
    assert_eq!(project.read("tests/test_cart.py"), test);
}
