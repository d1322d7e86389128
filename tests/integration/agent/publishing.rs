//! What reaches the remote when a model is involved.

use super::model::{Protocol, ScriptedModel, Turn, conclude, opening};
use super::suite::{COMMAND, Suite, assert_holds, rewording};
use crate::support::binary::Finish;
use crate::support::mock_forge::{Kind, MockForge};
use crate::support::shop::Shop;

#[test]
fn a_revision_goes_out_as_a_proposal_and_only_once() {
    let Suite(project) = Suite::new(1);
    let (forge, commit) = (MockForge::hosting(Kind::GitHub, &project), project.git(&["rev-parse", "HEAD"]));
    let model = ScriptedModel::new(Protocol::Anthropic, vec![rewording("greeting"), conclude("fixed")]);
    for _ in 0..2 {
        let arguments = ["run", "../junit.xml", "--publish", "commit", "--verify-command", COMMAND];
        let finished = project.testmend(&arguments).envs(forge.push_env("main", &commit)).envs(model.env()).finish();
        let [proposal] = &forge.requests()[..] else { panic!("{finished:?}") };
        ["model", "new greeting", "disputes the diagnosis"].iter().for_each(|part| assert_holds(&proposal.body, part));
        assert_eq!(forge.git(&["rev-parse", "main"]), commit);
        assert_eq!(model.requests().len(), 2);
    }
}

#[test]
fn the_daily_limit_and_the_cooldown_hold_the_model_back_before_it_costs_anything() {
    let Suite(project) = Suite::new(1);
    let (forge, commit) = (MockForge::hosting(Kind::GitHub, &project), project.git(&["rev-parse", "HEAD"]));
    let model = ScriptedModel::new(Protocol::Anthropic, vec![rewording("greeting"), conclude("fixed")]);
    let run = |limits: &[&str]| {
        let mut command = project.testmend(&["run", "../junit.xml", "--publish", "pr", "--verify-command", COMMAND]);
        command.args(limits).envs(forge.push_env("main", &commit)).envs(model.env()).finish().expect_code(1).stdout
    };
    run(&[]);
    forge.merge(1);
    assert_holds(run(&["--max-fixes-per-day=1", "--target-cooldown=0"]), "not asked, because `max-fixes-per-day` is 1");
    assert_holds(run(&[]), "not asked, because `target-cooldown` is 1h");
    assert_eq!(model.requests().len(), 2);
    run(&["--target-cooldown=0", "--max-turns-per-issue=1"]);
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn locator_fixes_cost_no_token_and_outlive_the_provider() {
    let shop = Shop::recorded();
    let forge = MockForge::hosting(Kind::GitHub, shop.learn());
    let model = ScriptedModel::new(Protocol::OpenAi, vec![Turn::Status(429)]);
    let arguments = ["run", "../red", "--publish", "branch", "--state", "../state"];
    let finished = shop.testmend(&arguments).envs(forge.push_env("main", &shop.red_commit)).envs(model.env()).finish();
    assert_eq!(forge.branches("testmend/heal/").len(), 1, "{finished:?}");
    let asked = model.requests().iter().map(opening).collect::<String>();
    assert_holds(&asked, "removes a product (");
    assert!(!asked.contains("applies a coupon (") && !asked.contains("places an order ("));
}
