//! Input at and beyond the stated limits.

use super::*;

#[test]
fn a_60_megabyte_log_is_read_and_only_its_end_is_kept() {
    let log = "a line of noise in the log\n".repeat(60_000_000 / 27);
    let case = format!("<testcase name=\"a\"><failure/><system-out><![CDATA[{log}the end]]></system-out></testcase>");
    let run = read_one("r.xml", format!("<testsuite>{case}</testsuite>"));
    assert_complete(&run, [0, 1, 0, 0]);
    let kept = &run.tests[0].attempts[0].log;
    assert!(kept.len() <= 16 << 10 && kept.starts_with("a line") && kept.ends_with("the end"));
}

#[test]
fn entities_and_deep_nesting_are_refused() {
    let entities =
        r#"<!DOCTYPE t [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><testsuite><testcase name="&b;"/></testsuite>"#;
    assert_gap(&read_one("r.xml", entities), "declares XML entities");
    assert_gap(&read_one("r.xml", "<testsuite>".repeat(100_000)), "deeper than the limit of 256");
    let json = format!(r#"{{"config":{{"rootDir":"/"}},{}"#, r#""suites":[{"#.repeat(100_000));
    assert_gap(&read_one("r.json", json), "recursion limit");
}

#[test]
fn an_oversized_file_is_refused_without_hiding_the_others() {
    let project = Project::new();
    project.write("r/a.xml", suite("a", &["adds!"])).write("r/big.xml", "<testsuite>");
    std::fs::File::options().write(true).open(project.path("r/big.xml")).unwrap().set_len(2 << 30).unwrap();
    let run = read(&project, &["r"]);
    assert_eq!(counts(&run), [0, 1, 0, 0]);
    assert_gap(&run, "larger than the limit of 1 GiB");
}

#[test]
fn archives_that_climb_out_nest_or_swell_are_refused() {
    let xml = suite("a", &["adds"]).into_bytes();
    for name in ["../r.xml", "a/../../r.xml", "/r.xml", r"..\r.xml", "C:/r.xml"] {
        assert_gap(&read_one("r.zip", zipped(&[(name, &xml)])), "leads out of the archive");
    }
    let nested = |depth| (1..depth).fold(zipped(&[("r.xml", &xml)]), |inner, _| zipped(&[("inner.zip", &inner)]));
    assert_complete(&read_one("r.zip", nested(3)), [1, 0, 0, 0]);
    assert_gap(&read_one("r.zip", nested(4)), "nested deeper than the limit of 3");

    let mut swollen = zipped(&["a", "b", "c", "d", "e"].map(|name| (name, &xml[..])));
    // Each entry in the table of contents now declares almost 4 GiB.
    for at in memchr::memmem::find_iter(&swollen.clone(), b"PK\x01\x02") {
        swollen[at + 27] = 0xF0;
    }
    assert_gap(&read_one("r.zip", swollen), "unpacks to more than the limit of 16 GiB");
}
