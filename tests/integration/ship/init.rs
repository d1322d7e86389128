//! `testmend init` and the completions.

use super::*;
use crate::support::binary::Finished;

fn with_origin(origin: &str) -> Project {
    let project = Project::new();
    project.write("playwright.config.ts", "").write("package.json", "{}").git(&["remote", "add", "origin", origin]);
    project
}

fn init(project: &Project, arguments: &[&str]) -> Finished {
    project.testmend(&["init"]).args(arguments).finish()
}

#[test]
fn the_forge_follows_from_origin_and_nothing_is_overwritten() {
    let origins = [
        ("git@github.com:shop/web.git", ".github/workflows/testmend.yml"),
        ("https://gitlab.example.com/shop/web.git", ".gitlab-ci.yml"),
        ("https://bitbucket.org/shop/web", "bitbucket-pipelines.yml"),
    ];
    for (origin, file) in origins {
        let project = with_origin(origin);
        assert!(init(&project, &[]).expect_code(0).stdout.contains("Replace YOUR_ORG/testmend"));
        assert!(init(&project, &[]).expect_code(0).stdout.contains("up to date"));
        assert_eq!(init(&project, &["--dry-run"]).stdout, project.read(file));
        let again = init(project.write(file, "mine"), &[]);
        assert_eq!(project.read(file), "mine");
        match file {
            ".gitlab-ci.yml" => assert!(again.expect_code(0).stdout.contains("- local: .gitlab/testmend.yml")),
            _ => assert!(again.expect_code(2).stderr.contains("was left as it is")),
        }
    }
}

#[test]
fn the_setting_for_pull_requests_is_advised_only_where_they_are_opened() {
    for (mode, is_advised) in [("none", false), ("branch", false), ("commit", false), ("pr", true)] {
        let steps = init(&with_origin("git@github.com:shop/web.git"), &["--publish", mode]).expect_code(0).stdout;
        assert_eq!(steps.contains("Allow GitHub Actions"), is_advised, "{steps}");
    }
}

#[test]
fn a_workspace_package_gets_its_manager_folder_config_and_versions() {
    let project = Project::new();
    project.write("pnpm-lock.yaml", "packages:\n  playwright-core@1.55.1: {}\n").write(".nvmrc", "22");
    project.write("apps/web: new/package.json", "{}").write("apps/web: new/e2e tests/playwright.config.mts", "");
    project.write(".git/refs/remotes/origin/HEAD", "ref: refs/remotes/origin/1.0\n");
    let parsed = |forge: &str, shards: &str| {
        let text = init(&project, &["--dry-run", "--forge", forge, "--shards", shards]).expect_code(0).stdout;
        let text = text.replace("!reference", "");
        serde_saphyr::from_str::<serde_json::Value>(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
    };
    let workflow = parsed("github", "3");
    let steps = &workflow["jobs"]["test"]["steps"];
    assert_eq!(workflow["on"]["push"]["branches"][0], "1.0");
    assert_eq!(steps[1]["with"]["node-version-file"], ".nvmrc");
    assert_eq!(steps[3], serde_json::json!({ "run": "pnpm install --frozen-lockfile" }));
    assert_eq!(steps[5]["working-directory"], "apps/web: new");
    assert!(
        steps[5]["run"].as_str().unwrap().contains("--config 'e2e tests/playwright.config.mts' --shard=\"$SHARD/3\"")
    );
    assert_eq!(workflow["jobs"]["testmend"]["steps"][2]["with"]["shards"], 3);

    let job = &parsed("gitlab", "1")["playwright"];
    assert_eq!(
        (&job["image"], &job["parallel"]),
        (&"mcr.microsoft.com/playwright:v1.55.1".into(), &serde_json::Value::Null)
    );
    assert_eq!(job["script"][2], "cd \"$CI_PROJECT_DIR\"/'apps/web: new'");
    assert_eq!(parsed("bitbucket", "1")["pipelines"]["branches"]["1.0"][1]["step"]["name"], "Shard 1");

    init(&project, &["--forge=github"]).expect_code(0);
    github::lint_workflows(&project);
}

#[test]
fn the_source_replaces_the_placeholder() {
    let workflow = init_output(&["--forge=github", "--source=Shop/mend@main"]);
    assert!(workflow.contains("uses: Shop/mend@main") && !workflow.contains("YOUR_ORG"));
    assert!(init_output(&["--forge=gitlab", "--source=Shop/mend@v2.0.0"]).contains("ghcr.io/shop/mend:v2.0.0"));
}

#[test]
fn what_cannot_be_told_is_asked_for() {
    let complaint = |project: &Project, arguments: &[&str]| init(project, arguments).expect_code(2).stderr;
    let project = Project::new();
    assert!(complaint(&project, &[]).contains("no playwright.config"));
    assert!(complaint(project.write("a/playwright.config.js", ""), &[]).contains("give --forge"));
    assert!(complaint(&project, &["--forge=github", "--source=a b"]).contains("OWNER/NAME"));
    assert!(
        complaint(project.write("b/playwright.config.js", ""), &[])
            .contains("a/playwright.config.js, b/playwright.config.js")
    );
}

#[test]
fn completions_know_the_commands_and_settings() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = Project::new().testmend(&["completions", shell]).finish().expect_code(0).stdout;
        assert!(script.contains("handoff") && script.contains("min-score"), "{shell}");
    }
}
