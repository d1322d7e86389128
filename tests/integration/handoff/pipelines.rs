//! Failed jobs and fix requests on GitHub and GitLab, with the ledger on a real git server.

use std::process::{Command, Stdio};

use super::desk::{Desk, SESSION, TYPE_ERROR, commit};
use crate::support::binary::Finish;
use crate::support::git_server::READ_TOKEN;
use crate::support::mock_forge::{Job, Kind, MockForge, State};

struct Pipeline {
    desk: Desk,
    forge: MockForge,
}

impl Pipeline {
    /// Its jobs are a name and a log, and the ones with a log have failed.
    fn new(kind: Kind, jobs: &[(&str, &str)]) -> Self {
        let desk = Desk::new();
        desk.project.commit("Start");
        let forge = MockForge::hosting(kind, &desk.project);
        let pipeline = Self { desk, forge };
        pipeline.set_jobs(jobs);
        pipeline
    }

    fn with_failed_build(kind: Kind) -> Self {
        let tests = "Running 3 tests using 1 worker\nError: expect(received).toBe(expected)\n  1 failed\n";
        Self::new(kind, &[("lint", ""), ("e2e", tests), ("build", TYPE_ERROR), ("build-arm", TYPE_ERROR)])
    }

    fn set_jobs(&self, jobs: &[(&str, &str)]) {
        let job = |&(name, log): &(&str, &str)| Job {
            name: name.into(),
            has_failed: !log.is_empty(),
            log: log.into(),
            artifact: None,
        };
        self.forge.data().jobs = jobs.iter().map(job).collect();
    }

    fn at(&self, commit: &str, arguments: &[&str]) -> Command {
        let mut command = self.desk.project.testmend(arguments);
        self.desk.equip(&mut command).envs(self.forge.push_env("main", commit));
        command
    }

    fn handoff(&self, digit: char) -> Command {
        self.at(&commit(digit), &["handoff"])
    }

    fn sync(&self) -> String {
        self.at(&commit('0'), &["handoff", "sync"]).finish().expect_code(0).stdout
    }

    /// Does what the routine would, and answers the request's number.
    fn propose_fix(&self, digit: char) -> usize {
        let branch = format!("claude/autofix-web-{:.7}", commit(digit));
        self.desk.project.commit("Fix the build");
        self.forge.receive(&self.desk.project, &format!("HEAD:refs/heads/{branch}"));
        self.forge.open_by_hand(&branch)
    }
}

#[test]
fn a_failed_job_is_followed_from_hand_over_to_merge() {
    for (kind, platform) in [(Kind::GitHub, "github"), (Kind::GitLab, "gitlab")] {
        let pipeline = Pipeline::with_failed_build(kind);
        pipeline.handoff('a').finish().expect_code(0);
        let payload = &pipeline.desk.payloads()[0];
        let fields = format!(
            "project: web\nplatform: {platform}\nrepository: {}/shop/web\nbranch: main\n",
            pipeline.forge.address()
        );
        assert!(
            payload.starts_with(&fields) && payload.contains("deploy_id: 3\n") && !payload.contains("toBe"),
            "{payload}"
        );
        pipeline.handoff('a').finish().expect_code(3);

        let number = pipeline.propose_fix('a');
        assert!(pipeline.handoff('b').finish().expect_code(3).stdout.contains("waits while the fix"));
        assert!(pipeline.sync().contains("request #1 open"));
        assert!(pipeline.desk.announcements().is_empty());

        pipeline.forge.merge(number);
        let merged = pipeline.forge.requests()[0].merged_commit.clone().unwrap();
        pipeline.at(&merged, &["handoff", "sync", "--dry-run"]).finish().expect_code(0);
        assert_eq!(pipeline.sync(), pipeline.sync());
        let announcements = pipeline.desk.announcements();
        assert!(announcements.len() == 1 && announcements[0].contains("web was merged"), "{announcements:?}");

        let status = pipeline.at(&merged, &["status"]).finish().expect_code(0).stdout;
        let listed =
            format!("web ({platform}) at aaaaaaa: handed over, {SESSION}, request #1 merged as {merged:.7} http");
        assert!(status.contains(&listed), "{status}");
        assert_eq!(pipeline.desk.payloads().len(), 1);
    }
}

