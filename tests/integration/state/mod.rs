//! Where the state lives, who writes it, and how it survives races and damage.

mod size;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use testmend::ci::Ci;
use testmend::config::{Layers, Settings};
use testmend::model::Workspace;
use testmend::state::{Document, Store};

use crate::support::binary::Finish;
use crate::support::git_server::{GitServer, HttpRequest, READ_TOKEN, WRITE_TOKEN};
use crate::support::mock_forge::{KINDS, MockForge};
use crate::support::project::Project;

const REPORT: &str = r#"<testsuite name="cart"><testcase name="pays"><failure message="no"/></testcase></testsuite>"#;

#[derive(Default, Serialize, Deserialize)]
struct Notes(BTreeMap<String, String>);

impl Document for Notes {
    const NAME: &'static str = "notes";
}

fn open(project: &Project, place: &str) -> Store {
    let mut settings = Settings::resolve(&Layers::default()).unwrap();
    settings.publishing.state = Some(place.into());
    Store::open(&settings, &Ci::default(), &Workspace::containing(&project.root).unwrap()).unwrap()
}

fn add(store: &Store, key: impl ToString, text: &str) -> anyhow::Result<()> {
    store.update(|notes: &mut Notes| drop(notes.0.insert(key.to_string(), text.into())))
}

fn hosted() -> (Project, std::sync::Arc<GitServer>) {
    let (project, server) = (Project::new(), GitServer::start());
    project.commit("Start");
    server.adopt(&project);
    project.git(&["remote", "set-url", "origin", &server.url().replace("//", &format!("//user:{WRITE_TOKEN}@"))]);
    (project, server)
}

#[test]
fn racing_updates_lose_nothing_and_leave_one_commit() {
    let (project, server) = hosted();
    for place in ["../state", "remote"] {
        std::thread::scope(|scope| {
            for writer in 0..8 {
                let store = open(&project, place);
                scope.spawn(move || {
                    store
                        .update(|notes: &mut Notes| drop(notes.0.insert(notes.0.len().to_string(), writer.to_string())))
                        .unwrap()
                });
            }
        });
        assert_eq!(open(&project, place).read::<Notes>().unwrap().0.len(), 8);
    }
    assert_eq!(server.git(&["rev-list", "--count", "refs/testmend/state"]), "1");
}

#[test]
fn a_large_document_is_compressed_and_an_unchanged_one_is_not_written() {
    let (project, server) = hosted();
    let long = "word ".repeat(100_000);
    for place in ["../state", "remote"] {
        let store = open(&project, place);
        for text in ["short", &long, "short again"] {
            add(&store, 1, text).unwrap();
            assert_eq!(open(&project, place).read::<Notes>().unwrap().0["1"], text);
        }
        server.take_log();
        add(&store, 1, "short again").unwrap();
        assert!(!server.take_log().iter().any(HttpRequest::is_write));
    }
    assert!(project.path("../state/notes.json.gz").exists() && !project.path("../state/notes.json").exists());
    assert_eq!(server.git(&["ls-tree", "--name-only", "refs/testmend/state"]), "notes.json.gz");
}

#[test]
fn a_forge_that_refuses_other_refs_and_forced_pushes_gets_a_growing_branch() {
    let (project, server) = hosted();
    server.hook("case $1 in refs/heads/*) ;; *) exit 1;; esac");
    server.git(&["config", "receive.denyNonFastForwards", "true"]);
    for key in 0..3 {
        add(&open(&project, "remote"), key, "text").unwrap();
    }
    assert_eq!(open(&project, "remote").read::<Notes>().unwrap().0.len(), 3);
    assert!(server.git(&["log", "-1", "--format=%s", "refs/heads/testmend/state"]).contains("[skip ci]"));
}

#[test]
fn damaged_or_newer_state_is_reported_and_left_untouched() {
    let cases: [(&str, &[u8], &str); 5] = [
        ("notes.json", b"", "is damaged"),
        ("notes.json", b"<<<<<<< HEAD", "is damaged"),
        ("notes.json", br#"{"version":1,"data":[1]}"#, "is damaged"),
        ("notes.json.gz", b"\x1f\x8b\x08", "is damaged"),
        ("notes.json", br#"{"version":2,"data":{}}"#, "upgrade testmend"),
    ];
    let (project, server) = hosted();
    for (name, content, message) in cases {
        project.git(&["rm", "-q", "--ignore-unmatch", "notes.*"]);
        let commit = project.write(name, content).commit("Damage");
        server.receive(&project, "HEAD:refs/testmend/state");
        for store in [".", "remote"].map(|place| open(&project, place)) {
            for error in [store.read::<Notes>().err().unwrap(), add(&store, 1, "text").unwrap_err()] {
                assert!(format!("{error:#}").contains(message), "{error:#}");
            }
        }
        assert_eq!(std::fs::read(project.path(name)).unwrap(), content);
        assert_eq!(server.git(&["rev-parse", "refs/testmend/state"]), commit);
    }
}

#[test]
fn only_trusted_branches_teach_the_remote_state() {
    for kind in KINDS {
        let project = Project::new();
        let commit = project.write("../junit.xml", REPORT).commit("Start");
        let forge = MockForge::hosting(kind, &project);
        let writes = |env: Vec<(&str, String)>, arguments: &[&str]| {
            project.testmend(&["report", "../junit.xml"]).args(arguments).envs(env).finish().expect_code(1);
            forge.take_log().iter().any(|http| http.pushes("refs/testmend/state"))
        };
        let on = |branch| forge.push_env(branch, &commit);
        assert!(!writes(on("feature"), &[]));
        assert!(!writes(forge.request_env(forge.open_by_hand("main"), &commit), &[]));
        assert!(!writes(on("testmend/heal/1"), &["--branches", "*"]));
        assert!(!writes(on("main"), &["--dry-run"]));
        assert!(!writes([on("main"), vec![("TESTMEND_TOKEN", READ_TOKEN.into())]].concat(), &[]));
        assert!(!writes(vec![("TESTMEND_TOKEN", WRITE_TOKEN.into())], &[]));
        assert!(writes(on("main"), &[]), "{kind:?}");
    }
}

#[test]
fn an_old_look_at_the_remote_neither_loses_a_change_nor_hides_one() {
    let (project, server) = hosted();
    let (early, other) = (open(&project, "remote"), open(&project, "remote"));
    add(&early, 1, "mine").unwrap();
    add(&other, 1, "theirs").unwrap();
    // As `early` last saw the state, this changes nothing.
    add(&early, 1, "mine").unwrap();
    add(&other, 2, "theirs").unwrap();
    let notes = open(&project, "remote").read::<Notes>().unwrap().0;
    assert_eq!(Vec::from_iter(notes.values()), ["mine", "theirs"]);

    // A read lists and fetches over one connection, and a write that follows it only pushes.
    server.take_log();
    let store = open(&project, "remote");
    store.read::<Notes>().unwrap();
    add(&store, 3, "new").unwrap();
    assert_eq!(server.take_log().iter().filter(|http| http.path.ends_with("info/refs")).count(), 2);
}

#[test]
fn a_secret_that_looks_like_a_piece_of_json_does_not_break_the_status() {
    let project = Project::new();
    let mut status = project.testmend(&["status", "--json", "--state", "../state", "--max-open-prs", "4711"]);
    let printed = status.env("DOOR_PASSWORD", "4711").finish().expect_code(0).stdout;
    assert_eq!(serde_json::from_str::<serde_json::Value>(&printed).unwrap()["limits"]["max_open_prs"], 4711);
}
