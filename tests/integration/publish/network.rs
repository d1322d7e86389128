//! HTTPS with a private authority, proxies, and shallow clones.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use testmend::git::{Checkout, Hunk};
use testmend::model::Workspace;

use super::scene::*;
use crate::support::binary::{Finish, fixture, isolated};
use crate::support::git_server::{READ_TOKEN, WRITE_TOKEN};

/// TLS in front of the scene's server, and a proxy that leads only there.
struct Gateway {
    process: Child,
    address: String,
    proxy: String,
}

impl Gateway {
    fn start(scene: &Scene) -> Self {
        let folder = scene.project.path("../");
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key.pem -out ca.pem \
                       -subj /CN=localhost -addext subjectAltName=DNS:localhost";
        isolated("openssl", &folder).args(request.split_whitespace()).finish().expect_code(0);
        let mut node = isolated("node", &folder);
        let mut process = node
            .arg(fixture("tls-gateway.cjs"))
            .arg(scene.forge.port.to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let ports = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (tls, proxy) = ports.split_once(' ').unwrap();
        Self {
            process,
            address: format!("https://localhost:{tls}"),
            proxy: format!("http://user:pass@127.0.0.1:{proxy}"),
        }
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn git_and_the_api_trust_a_private_authority_and_go_through_a_proxy() {
    let scene = Scene::on(crate::support::mock_forge::Kind::GitLab);
    let gateway = Gateway::start(&scene);
    let run = |changes| {
        scene
            .run("mr", changes)
            .set("CI_SERVER_URL", &gateway.address)
            .set("CI_API_V4_URL", format!("{}/api/v4", gateway.address))
    };
    run(&[BUY]).exits(2).says("set GIT_SSL_CAINFO");
    assert!(scene.forge.take_log().is_empty());

    let authority = scene.project.path("../ca.pem").display().to_string();
    run(&[BUY]).set("CI_SERVER_TLS_CA_FILE", &authority).go().says("Opened request 1");
    run(&[BUY, EMPTY])
        .set("SSL_CERT_FILE", &authority)
        .set("HTTPS_PROXY", &gateway.proxy)
        .go()
        .says("Updated request 1");
    let log = scene.project.read("../connections.log");
    assert!(!log[log.find("proxied").unwrap()..].contains("direct"), "{log}");
}

#[test]
fn a_shallow_sparse_clone_publishes_and_stays_as_it_was() {
    let scene = Scene::github();
    scene.push("main", "docs/notes.txt", "left out of the checkout");
    let (root, bare) = (scene.project.root.clone(), format!("file://{}", scene.forge.bare().display()));
    std::fs::remove_dir_all(&root).unwrap();
    isolated("git", root.parent().unwrap())
        .args(["clone", "-q", "--depth=1", "--sparse", &bare, "repo"])
        .finish()
        .expect_code(0);
    scene.project.git(&["sparse-checkout", "set", "tests"]);
    let snapshot = || {
        let files = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        files.map(|file| (file.path().to_owned(), std::fs::read(file.path()).ok())).collect::<Vec<_>>()
    };
    let before = snapshot();
    scene.run("pr", &[BUY]).go().says("Opened request 1");
    assert!(snapshot() == before);
    assert_eq!(scene.forge.git(&["diff", "--name-only", "main", &scene.heal_branches()[0]]), SPEC);
}

#[test]
fn a_checkout_fetches_diffs_and_exports_a_commit_that_its_clone_lacks() {
    let scene = Scene::github();
    std::os::unix::fs::symlink("app.js", scene.project.path("link")).unwrap();
    let green = scene.push("main", "app.js", "one\nBuy\nthree\n");
    let red = scene.push("main", "app.js", "one\nBuy now\nthree\n");
    let (clone, bare) = (scene.project.path("../clone"), format!("file://{}", scene.forge.bare().display()));
    scene.project.git(&["clone", "-q", "--depth=1", &bare, clone.to_str().unwrap()]);
    let origin = scene.forge.url().replace("//", &format!("//user:{READ_TOKEN}@"));
    isolated("git", &clone).args(["remote", "set-url", "origin", &origin]).finish().expect_code(0);

    let checkout = Checkout::open(&Workspace::containing(&clone).unwrap()).unwrap();
    assert_eq!(checkout.recent_commits(5), [red, green.clone()]);
    assert!(!checkout.has_commit(&green));
    assert!(checkout.fetch_commit_with(&testmend::ci::Ci::default(), &green));
    let lines = |lines: &[&str]| lines.iter().map(|line| line.to_string()).collect();
    let hunk = Hunk { removed: lines(&["Buy"]), added: lines(&["Buy now"]), context: lines(&["one", "three"]) };
    assert_eq!(checkout.diff_since(&green).unwrap()[0].hunks, [hunk]);
    checkout.export(&green, &scene.project.path("../export")).unwrap();
    assert_eq!(scene.project.read("../export/link"), "one\nBuy\nthree\n");
    isolated("git", &clone).args(["cat-file", "-e", &green]).finish().expect_code(1);
}

#[test]
fn a_persons_credential_helper_is_asked_and_their_rewrite_to_ssh_is_ignored() {
    let scene = Scene::github();
    let rewrite = format!("[url \"ssh://127.0.0.1:{}\"]\ninsteadOf = {}", scene.forge.port, scene.forge.address());
    let helper = format!("[credential]\nhelper = \"!f() {{ echo username=me; echo password={WRITE_TOKEN}; }}; f\"");
    scene.project.write("../home/.gitconfig", format!("{rewrite}\n{helper}\n"));
    let run = scene.run("branch", &[BUY]).set("TESTMEND_TOKEN", "");
    run.set("HOME", scene.project.path("../home").display().to_string()).go().says("Pushed 1 fix");
}
