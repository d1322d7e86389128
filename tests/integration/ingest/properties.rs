//! What holds for any cut and any damage.

use super::*;

fn samples() -> [(&'static str, Vec<u8>); 5] {
    let whole_run = |events: String| events.replace("\"total\":2", "\"total\":1");
    let json = String::from_utf8(recorded("shard-1/results.json")).unwrap().replace("\"total\": 2", "\"total\": 1");
    [
        ("r.xml", recorded("shard-1/junit.xml")),
        ("r.xml", std::fs::read(fixture("reports/junit/nextest.xml")).unwrap()),
        ("r.json", json.into_bytes()),
        ("r.zip", edited_blob(1, whole_run)),
        ("index.html", recorded("shard-1/html/index.html")),
    ]
}

#[test]
fn a_report_cut_anywhere_is_incomplete_or_has_lost_nothing() {
    let (project, mut dice) = (Project::new(), fastrand::Rng::with_seed(3));
    for (name, whole) in samples() {
        let uncut = read(project.write(name, &whole), &[name]);
        assert!(uncut.is_complete(), "{name}: {:?}", uncut.gaps);
        for length in (0..60).map(|_| dice.usize(..whole.len())).chain(0..20) {
            let run = read(project.write(name, &whole[..length]), &[name]);
            assert!(!run.is_complete() || counts(&run) == counts(&uncut), "{name} cut at {length}");
            assert!(run.tests.len() <= uncut.tests.len(), "{name} cut at {length}");
        }
    }
}

#[test]
fn changed_bytes_never_crash_and_never_leave_an_empty_green_run() {
    let (project, mut dice) = (Project::new(), fastrand::Rng::with_seed(4));
    for (name, whole) in samples() {
        for round in 0..100 {
            let mut bytes = whole.clone();
            for _ in 0..3 {
                bytes[dice.usize(..whole.len())] = dice.choice(*b"<>\"&/{}[],\0\xFF\xE2").unwrap();
            }
            let run = read(project.write(name, bytes), &[name]);
            assert!(!run.is_complete() || !run.tests.is_empty(), "{name}, round {round}");
        }
    }
}
