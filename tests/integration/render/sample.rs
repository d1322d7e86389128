//! Findings with every kind of issue, for what no real run can be made to give on demand.

use std::sync::Arc;

use testmend::ci::{Ci, Platform};
use testmend::model::*;

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
pub const SPEC: &str = "tests/cart.spec.ts";
pub const SOURCE: &str = "import { test, expect } from '@playwright/test';

test('pays', async ({ page }) => {
  await page.getByRole('button', { name: 'Buy' }).click();
});

test('adds up', async ({ page }) => {
  await expect(page.getByTestId('total')).toHaveText('$30');
});

test('empties', async ({ page }) => {
  await page.locator('#empty').click();
  await expect(page.getByText('Thanks')).toBeVisible();
});
";

pub fn ci(platform: Platform) -> Ci {
    Ci { platform, repository_url: Some("https://forge.example/shop/web".into()), ..Ci::default() }
}

pub fn test(title: &str, line: u32, outcome: Outcome, message: &str) -> TestResult {
    let suite = Suite {
        file: Some(SPEC.into()),
        project: Some("chromium".into()),
        playwright: Some(Arc::default()),
        ..Suite::default()
    };
    let errors = vec![TestError { message: message.into(), ..TestError::default() }];
    let failed =
        (outcome >= Outcome::Flaky).then(|| Attempt { status: AttemptStatus::Failed, errors, ..Attempt::default() });
    let attempts = failed.into_iter().collect();
    TestResult {
        suite: suite.into(),
        title: title.into(),
        line,
        repeat: 0,
        outcome,
        is_held_back: false,
        duration_ms: 100 * line,
        attempts,
    }
}

pub fn issue(title: &str, category: Category, test: TestIndex, line: u32) -> Issue {
    Issue {
        id: testmend::text::short_hash([title]),
        title: title.into(),
        category,
        confidence: 90,
        kind: if category == Category::ActualBug { FailureKind::Failed } else { FailureKind::Broke },
        facts: Vec::new(),
        tests: vec![test],
        location: Some(Location { file: SPEC.into(), line, column: 3 }),
        locator: None,
        alternatives: Vec::new(),
        status: match category {
            Category::ActualBug => Status::ApplicationBug,
            _ => Status::NoFix { reason: "no locator is at fault".into() },
        },
        fixes: Vec::new(),
        trend: None,
        transcript: None,
    }
}

/// A verified fix of the first `old` in `source`.
pub fn fix(file: &str, source: &str, old: &str, new: &str, test: TestIndex) -> Fix {
    let start = source.find(old).unwrap();
    Fix {
        kind: FixKind::Locator,
        edits: vec![Edit {
            file: file.into(),
            span: start..start + old.len(),
            expected: old.into(),
            replacement: new.into(),
        }],
        location: Location { file: file.into(), line: source[..start].matches('\n').count() as u32 + 1, column: 1 },
        locators: Some(LocatorChange { old: old.into(), new: new.into() }),
        score: 94,
        source: EvidenceSource::Baseline,
        facts: vec!["It has the same role, place and neighbours.".into()],
        changed_expectations: Vec::new(),
        model: None,
        tests: vec![test],
        verification: Verification::Passed { tests: 2, runs: 1, command: "npx playwright test cart".into() },
        before: None,
        after: None,
    }
}

/// Adds a failed test whose issue `fix` repairs.
pub fn add_fixed(findings: &mut Findings, title: &str, line: u32, mut fix: Fix) {
    let index = findings.run.tests.len();
    findings.run.tests.push(test(title, line, Outcome::Failed, "TimeoutError: locator.click: Timeout 500ms exceeded."));
    fix.tests = vec![index];
    let mut issue = issue(&format!("`{}` finds nothing", fix.edits[0].expected), Category::UiChange, index, line + 1);
    issue.status = if fix.is_verified() && fix.kind == FixKind::Locator { Status::Verified } else { Status::Proposed };
    issue.fixes = vec![fix.id()];
    findings.issues.push(issue);
    findings.fixes.push(fix);
}

