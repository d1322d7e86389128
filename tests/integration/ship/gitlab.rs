//! The documented pipelines, under `gitlab-ci-local`.

use std::process::Command;
use std::sync::Arc;

use super::*;
use crate::support::binary::{BINARY, isolated};
use crate::support::git_server::{GitServer, HttpResponse};
use crate::support::mock_forge::{Kind, MockForge};

const PAGE: &str = "docs/gitlab.md";

/// Stands in for the host of the `remote:` include.
fn component_host() -> Arc<GitServer> {
    let path = concat!("/YOUR_ORG/testmend/v", env!("CARGO_PKG_VERSION"), "/gitlab-component/testmend.yml");
    GitServer::with_api(move |_, request| match request.path == path {
        true => HttpResponse::new(200, read_own("gitlab-component/testmend.yml")),
        false => HttpResponse::new(404, ""),
    })
}

pub fn vercel_without_projects() -> Arc<GitServer> {
    GitServer::with_api(|_, _| HttpResponse::new(200, r#"{"projects":[],"pagination":{"next":null}}"#))
}

fn pipeline(project: &Project, forge: &MockForge, yaml: &str, host: &GitServer) -> Command {
    project.write(".gitlab-ci.yml", yaml.replace("https://raw.githubusercontent.com", &host.address()));
    let commit = project.commit("Add the pipeline");
    forge.receive(project, "main");
    project.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    project.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main"]);
    write_script(project, "../bin/testmend", &format!("exec '{BINARY}' \"$@\""));
    let mut command = isolated(tool("bin/node"), &project.root);
    command.arg(tool("npm/node_modules/.bin/gitlab-ci-local")).env("PATH", offline_path(project));
    command.args(["--force-shell-executor", "--shell-isolation", "--no-color", "--home", "../home"]);
    // A runner would give each job a clone. Here it gets only the files, and is told its container's folder.
    let adopt = format!("CI_PROJECT_DIR=$PWD; cp -R {}/.git .; trap - DEBUG", project.root.display());
    let on_arrival = format!("case $PWD in */builds/*) {adopt} ;; esac");
    project.write("../startup", format!("case $CI_PROJECT_DIR in /builds/*) trap '{on_arrival}' DEBUG ;; esac\n"));
    command.arg("--variable").arg(format!("BASH_ENV={}", project.path("../startup").display()));
    for (name, value) in forge.push_env("main", &commit) {
        command.arg("--variable").arg(format!("{name}={value}"));
    }
    command
}

#[test]
fn parallel_shards_of_a_monorepo_package_end_in_a_merge_request_and_artifacts() {
    let project = Project::new();
    project.write("apps/my kiosk/testmend.yaml", "draft: false\n");
    kiosk::commit_to(&project, "apps/my kiosk/");
    let (forge, host) = (MockForge::hosting(Kind::GitLab, &project), component_host());
    let yaml = project
        .testmend(&["init", "--dry-run", "--forge=gitlab", "--shards=2", "--publish=mr"])
        .finish()
        .expect_code(0)
        .stdout;
    let at_the_root = yaml.lines().filter(|line| !line.contains("my kiosk")).collect::<Vec<_>>();
    assert_eq!(at_the_root, example(PAGE, ".gitlab-ci.yml").lines().collect::<Vec<_>>());

    let ran = pipeline(&project, &forge, &yaml, &host).finish().expect_code(1);
    kiosk::assert_requested(&forge, "apps/my kiosk/", &(ran.stdout + &ran.stderr));
    assert!(!forge.requests()[0].is_draft, "the input's default overrode testmend.yaml");
    let artifact = |name: &str| project.read(&format!(".gitlab-ci-local/artifacts/testmend/testmend/{name}"));
    kiosk::assert_healed(&artifact("fixes.patch"));
    assert!(artifact("result.env").contains("TESTMEND_RESULT_VERIFIED_FIXES=1"));
    for name in ["summary.md", "report.html", "junit.xml", "code-quality.json", "result.json"] {
        assert!(artifact(name).contains("orders"), "{name}");
    }
}

#[test]
fn as_a_component_one_job_verifies_and_publishes_after_plain_shards() {
    let project = Project::new();
    project.write("templates/testmend.yml", read_own("templates/testmend.yml"));
    kiosk::commit_to(&project, "");
    let (forge, host) = (MockForge::hosting(Kind::GitLab, &project), component_host());
    let documented = example(PAGE, "One job");
    let remote = documented.lines().find(|line| line.contains("- remote:")).unwrap();
    let tests = "test:\n  script: [npm ci, npx playwright test --reporter=blob --trace=retain-on-failure]\n  artifacts: { when: always, paths: [blob-report] }\n";
    let yaml = documented.replace(remote, "  - component: $CI_SERVER_FQDN/shop/web/testmend@$CI_COMMIT_SHA") + tests;
    let ran = pipeline(&project, &forge, &yaml, &host).finish().expect_code(1);
    kiosk::assert_requested(&forge, "", &(ran.stdout + &ran.stderr));
}

#[test]
fn a_scheduled_handoff_with_nothing_to_fix_is_green() {
    let project = Project::new();
    project.commit("Begin");
    let (forge, host, vercel) =
        (MockForge::hosting(Kind::GitLab, &project), component_host(), vercel_without_projects());
    let mut command = pipeline(&project, &forge, &example(PAGE, "Hand-off"), &host);
    let addresses = ["TESTMEND_VERCEL_URL", "TESTMEND_ROUTINE_URL"].map(|name| format!("{name}={}", vercel.address()));
    let fixed = [
        "CI_PIPELINE_SOURCE=schedule",
        "TESTMEND_ROUTINE=trig_1",
        "TESTMEND_ROUTINE_TOKEN=routine-dummy",
        "VERCEL_TOKEN=vercel-dummy",
    ];
    for variable in fixed.map(String::from).into_iter().chain(addresses) {
        command.arg("--variable").arg(variable);
    }
    command.finish().expect_code(0);
    assert!(vercel.take_log().iter().any(|request| request.path.contains("projects")));
}

#[test]
fn the_components_scripts_pass_shellcheck() {
    let component = read_own("gitlab-component/testmend.yml");
    let jobs: serde_json::Value = serde_saphyr::from_str(component.split_once("\n---\n").unwrap().1).unwrap();
    let project = Project::new();
    let scripts = jobs.as_object().unwrap().values().map(|job| &job["script"]).filter_map(|lines| lines.as_array());
    let scripts: Vec<_> =
        scripts.map(|lines| lines.iter().filter_map(|line| line.as_str()).collect::<Vec<_>>().join("\n")).collect();
    assert_eq!(scripts.len(), 3);
    for script in scripts {
        project.write("job.sh", format!("#!/bin/sh\nset -e\n{script}"));
        isolated("shellcheck", &project.root).arg("job.sh").finish().expect_code(0);
    }
}
