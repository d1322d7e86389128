//! The static binary in an empty root, and the default image.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::*;
use crate::support::binary::{BINARY, fixture, isolated};

/// Linked as `scripts/build-static` links it, but from the libraries that were built for these tests.
static STATIC_BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let libraries = Path::new(BINARY).with_file_name("deps");
    let newest = |name: &str| {
        let files = glob::glob(&format!("{}/lib{name}-*.rlib", libraries.display())).unwrap().flatten();
        format!("{name}={}", files.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().display())
    };
    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join("testmend-static");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "-Ctarget-feature=+crt-static", "-Cstrip=symbols", "-L"]).arg(&libraries);
    rustc.args(["--extern", &newest("testmend"), "--extern", &newest("mimalloc")]);
    rustc.arg(own_file("src/main.rs")).arg("-o").arg(&binary).finish().expect_code(0);
    binary
});

/// A command that may change its root, for any user.
fn as_root(program: &str, directory: &Path) -> Command {
    if rustix::process::geteuid().is_root() {
        return isolated(program, directory);
    }
    let mut command = isolated(if program == "buildah" { "buildah" } else { "unshare" }, directory);
    command.args(if program == "buildah" { ["unshare", program] } else { ["--map-root-user", program] });
    command
}

const HTTPS_SERVER: &str = "
const pem = require('node:fs').readFileSync;
const server = require('node:https').createServer({ key: pem('key.pem'), cert: pem('ca.pem') }, (request, response) => {
  console.log(request.method, request.url);
  response.writeHead(request.url === '/hook' ? 200 : 404).end();
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.on('end', () => process.exit()).resume();";

#[test]
fn the_static_binary_resolves_names_and_speaks_https_in_an_empty_root() {
    let check =
        |binary: &Path| isolated(own_file("scripts/build-static"), Path::new(".")).arg("--check").arg(binary).finish();
    check(&STATIC_BINARY).expect_code(0);
    assert!(check(Path::new(BINARY)).expect_code(1).stderr.contains("is not static"));

    let project = Project::new();
    let beside = project.path("../");
    let mut openssl = isolated("openssl", &beside);
    openssl
        .args("req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -days 2 -subj /CN=forge.test".split(' '));
    openssl.args(["-addext", "subjectAltName=DNS:forge.test"]).finish().expect_code(0);
    let mut server = isolated("node", &beside)
        .args(["-e", HTTPS_SERVER])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = format!("https://forge.test:{}", lines.next().unwrap());

    std::fs::copy(&*STATIC_BINARY, project.path("testmend")).unwrap();
    project
        .write("etc/hosts", "127.0.0.1 forge.test\n")
        .write("etc/ssl/certs/ca-certificates.crt", project.read("../ca.pem"));
    project.write("tmp/junit.xml", std::fs::read(fixture("reports/junit/jest.xml")).unwrap());
    project.git(&["remote", "add", "origin", &format!("{address}/shop/web.git")]);
    let inside = |arguments: &[&str]| {
        let mut chroot = as_root("chroot", &project.root);
        chroot.args([".", "/testmend"]).args(arguments).env_remove("TMPDIR");
        chroot.env("TESTMEND_WEBHOOK_URL", format!("{address}/hook")).finish()
    };
    // The first speaks through the HTTP client, and the second through libgit2.
    let ran = [inside(&["run", "tmp/junit.xml", "--no-autofix"]), inside(&["status"])];
    drop(server.stdin.take());
    let requests: Vec<_> = lines.collect();
    server.wait().unwrap();
    for wanted in ["POST /hook", "GET /shop/web.git/info/refs"] {
        assert!(requests.iter().any(|request| request.starts_with(wanted)), "{wanted}: {requests:?}\n{ran:#?}");
    }
}

#[test]
fn the_default_image_runs_as_a_container_step_and_as_a_shell_step_on_another_users_checkout() {
    let project = Project::new();
    let buildah = |arguments: &[&str]| {
        let mut command = as_root("buildah", &project.path("../"));
        command.args(["--storage-driver=vfs", "--root=storage", "--runroot=running"]).args(arguments);
        command.env("BUILDAH_ISOLATION", "chroot").finish()
    };
    // Like Alpine, the base is BusyBox and its C library.
    let lay_out = r#"busybox=$(command -v busybox); mkdir -p base/root/bin base/root/tmp; cp "$busybox" base/root/bin/
        for tool in sh grep cp mkdir; do ln -s busybox base/root/bin/$tool; done
        for library in $(ldd "$busybox" | grep -o '/[^ ]*'); do cp --parents "$library" base/root; done"#;
    isolated("sh", &project.path("../")).args(["-ec", lay_out]).finish().expect_code(0);
    project.write("../base/Dockerfile", "FROM scratch\nCOPY root /\nENV PATH=/usr/local/bin:/bin\n");
    buildah(&["build", "--pull-never", "--tag=localhost/base", "base"]).expect_code(0);

    let machine = if cfg!(target_arch = "x86_64") { "amd64" } else { "arm64" };
    project.write(&format!("../context/dist/testmend-{machine}"), std::fs::read(&*STATIC_BINARY).unwrap());
    project
        .write("../context/Dockerfile", read_own("Dockerfile"))
        .write("../context/.dockerignore", read_own(".dockerignore"));
    let arguments = ["--build-arg=BASE_IMAGE=localhost/base", "--build-arg=BINARY=prebuilt"];
    buildah(&[&["build", "--pull-never", "--tag=localhost/testmend"], &arguments[..], &["context"]].concat())
        .expect_code(0);
    let image: serde_json::Value =
        serde_json::from_str(&buildah(&["inspect", "--type=image", "localhost/testmend"]).stdout).unwrap();
    let config = &image["OCIv1"]["config"];
    let start: Vec<_> = ["Entrypoint", "Cmd"]
        .iter()
        .flat_map(|part| config[part].as_array().unwrap())
        .filter_map(|word| word.as_str())
        .collect();
    let container = buildah(&["from", "--pull-never", "localhost/testmend"]).expect_code(0).stdout;

    let commit =
        project.write("reports/jest.xml", std::fs::read(fixture("reports/junit/jest.xml")).unwrap()).commit("Begin");
    as_root("chown", &project.root).args(["-R", "1001:1001", "."]).finish();
    let volume = format!("--volume={}:/github/workspace", project.root.display());
    let run = |variables: &[&str], command: &[&str]| {
        let variables: Vec<_> = variables.iter().flat_map(|variable| ["--env", variable]).collect();
        buildah(
            &[&["run", &volume, "--workingdir=/github/workspace"], &variables[..], &[container.trim(), "--"], command]
                .concat(),
        )
    };
    let inputs = [
        "GITHUB_ACTIONS=true",
        "GITHUB_STEP_SUMMARY=summary.md",
        "INPUT_REPORTS=reports",
        "INPUT_FAIL-ON=never",
        "INPUT_JSON=result.json",
    ];
    run(&inputs, &start).expect_code(0);
    assert!(project.read("summary.md").contains("totals"));
    // No variable names the commit, so git was read despite the owner.
    assert_eq!(project.json("result.json")["commit"], *commit);

    let script = "testmend report reports --summary step.md; grep -q totals step.md";
    run(&["BITBUCKET_BUILD_NUMBER=1"], &["sh", "-c", script]).expect_code(0);
    as_root("chown", &project.root).args(["-R", "0:0", "."]).finish();
}
