//! Copies, re-runs, legs and the count of shards.

use testmend::model::Outcome;

use super::*;

fn with_files(files: &[(&str, &[&str])]) -> Project {
    let project = Project::new();
    for (path, names) in files {
        project.write(&format!("r/{path}"), suite("a.Cart", names));
    }
    project
}

#[test]
fn a_shard_given_twice_counts_once_and_does_not_stand_in_for_another() {
    let project = shop_in("");
    project.write("r/report-1.zip", recorded_blob(1)).write("r/again/copy.zip", recorded_blob(1));
    let run = read(&project, &["r", "r/*.zip"]);
    assert_eq!(counts(&run), [1, 1, 1, 0]);
    assert_gap(&run, "Shard 2 of 2 is missing");
    assert_eq!(run.absent_shards, run.gaps);
}

#[test]
fn a_pass_never_hides_another_legs_failure() {
    let run = read(&with_files(&[("linux/out/r.xml", &["adds!"]), ("windows/out/r.xml", &["adds"])]), &["r"]);
    let legs: Vec<_> = run.tests.iter().map(|test| (test.suite.leg.as_deref().unwrap(), test.outcome)).collect();
    assert_eq!(legs, [("linux", Outcome::Failed), ("windows", Outcome::Passed)]);
}

#[test]
fn attempt_numbers_prove_a_rerun() {
    let first: &[&str] = &["adds!", "ships", "totals!"];
    let project = with_files(&[("s1-attempt-9/r.xml", first), ("s1-attempt-10/r.xml", &["adds", "ships", "totals!"])]);
    project.write("r/s1-attempt-1/r.xml", "");
    let run = read(&project, &["r"]);
    assert_complete(&run, [1, 1, 0, 1]);
    assert_eq!(titled(&run, "adds").attempts.len(), 2);

    let only_failed = with_files(&[("attempt-1/r.xml", first), ("attempt-2/r.xml", &["adds"])]);
    assert_complete(&read(&only_failed, &["r"]), [1, 1, 0, 1]);
    let other_shard = with_files(&[("s1-attempt-1/r.xml", &["adds!"]), ("s2-attempt-2/r.xml", &["adds"])]);
    assert_complete(&read(&other_shard, &["r"]), [1, 1, 0, 0]);
}

#[test]
fn each_leg_needs_all_its_shards() {
    let project = shop_in("");
    project.write("r/linux/report-1.zip", recorded_blob(1)).write("r/linux/report-2.zip", recorded_blob(2));
    project.write("r/mac/report-2.zip", edited_blob(2, |events| events.replace("\"desktop\"", "\"webkit\"")));
    assert_gap(&read(&project, &["r"]), "Shard 1 of 2 is missing beside r/mac/report-2.zip");

    project.write("s/report-desktop-1.zip", recorded_blob(1));
    project.write("s/report-webkit-2.zip", edited_blob(2, |events| events.replace("\"desktop\"", "\"webkit\"")));
    assert_eq!(read(&project, &["s"]).gaps.len(), 2);
}

#[test]
fn the_shards_setting_counts_files_or_folders() {
    let files = with_files(&[("junit-1.xml", &["a"]), ("junit-3.xml", &["b"])]);
    assert!(!read(&files, &["r"]).shard_count_checked);
    let run = read_expecting(&files, &["r"], Some(2));
    assert!(run.shard_count_checked && run.is_complete());
    assert_gap(&read_expecting(&files, &["r"], Some(4)), "Shards 2 and 4 of 4 are missing");

    let folders = with_files(&[("x/a.xml", &["a"]), ("x/b.xml", &["b"]), ("y/c.xml", &["c"]), ("y/d.xml", &["d"])]);
    assert_gap(&read_expecting(&folders, &["r"], Some(3)), "Only 2 of 3 shards reported");
    assert!(read_expecting(&folders, &["r"], Some(2)).is_complete());
    assert_eq!(report(&folders, &["r", "--shards", "3"], 1)["complete"], false);

    let flat = with_files(&[("a.xml", &["a"]), ("b.xml", &["b"]), ("c.xml", &["c"])]);
    let run = read_expecting(&flat, &["r"], Some(2));
    assert!(!run.shard_count_checked && run.warnings[0].contains("Give each shard a folder"));
}

#[test]
fn the_order_of_the_arguments_changes_no_byte() {
    let project = with_files(&[("a/r.xml", &["adds!", "ships"]), ("b/r.xml", &["adds", "totals!"])]);
    project.write("r/1.zip", recorded_blob(1)).write("r/2.zip", recorded_blob(2)).write("r/3.zip", recorded_blob(2));
    let outputs = |reports: [&str; 5]| {
        report(&project, &[&reports[..], &["--summary", "summary.md", "--junit", "merged.xml"]].concat(), 1);
        ["../result.json", "summary.md", "merged.xml"].map(|file| project.read(file))
    };
    assert_eq!(
        outputs(["r/a", "r/b", "r/1.zip", "r/2.zip", "r/3.zip"]),
        outputs(["r/3.zip", "r/2.zip", "r/b", "r/1.zip", "r/a"])
    );
}
