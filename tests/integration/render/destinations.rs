//! Files, GitHub, GitLab and the webhook, through the binary.

use std::process::Command;

use serde_json::{Value, json};
use wiremock::matchers::{method, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::binary::{BINARY, Finish, isolated};
use crate::support::project::Project;
use crate::support::shop::Shop;

/// A pytest run with one pass and `failures` wrong values.
fn project(failures: usize) -> Project {
    let project = Project::new();
    let failure = |number: usize| {
        let line = 10 + number;
        format!(
            r#"<testcase classname="tests.test_cart" name="test_total_{number}" file="tests/test_cart.py" line="{line}" time="0.5">
            <failure message="assert 20 == 3{number}">E   assert 20 == 3{number}&#10;&#10;tests/test_cart.py:{line}: AssertionError</failure></testcase>"#
        )
    };
    let cases: String = (0..failures).map(failure).collect();
    project.write("junit.xml", format!(r#"<testsuite name="pytest"><testcase name="test_lists"/>{cases}</testsuite>"#));
    project.write("tests/test_cart.py", "");
    project
}

fn report(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.testmend(&["report", "junit.xml"]);
    command.args(arguments);
    command
}

fn on_github(project: &Project, arguments: &[&str]) -> Command {
    let mut command = report(project, arguments);
    command.envs([
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_SERVER_URL", "http://127.0.0.1:9"),
        ("GITHUB_REPOSITORY", "shop/web"),
    ]);
    command.env("GITHUB_SHA", super::sample::COMMIT).env("TESTMEND_STATE", "none");
    command.env("GITHUB_STEP_SUMMARY", project.path("../step.md")).env("GITHUB_OUTPUT", project.path("../outputs"));
    command
}

#[test]
fn folders_are_made_and_one_failed_output_stops_no_other() {
    let project = project(1);
    let arguments =
        ["--summary", "junit.xml/summary.md", "--json", "out/deep/result.json", "--html", "out/report.html"];
    let run = report(&project, &arguments).finish().expect_code(2);
    assert!(run.stderr.contains("cannot write junit.xml/summary.md") && run.stderr.contains("help:"), "{run:?}");
    assert!(run.stdout.contains("1 failed, 1 passed"), "{run:?}");
    assert_eq!(project.json("out/deep/result.json")["totals"]["failed"], 1);
    assert!(project.read("out/report.html").contains("test_total_0"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    let project = project(1);
    let run = report(&project, &["--json", "/dev/full", "--junit", "/dev/full"]).finish().expect_code(2);
    for setting in ["json", "junit"] {
        let error = "cannot write /dev/full: No space left on device (os error 28)";
        assert!(run.stderr.contains(&format!("{error}\nhelp: free some space, or set `{setting}`")), "{run:?}");
    }
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let run = report(&project, &[]).stdout(full).finish().expect_code(2);
    assert!(run.stderr.contains("cannot write standard output: No space left"), "{run:?}");
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let run = project.testmend(&["completions", "bash"]).stdout(full).finish().expect_code(2);
    assert!(run.stderr.contains("cannot write standard output: No space left"), "{run:?}");
}

#[test]
fn a_reader_that_stops_early_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = report(&project(1), &["--json", "-", "--junit", "-"]).stdout(writer).finish().expect_code(1);
    assert!(!run.stderr.contains("cannot write"), "{run:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_checkout_costs_neither_the_summary_nor_the_patch() {
    let shop = Shop::recorded();
    let chmod = |mode| isolated("chmod", &shop.root).args(["-R", mode, "."]).finish().expect_code(0);
    shop.learn();
    chmod("a-w");
    // Root may write anywhere until it gives that up.
    let mut command = isolated("setpriv", &shop.root);
    command.args(rustix::process::geteuid().is_root().then_some("--bounding-set=-dac_override"));
    command.args([BINARY, "fix", "../red", "--no-verify", "--state", "../state", "--html", "out/report.html"]);
    let run = command.args(["--summary", "../s.md", "--patch", "../patch", "--json", "../result.json"]).finish();
    chmod("u+w");

    let run = run.expect_code(2);
    let cause = "the checkout cannot be written to (Permission denied (os error 13)); run testmend as a user who may";
    let in_json = shop.json("../result.json")["publication"]["error"].to_string();
    for text in [&run.stdout, &shop.read("../s.md"), &in_json] {
        assert!(text.contains(cause) && !text.contains("Publishing failed"), "{text}");
    }
    assert!(
        run.stderr.contains("cannot write out/report.html") && run.stderr.contains("\nhelp: set `html`"),
        "{run:?}"
    );
    shop.git(&["apply", "../patch"]);
}

#[cfg(unix)]
#[test]
fn half_a_file_is_not_left_behind() {
    let project = project(3);
    // Past the limit of a file's size, writes fail as they do on a full disk.
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" report junit.xml --html report.html --dotenv totals.env"#;
    let mut limited = isolated("sh", &project.path(""));
    let run = limited.args(["-c", script, BINARY]).finish().expect_code(2);
    assert!(run.stderr.contains("cannot write report.html"), "{run:?}");
    assert!(!project.path("report.html").exists());
    assert!(project.read("totals.env").contains("FAILED=3"));
}

#[test]
fn a_dash_is_standard_output() {
    let run = report(&project(1), &["--json", "-"]).finish().expect_code(1);
    let result: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(result["failures"][0]["command"], "pytest tests/test_cart.py::test_total_0");
    assert!(result.get("handover").is_none() && run.stderr.contains("1 failed"));
}

#[test]
fn colour_is_for_terminals() {
    let project = project(1);
    let is_coloured = |command: &mut Command| command.finish().stdout.contains('\x1b');
    assert!(!is_coloured(&mut report(&project, &[])));
    assert!(is_coloured(report(&project, &[]).env("CLICOLOR_FORCE", "1")));
    assert!(!is_coloured(report(&project, &[]).env("CLICOLOR_FORCE", "1").env("CI", "true")));
}

#[test]
fn a_template_replaces_the_summary_and_is_escaped_like_it() {
    let project = project(1);
    project.write("junit.xml", project.read("junit.xml").replace("test_total_0", "&lt;b>@all"));
    let template = "\u{FEFF}# {{ totals.failed }} down\r\n{% for issue in sections[0].issues %}\r\n{{ issue.tests[0] }}\r\n{% endfor %}";
    project.write("own.j2", template);
    report(&project, &["--summary-template", "own.j2", "--summary", "s.md"]).finish().expect_code(1);
    assert_eq!(project.read("s.md"), "# 1 down\ntests.test_cart › &lt;b&gt;@\u{200B}all\n");
}

#[test]
fn a_broken_template_is_named_and_costs_no_summary() {
    let project = project(1);
    project.write("own.j2", "fine\n{% for %}");
    for (template, phrase) in [("own.j2", "own.j2:2"), ("absent.j2", "absent.j2")] {
        let run = report(&project, &["--summary-template", template, "--summary", "s.md"]).finish().expect_code(2);
        assert!(run.stderr.contains(phrase), "{run:?}");
        assert!(project.read("s.md").starts_with("## ❌ 1 bug"));
    }
}

#[test]
fn github_gets_a_summary_outputs_and_ten_annotations() {
    let project = project(14);
    project.write("../step.md", "Earlier text");
    let run = on_github(&project, &["--json", "result.json"]).finish().expect_code(1);

    let summary = project.read("../step.md");
    assert!(summary.starts_with("Earlier text\n## ❌ 14 bugs in the application\n"), "{summary}");
    assert!(
        summary.contains(&format!("/shop/web/blob/{}/tests/test_cart.py#L10)", super::sample::COMMIT)),
        "{summary}"
    );

    let errors: Vec<_> = run.stdout.lines().filter(|line| line.starts_with("::error")).collect();
    assert!(errors[0].starts_with("::error file=tests/test_cart.py,line=10,title=Actual bug%3A "), "{}", errors[0]);
    assert_eq!(errors[9..], ["::error title=More issues::The summary has 5 more issues."]);
    assert_eq!(run.stdout.matches("::group::").count(), run.stdout.matches("::endgroup::").count());

    let outputs = project.read("../outputs");
    let json_file = format!("json-file={}", project.path("result.json").display());
    for line in
        ["complete=true", "tests=15", "failed=14", "actual-bug=14", "ui-change=0", "fixes=0", "branch=", &json_file]
    {
        assert!(outputs.lines().any(|output| output == line), "{line} is not in {outputs}");
    }
}

#[test]
fn the_job_summary_leaves_room_for_what_the_step_wrote() {
    let project = project(200);
    project.write("../step.md", "x".repeat((1 << 20) - 5000));
    on_github(&project, &[]).finish().expect_code(1);
    let summary = project.read("../step.md");
    assert!(summary.len() <= 1 << 20 && summary.contains("Left out to fit"), "{}", summary.len());
}

#[test]
fn gitlab_gets_code_quality_dotenv_and_sections() {
    let project = project(2);
    let mut command =
        report(&project, &["--code-quality", "quality.json", "--dotenv", "result.env", "--state", "none"]);
    let run = command.env("GITLAB_CI", "true").finish().expect_code(1);
    assert_eq!(
        (run.stdout.matches("\x1b[0Ksection_start:").count(), run.stdout.matches("\x1b[0Ksection_end:").count()),
        (2, 2)
    );

    let quality = project.json("quality.json");
    assert_eq!(quality[0]["location"], json!({"path": "tests/test_cart.py", "lines": {"begin": 10}}));
    assert_eq!((&quality[0]["severity"], &quality[0]["check_name"]), (&json!("critical"), &json!("actual_bug")));
    assert_ne!(quality[0]["fingerprint"], quality[1]["fingerprint"]);

    // GitLab's smallest limits for a dotenv report: 20 variables and 5 kB.
    let dotenv = project.read("result.env");
    assert!(
        dotenv.contains("\nTESTMEND_RESULT_ACTUAL_BUG=2\n") && dotenv.lines().count() <= 20 && dotenv.len() < 5000,
        "{dotenv}"
    );
}

async fn chat(status: u16) -> (MockServer, String) {
    let server = MockServer::start().await;
    let answer = ResponseTemplate::new(status).set_body_string(if status == 200 { "ok" } else { "no_service" });
    Mock::given(method("POST")).and(path("/services/T0/B0/hush")).respond_with(answer).mount(&server).await;
    let url = format!("{}/services/T0/B0/hush", server.uri());
    (server, url)
}

#[tokio::test]
async fn the_webhook_hears_of_a_bug_once() {
    let (server, url) = chat(200).await;
    let (green, red) = (project(0), project(1));
    red.write("junit.xml", red.read("junit.xml").replace("test_total_0", "&lt;!channel>"));
    report(&green, &[]).env("TESTMEND_WEBHOOK_URL", &url).finish().expect_code(0);
    report(&red, &["--dry-run"]).env("TESTMEND_WEBHOOK_URL", &url).finish().expect_code(1);
    assert!(server.received_requests().await.unwrap().is_empty());

    for _ in 0..2 {
        report(&red, &["--state", "../state"]).env("TESTMEND_WEBHOOK_URL", &url).finish().expect_code(1);
    }
    let [request] = &server.received_requests().await.unwrap()[..] else { panic!("not one message") };
    let text = request.body_json::<Value>().unwrap()["text"].as_str().unwrap().to_owned();
    assert!(text.starts_with("*1 bug in the application*\n") && text.contains("&lt;!channel&gt;"), "{text}");
}

#[tokio::test]
async fn a_refusing_webhook_is_reported_without_its_address() {
    let ((_server, url), project) = (chat(404).await, project(1));
    let run = report(&project, &["--summary", "s.md"]).env("TESTMEND_WEBHOOK_URL", &url).finish().expect_code(2);
    assert!(run.stderr.contains("404") && run.stderr.contains("no_service") && !run.stderr.contains("hush"), "{run:?}");
    assert!(project.path("s.md").exists());
}