#[test]
fn a_merged_fix_that_fails_goes_to_a_person() {
    let pipeline = Pipeline::with_failed_build(Kind::GitHub);
    pipeline.handoff('a').finish().expect_code(0);
    pipeline.forge.merge(pipeline.propose_fix('a'));
    assert!(pipeline.handoff('b').finish().expect_code(3).stdout.contains("needs a person"), "the same errors again");

    pipeline.set_jobs(&[("build", "Module not found: Can't resolve './basket'")]);
    let merged = pipeline.forge.requests()[0].merged_commit.clone().unwrap();
    assert!(
        pipeline.at(&merged, &["handoff"]).finish().expect_code(3).stdout.contains("needs a person"),
        "the merge itself"
    );
    assert_eq!(pipeline.desk.announcements().concat().matches("needs a person").count(), 2);
    pipeline.handoff('c').finish().expect_code(0);
}

#[test]
fn a_closed_request_frees_its_project() {
    let pipeline = Pipeline::with_failed_build(Kind::GitLab);
    pipeline.handoff('a').finish().expect_code(0);
    pipeline.propose_fix('a');
    pipeline.handoff('b').finish().expect_code(3);
    pipeline.forge.data().requests[0].state = State::Closed;
    pipeline.handoff('b').finish().expect_code(0);
    assert!(pipeline.sync().contains("request #1 closed"));
}

#[test]
fn of_two_pipelines_that_race_for_the_remote_ledger_one_fires() {
    let pipeline = Pipeline::with_failed_build(Kind::GitHub);
    let racers = [(); 2].map(|()| pipeline.handoff('a').stdout(Stdio::null()).spawn().unwrap());
    let mut codes = racers.map(|mut racer| racer.wait().unwrap().code().unwrap());
    codes.sort();
    assert!(matches!(codes, [0, 3 | 6]), "{codes:?}");
    assert_eq!(pipeline.desk.payloads().len(), 1);
}

#[test]
fn nothing_is_sent_for_a_request_a_fork_failed_tests_or_a_token_that_cannot_record() {
    let pipeline = Pipeline::with_failed_build(Kind::GitHub);
    pipeline.handoff('a').env("TESTMEND_TOKEN", READ_TOKEN).finish().expect_code(1);
    pipeline.handoff('a').args(["--branches", "release"]).finish().expect_code(2);
    let number = pipeline.forge.open_by_hand("feature");
    let in_request =
        || pipeline.handoff('a').envs(pipeline.forge.request_env(number, &commit('a'))).finish().expect_code(2).stdout;
    assert!(in_request().contains("not on the default branch"));
    pipeline.forge.data().requests[0].is_from_fork = true;
    assert!(in_request().contains("fork"));

    // testmend's own job fails with the tests, and when reports are missing.
    pipeline
        .desk
        .project
        .write("../junit.xml", r#"<testsuite><testcase name="a"><failure message="Error: b"/></testcase></testsuite>"#);
    for report in ["../junit.xml", "../absent.xml"] {
        let own = pipeline.desk.project.testmend(&["report", report]).finish();
        pipeline.set_jobs(&[("testmend", &(own.stderr + &own.stdout))]);
        assert_eq!(pipeline.handoff('a').finish().expect_code(2).stdout, "No build has failed.\n");
    }
    assert!(pipeline.desk.payloads().is_empty());
}

#[test]
fn the_summary_shows_a_failed_build_without_any_routine() {
    for kind in [Kind::GitHub, Kind::GitLab] {
        let jobs = [
            ("build", TYPE_ERROR),
            ("image", "npm error code E401\nnpm error NPM_TOKEN=abc123xyz was refused"),
            ("e2e", "  1 failed"),
        ];
        let pipeline = Pipeline::new(kind, &jobs);
        let mut report = pipeline.at(&commit('a'), &["report", "--summary", "../summary.md"]);
        report.env_remove("TESTMEND_ROUTINE").finish().expect_code(1);
        let summary = pipeline.desk.project.read("../summary.md");
        for part in ["2 failed builds", "error TS2322", "expired or not accepted", "NPM_TOKEN=***"] {
            assert!(summary.contains(part), "{part}:\n{summary}");
        }
    }
}
