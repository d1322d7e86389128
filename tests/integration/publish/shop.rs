//! Real Playwright runs, from red shards to the remote.

use std::io::{Cursor, Write};

use super::scene::HEAL;
use crate::support::binary::Finish;
use crate::support::git_server::READ_TOKEN;
use crate::support::mock_forge::{Job, Kind, MockForge, RUN_ID};
use crate::support::shop::Shop;

#[test]
fn red_shards_become_a_verified_heal_branch_with_baselines_from_the_remote() {
    let shop = Shop::recorded();
    let forge = MockForge::hosting(Kind::GitHub, &shop);
    shop.git(&["reset", "-q", "--hard", &shop.green_commit]);
    shop.testmend(&["run", "../green"]).envs(forge.push_env("main", &shop.green_commit)).finish().expect_code(0);
    assert!(forge.take_log().iter().filter(|http| http.pushes("")).count() <= 2);

    shop.git(&["reset", "-q", "--hard", &shop.red_commit]);
    let arguments = ["run", "../red", "--publish", "branch", "--json", "../result.json"];
    let finished = shop.testmend(&arguments).envs(forge.push_env("main", &shop.red_commit)).finish().expect_code(1);
    let [branch] = &forge.branches(HEAL)[..] else { panic!("{finished:?}") };
    assert_eq!(forge.git(&["diff", "--name-only", "main", branch]), "tests/labels.ts\ntests/pages/cart-page.ts");
    assert!(forge.git(&["show", &format!("{branch}:tests/labels.ts")]).contains("Place your order"));
    assert_eq!(forge.git(&["log", "-1", "--format=%B", branch]).matches(", verified").count(), 2);
    assert_eq!(shop.git(&["rev-parse", "HEAD"]), shop.red_commit);
    assert_eq!(shop.git(&["diff", "--cached", "--name-only"]), "");
    assert!(shop.read("../result.json").contains("\"baseline\""));
}

#[test]
fn fix_downloads_a_past_runs_reports_and_heals_the_local_tree() {
    for (kind, name) in [(Kind::GitHub, "github"), (Kind::GitLab, "gitlab")] {
        let shop = Shop::recorded();
        let forge = MockForge::hosting(kind, shop.learn());
        let fix = |run: &str| {
            let arguments = [
                "fix",
                "--run",
                run,
                "--forge",
                name,
                "--no-verify",
                "--state",
                "../state",
                "--json",
                "../result.json",
            ];
            shop.testmend(&arguments).env("TESTMEND_TOKEN", READ_TOKEN).finish()
        };
        assert!(fix(RUN_ID).expect_code(2).stderr.contains("has no artifacts"));
        assert!(fix("../1").expect_code(2).stderr.contains("is not a run id"));
        forge.data().jobs.push(Job { name: "lint".into(), ..Job::default() });
        for shard in ["shard-1", "shard-2"] {
            let blob =
                std::fs::read_dir(shop.path(&format!("../red/{shard}"))).unwrap().next().unwrap().unwrap().path();
            let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
            let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            zip.start_file("blob-report/report.zip", stored).unwrap();
            zip.write_all(&std::fs::read(blob).unwrap()).unwrap();
            let artifact = Some(zip.finish().unwrap().into_inner());
            forge.data().jobs.push(Job { name: shard.into(), has_failed: true, artifact, ..Job::default() });
        }
        fix(RUN_ID).expect_code(1);
        let result = shop.json("../result.json");
        assert_eq!((&result["complete"], &result["totals"]["failed"]), (&true.into(), &4.into()));
        assert!(shop.read("tests/labels.ts").contains("Place your order"));
        assert!(shop.testmend(&["review", "--state", "../state"]).finish().stdout.contains("Place your order"));
    }
}