/// Adds a test that has an issue of its own.
pub fn add_failure(findings: &mut Findings, title: &str, category: Category, message: &str) {
    let index = findings.run.tests.len();
    let outcome = if category == Category::Unstable { Outcome::Flaky } else { Outcome::Failed };
    findings.run.tests.push(test(title, 7, outcome, message));
    findings.issues.push(issue(message.lines().next().unwrap(), category, index, 8));
}

pub fn green() -> Findings {
    let tests = vec![test("lists", 20, Outcome::Passed, "")];
    let run = Run { tests, shard_count_checked: true, ..Run::default() };
    Findings {
        run,
        commit: Some(COMMIT.into()),
        originals: [(SPEC.into(), SOURCE.into())].into(),
        ..Findings::default()
    }
}

pub fn buy_fix() -> Fix {
    fix(SPEC, SOURCE, "getByRole('button', { name: 'Buy' })", "getByRole('button', { name: 'Buy now' })", 0)
}

pub fn revision() -> Fix {
    Fix {
        kind: FixKind::Revision,
        locators: None,
        source: EvidenceSource::Model,
        model: Some("openai/local".into()),
        changed_expectations: vec!["The total is now `$35`, not `$30`.".into()],
        verification: Verification::NotRun { reason: "Playwright is not installed.".into() },
        ..fix(SPEC, SOURCE, "'$30'", "'$35'", 0)
    }
}

/// A fix, a flaky test, an environmental failure and a bug, least urgent first.
pub fn mixed() -> Findings {
    let mut findings = green();
    add_failure(&mut findings, "searches", Category::Unstable, "Results came late");
    add_failure(&mut findings, "uploads", Category::Miscellaneous, "No space left on device");
    add_fixed(&mut findings, "pays", 3, buy_fix());
    add_failure(
        &mut findings,
        "adds up",
        Category::ActualBug,
        "The total is wrong\n\nExpected: \"$30\"\nReceived: \"$20\"",
    );
    let shard = |number, duration_ms| Shard {
        name: format!("report-{number}.zip"),
        number: Some((number, 2)),
        tests: 2,
        duration_ms,
    };
    findings.run.shards = vec![shard(1, 61_000), shard(2, 24_500)];
    findings
}

/// Findings with `text` in every field that comes from outside.
pub fn saying(text: &str) -> Findings {
    let (one, some) = (|| vec![text.to_owned()], || Some(text.to_owned()));
    let mut findings = mixed();
    let change = fix(SPEC, SOURCE, "'#empty'", text, 0);
    let verification = Verification::Passed { tests: 1, runs: 1, command: text.into() };
    add_fixed(
        &mut findings,
        text,
        11,
        Fix { facts: one(), changed_expectations: one(), model: some(), verification, ..change },
    );
    let place = Location { file: text.into(), line: 1, column: 1 };
    findings.fixes[0].location = place.clone();
    findings.fixes[0].verification = Verification::NotRun { reason: text.into() };
    for result in &mut findings.run.tests {
        *result = test(text, result.line, result.outcome, text);
        result.suite =
            Arc::new(Suite { file: some(), titles: one(), project: some(), leg: some(), ..(*result.suite).clone() });
    }
    for issue in &mut findings.issues {
        (issue.title, issue.facts, issue.location) = (text.into(), one(), Some(place.clone()));
        (issue.transcript, issue.locator, issue.status) = (some(), some(), Status::Held { reason: text.into() });
        issue.alternatives = vec![Alternative { locator: text.into(), score: 1 }];
    }
    (findings.run.gaps, findings.run.warnings, findings.run.filter, findings.notes) = (one(), one(), some(), one());
    findings.run.shards[0].name = text.into();
    findings.recovered = vec![0];
    findings.lessons = vec![serde_json::json!({ text: [text] })];
    findings.failed_builds = vec![FailedBuild { name: text.into(), url: some(), lines: one(), outside_cause: some() }];
    findings.spend = Some(Spend { model: text.into(), reached_limits: one(), ..Spend::default() });
    let request_url = Some(format!("https://forge.example/{text}"));
    let deliveries = vec![Delivery { branch: text.into(), summary: text.into(), request_url, ..Delivery::default() }];
    findings.publication = Publication { deliveries, withheld: one(), reached_limits: one(), error: some() };
    findings
}
