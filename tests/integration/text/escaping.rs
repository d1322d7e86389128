//! Text stays text, by the word of a real markdown parser and by the rules of the runners.

use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag};
use testmend::text::{clean, escape};

/// Test text that tries to be something else. Whatever it would create is named `evil`.
pub const HOSTILE: &[&str] = &[
    "</details><script>evil()</script><img src=evil onerror=evil()>",
    "[evil](https://evil.example) ![evil](https://evil.example/a.png) <https://evil.example>",
    "a | evil | b `c | d`",
    "@evil @evil/team fixes #1 GH-2 !3",
    "x\n```\n/merge\n````\n/approve\r/close\n# evil",
    "/close",
    "::error::evil\n  ::add-mask::evil\n\u{200B}::stop-commands::evil ##[error]evil ##vso[evil]",
    "` @evil ``<b>evil</b> <!-- evil",
    "\x1b[0Ksection_end:0:evil\r\x1b]8;;https://evil.example\x07 \u{9b}31m \u{202E}live",
];

/// Text that can build any markdown construct.
const MARKUP: &str = "([ -~]|[\n\r\t`|*_<>#@/\\\\$~]|é|&lt;|1\\. |https://a\\.b|www\\.a|```){0,24}";

fn parse(markdown: &str) -> Vec<Event<'_>> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH | Options::ENABLE_FOOTNOTES;
    pulldown_cmark::TextMergeStream::new(Parser::new_ext(markdown, options)).collect()
}

/// Nothing of [`HOSTILE`] has become HTML, a link, a heading, a mention, a reference or a quick action.
#[track_caller]
pub fn assert_inert(markdown: &str) {
    assert!(!markdown.contains(['\r', '\x1b', '\u{202E}']), "{markdown}");
    assert_eq!(markdown.lines().find(|line| line.starts_with('/')), None);
    let mut in_block = false;
    for event in parse(markdown) {
        match &event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(_) => in_block = false,
            Event::Html(html) | Event::InlineHtml(html) => assert!(!html.contains("evil"), "{html}"),
            Event::Start(Tag::Link { dest_url, .. }) => {
                assert!(dest_url.starts_with("https://forge.example/"), "{dest_url}")
            }
            Event::Start(Tag::Image { .. } | Tag::Heading { level: pulldown_cmark::HeadingLevel::H1, .. }) => {
                panic!("{event:?}")
            }
            Event::Text(text) if !in_block => {
                assert!(!["@evil", "#1", "GH-2", "!3"].iter().any(|live| text.contains(live)), "{text}");
            }
            _ => {}
        }
    }
}

/// What a reader sees, and the number of elements that hold it.
fn read(markdown: &str) -> (String, usize) {
    let (mut text, mut elements) = (String::new(), 0);
    for event in parse(markdown) {
        match event {
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(_) => {}
            _ => elements += 1,
        }
    }
    (bare(&text), elements)
}

fn bare(text: &str) -> String {
    text.replace(|letter: char| letter.is_whitespace() || matches!(letter, '`' | '\u{200B}'), "")
}

#[test]
fn hostile_text_is_inert_in_every_form() {
    for text in HOSTILE {
        assert_inert(&escape::markdown(text));
        assert_inert(&escape::markdown_code(text));
        assert_inert(&escape::markdown_block(text, "text"));
    }
}

#[test]
fn ordinary_text_needs_no_escapes() {
    let text = "test_login (chromium) › pays $5 & more: see tests/a-b.spec.ts:3, or `getByRole('link')`.";
    assert_eq!(escape::markdown(text), text);
}

#[test]
fn cleaning_keeps_lines_and_letters() {
    assert_eq!(clean("\x1b[31m£5\x1b[0m\r\n\tb\0\u{85}"), "£5\n\tb");
}

#[test]
fn a_chat_message_pings_nobody() {
    assert_eq!(escape::chat("<!channel> & @here"), "&lt;!channel&gt; &amp; @\u{200B}here");
}

proptest! {
    #![proptest_config(super::seeded(3000))]

    #[test]
    fn escaped_text_reads_the_same(text in MARKUP) {
        prop_assume!(!bare(&text).is_empty());
        let escaped = escape::markdown(&text);
        prop_assert_eq!(read(&escaped), (bare(&text), 1), "{}", escaped);
        prop_assert_eq!(read(&format!("#### {escaped}")), (bare(&text), 1), "{}", escaped);
        prop_assert_eq!(read(&format!("| {escaped} | b |\n|-|-|")), (bare(&text) + "b", 4), "{}", escaped);
        prop_assert!(!escaped.starts_with('/'));
    }

    #[test]
    fn code_cannot_be_left(text in MARKUP) {
        prop_assert_eq!(read(&format!("a {} z", escape::markdown_code(&text))), (format!("a{}z", bare(&text)), 1));
        prop_assert_eq!(read(&format!("{}\n\nz", escape::markdown_block(&text, ""))), (bare(&text) + "z", 2));
    }

    #[test]
    fn a_log_holds_no_command(text in "(::|:|#|##|\\[|error|vso|[ \t\r\n]|\u{200B}|\u{A0}|\x1b\\[0m){0,12}") {
        let log = escape::log(&text);
        prop_assert!(!log.contains("##[") && !log.contains("##vso[") && !log.contains(['\r', '\x1b', '\u{200B}']), "{:?}", log);
        prop_assert!(!log.lines().any(|line| line.trim_start().starts_with("::")), "{:?}", log);
    }
}
