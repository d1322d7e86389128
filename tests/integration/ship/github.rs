//! The documented workflows, under `act`.

use std::process::Command;

use serde_json::{Value, json};

use super::action::publish_release;
use super::*;
use crate::support::binary::{Finished, isolated};
use crate::support::git_server::{REPOSITORY, WRITE_TOKEN};
use crate::support::mock_forge::{Kind, MockForge};

const PAGE: &str = "docs/github.md";
const ACTION: &str = concat!("YOUR_ORG/testmend@v", env!("CARGO_PKG_VERSION"));

/// The actions that `act` would download. Artifacts are folders in `$ARTIFACTS`.
const STAND_INS: [(&str, &str); 3] = [
    ("actions/setup-node@v6", "node --version"),
    ("actions/upload-artifact@v7", r#"mkdir "$ARTIFACTS/$NAME" && cp -R "$PLACE" "$ARTIFACTS/$NAME""#),
    ("actions/download-artifact@v8", r#"mkdir -p "$PLACE" && cp -R "$ARTIFACTS"/${PATTERN:-*} "$PLACE""#),
];

fn act(project: &Project, forge: &MockForge, workflow: &str, event: &str, payload: Value) -> Command {
    project
        .write("../workflow.yml", workflow)
        .write("../event.json", payload.to_string())
        .write("../artifacts/.keep", "");
    let mut command = isolated(tool("bin/act"), &project.root);
    command.args([event, "--workflows", "../workflow.yml", "--eventpath", "../event.json"]);
    command.args(["--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server"]);
    command.args(["--action-offline-mode", "--secret", &format!("GITHUB_TOKEN={WRITE_TOKEN}")]);
    command.arg("--action-cache-path").arg(project.path("../act")).env("ACT_DISABLE_VERSION_CHECK", "1");
    command.env("PATH", offline_path(project)).env("XDG_CONFIG_HOME", project.path("../config"));

    for file in ["action.yml", "scripts/action/install", "scripts/action/start"] {
        project.write(&format!("../actions/{ACTION}/{file}"), read_own(file));
    }
    for (name, script) in STAND_INS {
        let inputs = ["name", "path", "pattern"].map(|input| (input.to_owned(), json!({ "default": "" })));
        let env =
            json!({ "NAME": "${{ inputs.name }}", "PLACE": "${{ inputs.path }}", "PATTERN": "${{ inputs.pattern }}" });
        let runs = json!({ "using": "composite", "steps": [{ "shell": "bash", "run": script, "env": env }] });
        let action = json!({ "inputs": serde_json::Map::from_iter(inputs), "runs": runs });
        project.write(&format!("../actions/{name}/action.yml"), action.to_string());
    }
    for name in STAND_INS.map(|(name, _)| name).into_iter().chain([ACTION]) {
        command
            .arg("--local-repository")
            .arg(format!("{name}={}", project.path(&format!("../actions/{name}")).display()));
    }

    let variables = [
        ("ARTIFACTS", project.path("../artifacts").display().to_string()),
        ("TESTMEND_RELEASES_URL", format!("file://{}", publish_release(project).display())),
        ("GITHUB_REPOSITORY", REPOSITORY.into()),
        ("GITHUB_SERVER_URL", forge.address()),
        ("GITHUB_API_URL", format!("{}/api/v3", forge.address())),
        ("GITHUB_GRAPHQL_URL", format!("{}/api/graphql", forge.address())),
    ];
    for (name, value) in variables {
        command.arg("--env").arg(format!("{name}={value}"));
    }
    command
}

fn push() -> Value {
    json!({ "ref": "refs/heads/main", "repository": { "default_branch": "main" } })
}

fn log(finished: &Finished) -> String {
    format!("{}\n{}", finished.stdout, finished.stderr)
}

/// A workflow around one job, or around one step.
fn wrapped(title: &str, yaml: &str) -> String {
    let indented = |spaces: usize| yaml.lines().map(|line| format!("{:spaces$}{line}\n", "")).collect::<String>();
    let start = "name: Example\non: push\npermissions: {}\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n";
    match title {
        "A job for your own workflow" => format!("{start}      - run: \"true\"\n{}", indented(2)),
        "A container step" => format!("{start}{}", indented(6)),
        _ => yaml.to_owned(),
    }
}

#[test]
fn the_matrix_goes_from_red_shards_to_a_heal_request_and_a_forks_run_gets_its_comment() {
    let project = Project::new();
    let commit = kiosk::commit_to(&project, "");
    let forge = MockForge::hosting(Kind::GitHub, &project);
    let shown = "        id: mend\n      - if: always()\n        run: echo \"outputs ${{ steps.mend.outputs.failed }} ${{ steps.mend.outputs.ui-change }} ${{ steps.mend.outputs.verified-fixes }} ${{ steps.mend.outputs.branch }} ${{ steps.mend.outputs.request-url }}\"\n";
    let workflow = example(PAGE, ".github/workflows/testmend.yml") + shown;
    let ran = log(&act(&project, &forge, &workflow, "push", push()).finish().expect_code(1));
    kiosk::assert_requested(&forge, "", &ran);
    assert!(ran.contains(&format!("outputs 1 1 1 {} {}", forge.requests()[0].branch, forge.address())), "{ran}");

    assert!(project.path("../artifacts/blob-report-1-attempt-1").exists(), "{ran}");

    let number = forge.open_by_hand("patch-1");
    forge.data().requests[number - 1].is_from_fork = true;
    forge.data().requests[number - 1].head_commit = Some(commit.clone());
    let run = json!({ "id": 4711, "event": "pull_request", "head_sha": commit, "head_branch": "patch-1",
        "head_repository": { "full_name": "stranger/web" }, "pull_requests": [] });
    let workflow = example(PAGE, ".github/workflows/comment.yml");
    let ran =
        log(&act(&project, &forge, &workflow, "workflow_run", json!({ "workflow_run": run })).finish().expect_code(0));
    let comments = forge.data().comments.clone();
    assert!(comments.iter().any(|comment| comment.request == number && comment.body.contains("orders")), "{ran}");
    assert_eq!(forge.requests().len(), 2);
}

#[test]
fn a_schedule_takes_its_profile_and_a_single_job_heals_uploaded_reports() {
    let project = Project::new();
    project.write("testmend.yaml", "profiles:\n  nightly:\n    publish: pr\n    labels: [nightly]\n");
    kiosk::commit_to(&project, "");
    let forge = MockForge::hosting(Kind::GitHub, &project);
    let upload = "      - if: always()\n        uses: actions/upload-artifact@v7\n        with: { name: blobs, path: blob-report }\n";
    let workflow = example(PAGE, ".github/workflows/nightly.yml") + upload;
    let ran = log(&act(&project, &forge, &workflow, "schedule", json!({})).finish().expect_code(1));
    kiosk::assert_requested(&forge, "", &ran);
    assert_eq!(forge.requests()[0].labels, ["nightly"]);

    // Without its packages the job cannot verify, and still leaves a patch.
    let title = "A job for your own workflow";
    let job = example(PAGE, title).replace("    - run: npm ci && npx playwright install --with-deps\n", "");
    let workflow = wrapped(title, &job) + "      - if: always()\n        run: cat fixes.patch\n";
    let ran = log(&act(&project, &forge, &workflow, "push", push()).finish().expect_code(1));
    kiosk::assert_healed(ran.rsplit("cat fixes.patch").nth(1).unwrap());
    assert!(ran.contains("Playwright is not installed"), "{ran}");
}

#[test]
fn a_scheduled_handoff_with_nothing_to_fix_is_green() {
    let project = Project::new();
    project.commit("Begin");
    let forge = MockForge::hosting(Kind::GitHub, &project);
    let vercel = super::gitlab::vercel_without_projects();
    let mut command = act(&project, &forge, &example(PAGE, ".github/workflows/handoff.yml"), "schedule", json!({}));
    command.args([
        "--var",
        "ROUTINE_ID=trig_1",
        "--secret",
        "ROUTINE_TOKEN=routine-dummy",
        "--secret",
        "VERCEL_TOKEN=vercel-dummy",
    ]);
    for name in ["TESTMEND_VERCEL_URL", "TESTMEND_ROUTINE_URL"] {
        command.arg("--env").arg(format!("{name}={}", vercel.address()));
    }
    let ran = log(&command.finish().expect_code(0));
    assert!(ran.contains("handoff-code=2"), "{ran}");
}

#[test]
fn every_example_passes_actionlint_and_zizmor() {
    let project = Project::new();
    for (number, (title, yaml)) in examples(PAGE).iter().enumerate() {
        // A real image has a name in lower case, and its digest is the user's to pin.
        let image = concat!("ghcr.io/YOUR_ORG/testmend:v", env!("CARGO_PKG_VERSION"));
        let yaml = yaml.replace(image, &format!("ghcr.io/shop/testmend@sha256:{}", "0".repeat(64)));
        project.write(&format!(".github/workflows/{number}.yml"), wrapped(title, &yaml));
    }
    lint_workflows(&project);
}

pub fn lint_workflows(project: &Project) {
    isolated(tool("bin/actionlint"), &project.root).finish().expect_code(0);
    let mut zizmor = isolated(tool("bin/zizmor"), &project.root);
    zizmor
        .args(["--offline", "--config"])
        .arg(own_file(".github/zizmor.yml"))
        .arg(".github/workflows")
        .finish()
        .expect_code(0);
}
