//! Traces that are cut off, odd or built to hurt.

use std::io::{Cursor, Write};

use serde_json::json;
use testmend::locator::Locator;
use testmend::page::Page;
use testmend::trace::{Moment, Trace};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::binary::fixture;

pub fn zip<'a>(entries: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The last of a frame's snapshots, each given as the JSON of its root.
fn page_of(snapshots: &[String]) -> Option<Page> {
    let mut log = r#"{"type":"before","callId":"1","class":"Frame","method":"click"}"#.to_owned();
    for html in snapshots {
        log += &format!(
            "\n{{\"type\":\"frame-snapshot\",\"snapshot\":{{\"callId\":\"1\",\"phase\":\"after\",\"frameId\":\"f\",\
             \"isMainFrame\":true,\"html\":{html}}}}}"
        );
    }
    log += "\n{\"type\":\"after\",\"callId\":\"1\",\"endT";
    let trace = Trace::read(zip([("0.trace", log.as_bytes())])).unwrap();
    trace.page(&trace.actions()[0], Moment::After)
}

/// Asks a page everything, for whatever might panic or hang.
pub fn exercise(page: &Page) {
    for element in page.elements() {
        std::hint::black_box((page.role(element), page.name(element), page.is_visible(element), page.labels(element)));
    }
}

#[test]
fn other_files_are_refused_with_the_reason() {
    let whole = std::fs::read(fixture("traces/1.66.1/strict.zip")).unwrap();
    let error = |bytes| Trace::read(bytes).err().unwrap().to_string();
    assert_eq!(error(whole[..whole.len() / 2].to_vec()), "the trace is not a whole zip file");
    assert!(error(zip([("notes.txt", &b"text"[..])])).contains("holds no .trace file"));
}

#[test]
fn a_log_that_claims_to_be_huge_is_refused_unread() {
    let mut bytes = zip([("0.trace", &b"{}"[..])]);
    let directory = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    bytes[directory + 24..directory + 28].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    assert!(Trace::read(bytes).err().unwrap().to_string().contains("too large"));
}

#[test]
fn references_are_followed_through_earlier_snapshots() {
    let snapshots = [r#"["P",{},"a",["B",{},"b"]]"#, r#"["P",{},[[1,2]],"c"]"#, r#"["DIV",{},[[1,1]],[[2,0]]]"#];
    let page = page_of(&snapshots.map(String::from)).unwrap();
    assert_eq!(page.elements().map(|element| page.text(element)).collect::<Vec<_>>(), ["bca", "bc", "b"]);
}

#[test]
fn half_an_emoji_does_not_lose_the_page() {
    let page = page_of(&[r#"["P",{},"cut \ud83d"]"#.into()]).unwrap();
    assert!(page.text(page.element(0).unwrap()).starts_with("cut \u{fffd}"));
}

#[test]
fn references_that_lead_nowhere_or_explode_give_no_page() {
    for html in ["[[0,0]]", "[[1,0]]", "[[-1,0]]", r#"["P",{},[[99999999999999999999,0]]]"#, "7", r#"["P",{"a":1}]"#] {
        assert!(page_of(&[html.into()]).is_none(), "{html}");
    }
    assert!(page_of(&[r#"["IFRAME",{"src":"/snapshot/f"}]"#.into()]).is_none(), "a frame inside itself");
    let mut doubling = vec![json!(["P", { "title": "x".repeat(10_000) }]).to_string()];
    doubling.extend(std::iter::repeat_n(r#"["P",{},[[1,0]],[[1,0]]]"#.to_owned(), 60));
    assert!(page_of(&doubling).is_none());
}

#[test]
fn a_page_may_nest_as_deep_as_a_browser_allows() {
    let nested = |depth| format!("{}\"deep\"{}", r#"["DIV",{"role":"button"},"#.repeat(depth), "]".repeat(depth));
    let page = page_of(&[nested(500)]).unwrap();
    assert_eq!(page.name(page.element(0).unwrap()), "deep");
    assert!(page.is_visible(page.element(0).unwrap()));
    assert_eq!(page.query(&Locator::from_selector("//div[. = 'deep'][not(*)]").unwrap()).unwrap().len(), 1);
    assert!(page_of(&[nested(100_000)]).is_none());
}

#[test]
fn style_sheets_and_names_that_refer_to_themselves_end() {
    let variables: String = (0..60).map(|n| format!("--v{n}: var(--v{0}) var(--v{0}, a);", n + 1)).collect();
    let css = format!("p {{ {variables} display: var(--v0) }} p {{ {} display: none }}", "&&, &&, && { ".repeat(60));
    let mut html = vec![json!("P"), json!({}), json!(["STYLE", {}, css])];
    html.extend(
        (0..2000).map(|n| json!(["B", { "id": format!("n{n}"), "aria-owns": format!("n{}", (n + 1) % 2000) }])),
    );
    html.push(json!(["BUTTON", { "aria-owns": "n0" }, "Go"]));
    let page = page_of(&[json!(html).to_string()]).unwrap();
    exercise(&page);
    assert_eq!(page.name(page.elements().last().unwrap()), "Go");
}
