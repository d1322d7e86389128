//! The file that `--junit` writes.

use std::collections::HashSet;

use quick_xml::events::Event;

use super::*;

#[test]
fn it_reads_back_with_the_same_totals_and_is_not_counted_beside_its_sources() {
    let project = shop_in("");
    let sources = [fixture("reports/junit"), fixture(NEWEST)].map(|path| path.display().to_string());
    let before = report(&project, &[&sources[0], &sources[1], "--junit", "merged.xml"], 1)["totals"].clone();
    assert_eq!(report(&project, &["merged.xml"], 1)["totals"], before);
    assert_eq!(report(&project, &[&sources[0], &sources[1], "merged.xml"], 1)["totals"], before);

    // GitLab would drop a second case of one class and name.
    let xml = project.read("merged.xml");
    let mut reader = quick_xml::Reader::from_str(&xml);
    let mut names = HashSet::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) if tag.name().0 == "testcase" => {
                names.insert(
                    ["classname", "name"].map(|key| tag.try_get_attribute(key).unwrap().unwrap().value.into_owned()),
                );
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(before["tests"], names.len());
}

#[test]
fn names_stay_distinct_where_a_class_comes_back_after_another() {
    let project = Project::new();
    let suites = [suite("a", &["adds", "adds (2)"]), suite("b", &["adds"]), suite("a", &["adds"])].concat();
    project.write("r.xml", format!("<testsuites>{suites}</testsuites>"));
    report(&project, &["r.xml", "--junit", "merged.xml"], 0);
    let titles: Vec<_> = read(&project, &["merged.xml"]).tests.into_iter().map(|test| test.title).collect();
    assert_eq!(titles, ["adds", "adds (2)", "adds", "adds (2) (2)"].map(Box::from));
}

#[test]
fn it_shows_gaps_masks_secrets_and_keeps_text_as_text() {
    let project = Project::new();
    let failure = "<failure message=\"hunter2hunter2\">]]&gt;&lt;/failure&gt;\u{FFFF}\x01</failure>";
    project.write("r.xml", format!("<testsuite><testcase name=\"a &quot;b&quot;\">{failure}</testcase></testsuite>"));
    let mut command = project.testmend(&["report", "r.xml", "--shards", "2", "--junit", "merged.xml"]);
    command.env("SHOP_PASSWORD", "hunter2hunter2").finish().expect_code(1);
    let xml = project.read("merged.xml");
    assert!(!xml.contains(['\u{FFFF}', '\x01']) && !xml.contains("hunter2"), "{xml}");
    let run = read(&project, &["merged.xml"]);
    assert_eq!(titled(&run, "a \"b\"").attempts[0].errors[0].details, "***\n\n]]></failure>");
    assert!(titled(&run, "The run is incomplete (1)").attempts[0].errors[0].message.contains("1 of 2 shards"));
}
