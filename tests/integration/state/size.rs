//! How large the state gets.

use jiff::{SignedDuration, Timestamp};
use testmend::diagnose::history::{Entry, History};
use testmend::identify::{Baselines, CallSite, Node, Outline, Sighting};
use testmend::locator::Locator;
use testmend::model::{Findings, Outcome, Picture};
use testmend::publish::ledger::Ledger;
use testmend::text::{Masker, short_hash};

use super::{hosted, open};
use crate::render::sample;

const TESTS: usize = 5000;

/// A page whose words are random, and so compress worse than real ones and share nothing.
fn page(random: &mut fastrand::Rng) -> Outline {
    let mut outline = Outline::default();
    for position in 0..60 {
        let text = (0..20).map(|_| random.lowercase()).collect();
        outline.push(Node { tag: "div".into(), text, ..Node::default() }, (position > 0).then_some(0));
    }
    outline
}

fn baselines(day: u32, random: &mut fastrand::Rng) -> Baselines {
    let mut learnt = Baselines::default();
    for test in 0..TESTS {
        let (outline, key) = (page(random), short_hash([test.to_string()]));
        let bytes = (0..4000).map(|_| random.u8(..)).collect();
        let mut picture = Some(Picture { content_type: "image/jpeg".into(), bytes, outline: None });
        for line in 1..=5 {
            let locator = Locator::from_source(&format!("getByTestId('{test}-{line}-{day}')")).unwrap();
            let site = CallSite { files: key.clone(), path: key.clone(), test: key.clone(), line };
            learnt.add(
                &locator,
                Sighting { site, nodes: vec![line as usize], day, ..Sighting::default() },
                &outline,
                picture.take(),
            );
        }
    }
    learnt
}

/// Five batches a day of four fixes each, all of which are closed.
fn add_a_days_fixes(ledger: &mut Ledger, now: Timestamp, random: &mut fastrand::Rng) {
    let mut hash = || short_hash([random.u64(..).to_string()]);
    for _ in 0..5 {
        let (name, mut members) = (hash(), Vec::new());
        for _ in 0..4 {
            let (id, keys) = (hash(), Vec::from_iter((0..20).map(|_| hash())));
            let fix = serde_json::json!({
                "seen_at": now, "kind": "locator", "location": { "file": hash(), "line": 1, "column": 1 }, "score": 90,
                "locators": { "old": hash(), "new": hash() }, "source": "baseline", "facts": keys[..8], "is_verified": true,
                "verification": keys.join(" "), "tests": keys[..8], "test_files": keys[..2], "alternatives": [],
            });
            ledger.fixes.insert(id.clone(), serde_json::from_value(fix).unwrap());
            members.push(serde_json::json!({ "id": id, "target": hash(), "test_keys": keys, "published_at": now, "is_proven": false }));
        }
        let batch = serde_json::json!({
            "name": name, "base": "main", "route": "request", "kind": "locator", "state": "open", "changed_at": now,
            "published_at": [now], "has_human_commits": false, "members": members,
        });
        ledger.batches.push(serde_json::from_value(batch).unwrap());
        ledger.end_batch(&name, testmend::publish::ledger::BatchState::Closed, now);
    }
    ledger.prune(now);
}

#[test]
#[ignore = "takes minutes: cargo test --test integration state::size -- --ignored --nocapture"]
fn a_year_of_5000_tests_stays_under_10_mib() {
    let ((project, server), random) = (hosted(), &mut fastrand::Rng::with_seed(1));
    let (mut history, mut ledger, store) = (History::default(), Ledger::default(), open(&project, "remote"));
    let mut findings = Findings::default();
    findings.run.tests = (0..TESTS).map(|test| sample::test(&format!("test {test}"), 1, Outcome::Passed, "")).collect();
    for day in 0..365 {
        let now = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * i64::from(day));
        for test in &mut findings.run.tests {
            test.outcome =
                [Outcome::Failed, Outcome::Flaky].get(random.usize(..50)).copied().unwrap_or(Outcome::Passed);
        }
        findings.commit = Some(format!("{:040x}", random.u128(..)));
        history.add(&Entry::new(&findings, None, now), &Masker::default());
        add_a_days_fixes(&mut ledger, now, random);
        // Each of these replaces every locator, so more of them would add nothing.
        if day % 182 == 0 {
            let learnt = baselines(day, random);
            store.update(|known: &mut Baselines| *known = known.merged_with(&learnt)).unwrap();
        }
    }
    store.update(|known: &mut History| *known = std::mem::take(&mut history)).unwrap();
    store.update(|known: &mut Ledger| *known = ledger.clone()).unwrap();
    let bytes: usize = server.git(&["rev-list", "--disk-usage", "--objects", "refs/testmend/state"]).parse().unwrap();
    println!("{}\n{bytes} bytes", server.git(&["ls-tree", "-l", "refs/testmend/state"]));
    assert!(bytes < 10 << 20);
}
