//! How the action gets its binary and passes its inputs.

use std::process::Command;

use super::*;
use crate::support::binary::{BINARY, isolated};
use crate::support::git_server::{GitServer, HttpResponse};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const RELEASED_COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

fn asset() -> String {
    format!("testmend-{}-unknown-linux-musl", std::env::consts::ARCH)
}

/// Lays out a release as the release workflow does, and answers the folder of releases. Its binary starts the real one.
pub fn publish_release(project: &Project) -> PathBuf {
    let folder = format!("../releases/{TAG}");
    write_script(project, &format!("{folder}/{}", asset()), &format!("exec '{BINARY}' \"$@\""));
    let sums = isolated("sha256sum", &project.path(&folder)).arg(asset()).finish().expect_code(0).stdout;
    project
        .write(&format!("{folder}/SHA256SUMS"), sums)
        .write(&format!("{folder}/COMMIT"), format!("{RELEASED_COMMIT}\n"));
    project.path("../releases")
}

fn script(project: &Project, name: &str) -> Command {
    let mut command = isolated("bash", &project.root);
    command.arg(own_file("scripts/action").join(name)).env("GITHUB_OUTPUT", project.path("../output"));
    command
}

#[test]
fn the_binary_is_the_given_one_or_a_matching_release_or_a_build() {
    let project = Project::new();
    let releases = publish_release(&project);
    let server = GitServer::with_api(move |_, request| {
        let file = request.path.strip_prefix("/tools/testmend/releases/download/").map(|path| releases.join(path));
        file.and_then(|file| std::fs::read(file).ok())
            .map_or(HttpResponse::new(404, ""), |bytes| HttpResponse::new(200, bytes))
    });
    // Compiling takes minutes, so this cargo only notes where and how it was called.
    write_script(&project, "../bin/cargo", r#"echo "$PWD $1 $2 $3 $4" >"$6/bin/testmend""#);
    let install = |reference: &str, binary: &str| {
        let temporary = tempfile::tempdir().unwrap();
        let mut command = script(project.write("../output", ""), "install");
        command.envs([
            ("ACTION_REF", reference),
            ("ACTION_REPOSITORY", "tools/testmend"),
            ("BINARY", binary),
            ("RELEASES_URL", ""),
        ]);
        command.envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", if cfg!(target_arch = "x86_64") { "X64" } else { "ARM64" }),
        ]);
        command.env("GITHUB_SERVER_URL", server.address()).env("GITHUB_ACTION_PATH", own_file(""));
        let finished =
            command.env("RUNNER_TEMP", temporary.path()).env("PATH", path_with(&project.path("../bin"))).finish();
        match project.read("../output").trim().strip_prefix("binary=") {
            Some(path) => std::fs::read_to_string(path).unwrap(),
            None => finished.expect_code(2).stdout,
        }
    };
    project.write("own tools/testmend", "the given one");
    assert_eq!(install(TAG, "own tools/testmend"), "the given one");
    assert!(install(TAG, "lost").contains("neither a file nor on PATH"));
    for reference in [TAG, RELEASED_COMMIT] {
        assert!(install(reference, "").contains(BINARY), "{reference}");
    }
    for reference in ["main", "", &"f".repeat(40)] {
        assert_eq!(install(reference, "").trim(), format!("{} install --locked --path .", env!("CARGO_MANIFEST_DIR")));
    }
    project.write(&format!("../releases/{TAG}/{}", asset()), "tampered");
    assert!(install(TAG, "").contains("does not match its checksum"));
}

#[test]
fn inputs_stay_text_and_an_empty_one_leaves_its_variable_alone() {
    let project = Project::new();
    write_script(
        &project,
        "../echo",
        r#"printf '<%s>' "$@" "$TESTMEND_RULES" "$TESTMEND_PUBLISH" "$TESTMEND_MIN_SCORE" "$TESTMEND_INPUT_RULES"; exit "$CODE""#,
    );
    let start = |command: &str, code: &str| {
        let mut start = script(&project, "start");
        start.envs([("ACTION_COMMAND", command), ("ACTION_ARGUMENTS", "a *\n\n$(b)"), ("CODE", code)]);
        start.envs([
            ("TESTMEND_INPUT_RULES", "`c`\n\"d\""),
            ("TESTMEND_INPUT_PUBLISH", ""),
            ("TESTMEND_PUBLISH", "pr"),
        ]);
        start.envs([("TESTMEND_INPUT_MIN_SCORE", "90"), ("TESTMEND_MIN_SCORE", "70")]);
        start.env("ACTION_BINARY", project.path("../echo")).finish()
    };
    assert_eq!(start("run", "2").expect_code(2).stdout, "<run><a *><$(b)><`c`\n\"d\"><pr><90><>");
    let codes = ["0", "1", "2", "3", "4", "5", "6"].map(|code| start("handoff", code).code);
    assert_eq!(codes, [0, 1, 0, 0, 0, 5, 0]);
}
