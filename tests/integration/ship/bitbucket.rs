//! The documented pipeline's scripts, each in a fresh clone, since no Bitbucket runner works offline.

use serde_json::Value;

use super::*;
use crate::support::binary::{BINARY, isolated};
use crate::support::mock_forge::{Kind, MockForge};

#[test]
fn the_steps_go_from_red_shards_to_a_pull_request() {
    let project = Project::new();
    let commit = kiosk::commit_to(&project, "");
    let forge = MockForge::hosting(Kind::Bitbucket, &project);
    write_script(&project, "../bin/testmend", &format!("exec '{BINARY}' \"$@\""));
    let yaml: Value = serde_saphyr::from_str(&example("docs/bitbucket.md", "bitbucket-pipelines.yml")).unwrap();
    let pipeline = &yaml["pipelines"]["branches"]["main"];
    let steps = [
        &pipeline[0]["step"],
        &pipeline[1]["parallel"][0]["step"],
        &pipeline[1]["parallel"][1]["step"],
        &pipeline[2]["final"],
    ];

    let (mut codes, mut log) = (Vec::new(), String::new());
    for step in steps {
        // Only the artifacts pass from one step to the next.
        project.git(&["reset", "-q", "--hard"]);
        project.git(&["clean", "-qfdx", "--exclude=.testmend-bin", "--exclude=testmend-shards"]);
        let script: Vec<_> = step["script"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let mut shell = isolated("sh", &project.root);
        shell.args(["-ec", &script.join("\n")]).envs(forge.push_env("main", &commit));
        let ran = shell.env("PATH", offline_path(&project)).env("BITBUCKET_CLONE_DIR", &project.root).finish();
        codes.push(ran.code);
        log.extend([ran.stdout, ran.stderr]);
    }
    assert_eq!(codes, [0, 1, 0, 1], "{log}");
    kiosk::assert_requested(&forge, "", &log);
    assert!(project.read("testmend/summary.md").contains("orders"));
}
