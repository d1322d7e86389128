//! The guards for test files that are not JavaScript. There is no parser for them, so statements are compared by
//! their tokens, and the run of `verify-command` shows that the file still compiles.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::refusal::quoted;
use super::{Guard, Refusal, differences};
use crate::model::Location;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

fn tokens_with(comment: &str) -> Regex {
    let strings = r#""""(?s:.*?)"""|'''(?s:.*?)'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"#;
    pattern(&format!(r"(?<comment>{comment})|(?<literal>{strings}|\b\d[\w.]*)|\w+|\n|\S"))
}

static HASH_TOKENS: LazyLock<Regex> = LazyLock::new(|| tokens_with(r"#[^\n]*|(?ms:^=begin.*?^=end)"));
static SLASH_TOKENS: LazyLock<Regex> = LazyLock::new(|| tokens_with(r"//[^\n]*|/\*(?s:.*?)\*/"));

static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)assert|expect|should|verify|\braises?\b|\bthrow\b|\brequire \.|\bt \. (error|fatal|fail)")
});
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(@|# \[|\[ \w)|\b(def|func|fn|function|class|void|task) \w|^(it|test|describe|context|scenario|specify)\b",
    )
});

/// Words that a new statement may not hold. They are matched on its tokens, with each literal blanked.
static FORBIDDEN: LazyLock<[(Guard, Regex); 9]> = LazyLock::new(|| {
    [
        (Guard::Skip, r"skip|xfail|expectedfailure|\b(disabled|ignore|pending|assume\w*|xit|fit|inconclusive|__test__|pytestmark|__end__)\b"),
        (Guard::SwallowedError, r"\b(try|except|catch|rescue|recover|suppress|finally)\b"),
        (Guard::Branch, r"\b(if|unless|else|elif|while|for|foreach|until|switch|return|break|continue|goto|lambda|yield)\b"),
        (Guard::Force, r"force"),
        (Guard::Sleep, r"sleep|\bdelay\b|wait_?for_?timeout"),
        (Guard::Timeout, r"time_?out|implicitly_?wait|retry|retries|rerun|flaky"),
        (Guard::Mock, r"mock|patch|stub|\b(route|intercept|allow|when|setattr)\b"),
        (Guard::System, r"\b(import|using|require|require_relative|include|use|open|system|popen|spawn|subprocess|os|sys|exit|runtime|process\w*|socket|urllib|requests|files?|java|std)\b"),
        (Guard::Script, r"\b(eval\w*|exec\w*|compile|getattr|globals|locals|vars|send|__\w+__)\b"),
    ]
    .map(|(guard, words)| (guard, pattern(&format!("(?i){words}"))))
});

/// A line, with the further lines that its open brackets take in.
struct Statement {
    line: u32,
    /// It matters where it decides which block a statement is in.
    indentation: usize,
    tokens: Vec<(String, bool)>,
    source: String,
    /// The declaration that it follows.
    owner: String,
}

impl Statement {
    fn words(&self) -> String {
        self.tokens.iter().map(|(token, is_literal)| if *is_literal { "0" } else { token }).join(" ")
    }

    fn literals(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter(|(_, is_literal)| *is_literal).map(|(token, _)| token.as_str())
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let tokens = self.tokens.iter().filter(|(_, is_literal)| !is_literal).map(|(token, _)| token.as_str());
        tokens.filter(|token| is_free_name(token))
    }

    /// What must not change in an assertion: its functions, operators and the number of its distinct names.
    fn skeleton(&self) -> (String, usize) {
        (
            self.words().split(' ').map(|word| if is_free_name(word) { "_" } else { word }).join(" "),
            self.names().unique().count(),
        )
    }
}

/// Whether a word is the application's or the test's own, rather than part of how an assertion compares.
fn is_free_name(word: &str) -> bool {
    static COMPARING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(not|in|is|or|and|true|false|none|null|nil|any|all|bool|eq|eql|be|include|approx)$|(?-i:^(is|to|be|not)[_A-Z])|equal|contain|match|with$",
        )
    });
    word.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && !COMPARING.is_match(word)
        && !ASSERTION.is_match(word)
}

pub fn review(file: &str, before: &str, after: &str) -> Result<Vec<String>, Refusal> {
    let refuse = |guard: Guard, statement: &Statement| {
        let location = Location { file: file.to_owned(), line: statement.line, column: 0 };
        Refusal { guard, location, detail: quoted(&statement.source) }
    };
    let ((old, old_unpaired), (new, new_unpaired)) = (statements(file, before), statements(file, after));
    if old_unpaired != new_unpaired {
        return Err(Refusal::in_file(Guard::Syntax, file, "its brackets or quotes do not pair up"));
    }
    let assertions = old.iter().filter(|statement| ASSERTION.is_match(&statement.words()));
    let checked: FxHashSet<String> = assertions.flat_map(Statement::names).map(str::to_owned).collect();
    let (removed, mut added) = differences(old, new, |it| (it.owner.clone(), it.indentation, it.tokens.clone()));
    for statement in &added {
        let words = statement.words();
        // A line that already had such a word may change in its names and texts, but not in its numbers.
        let was_there = |guard: Guard| {
            let numbers = |it: &Statement| it.literals().filter(|it| it.starts_with(char::is_numeric)).join(" ");
            matches!(guard, Guard::Branch | Guard::Timeout | Guard::Sleep | Guard::Force)
                && removed.iter().any(|old| {
                    old.words() == words && old.owner == statement.owner && numbers(old) == numbers(statement)
                })
        };
        if let Some((guard, _)) =
            FORBIDDEN.iter().find(|(guard, forbidden)| forbidden.is_match(&words) && !was_there(*guard))
        {
            return Err(refuse(*guard, statement));
        }
    }
    let mut changed = Vec::new();
    for before in &removed {
        let words = before.words();
        if DECLARATION.is_match(&words) && !words.starts_with('@') {
            return Err(refuse(Guard::RemovedTest, before));
        }
        let is_beside = |after: &Statement| after.owner == before.owner && after.indentation == before.indentation;
        let successor = added.iter().position(|after| {
            is_beside(after) && after.skeleton() == before.skeleton() && keeps_literals(before, after)
        });
        let is_assertion = ASSERTION.is_match(&words);
        match successor.map(|index| added.remove(index)) {
            // Without a parser, any changed literal may be an expected one.
            Some(after) if is_assertion || !before.literals().eq(after.literals()) => {
                changed.push(format!(
                    "At {file}:{}, {} becomes {}.",
                    after.line,
                    quoted(&before.source),
                    quoted(&after.source)
                ));
            }
            None if words.starts_with('@') => return Err(refuse(Guard::RemovedTest, before)),
            None if is_assertion => {
                let weaker = added.iter().find(|after| is_beside(after) && ASSERTION.is_match(&after.words()));
                return Err(weaker
                    .map_or_else(|| refuse(Guard::RemovedAssertion, before), |it| refuse(Guard::WeakerAssertion, it)));
            }
            _ => {}
        }
    }
    // A new function could take the place of a test or of an assertion, and a new value that of the checked one.
    let overwrites = |statement: &Statement| match &statement.tokens[..] {
        [.., (name, false), (equals, false), (_, true)] | [.., (name, false), (equals, false), (_, true), _] => {
            equals == "=" && checked.contains(name)
        }
        _ => false,
    };
    match added.iter().find(|statement| DECLARATION.is_match(&statement.words()) || overwrites(statement)) {
        Some(statement) => Err(refuse(Guard::WeakerAssertion, statement)),
        None => Ok(changed),
    }
}

/// Bounds stay, and a text that is searched for is not cut down.
fn keeps_literals(before: &Statement, after: &Statement) -> bool {
    static OPEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i) [<>] |greater|less|approx|almost|delta|! =|not"));
    let words = before.words();
    let is_partial =
        ["contain", " in ", "include", "match", "with"].iter().any(|word| words.to_lowercase().contains(word));
    let text = |literal: &str| literal.trim_matches(['"', '\'', '`']).to_owned();
    let is_cut = |(was, is): (&str, &str)| is_partial && was != is && text(was).contains(&text(is));
    !ASSERTION.is_match(&words)
        || before.literals().eq(after.literals())
        || !(OPEN.is_match(&words) || before.literals().zip(after.literals()).any(is_cut))
}

/// How many more were opened than closed.
#[derive(Default, PartialEq)]
struct Unpaired {
    brackets: i32,
    braces: i32,
    quotes: i32,
}

fn statements(file: &str, text: &str) -> (Vec<Statement>, Unpaired) {
    let has_hash_comments =
        [".py", ".rb", ".ex", ".exs", ".sh", ".feature", ".robot"].iter().any(|it| file.ends_with(it));
    let tokens = if has_hash_comments { &HASH_TOKENS } else { &SLASH_TOKENS };
    let (mut statements, mut open) = (Vec::<Statement>::new(), Unpaired::default());
    let (mut start, mut owner) = (None, String::new());
    let (mut line, mut counted) = (1, 0);
    for found in tokens.captures_iter(text).filter(|found| found.name("comment").is_none()) {
        let token = found.get_match();
        match token.as_str() {
            "(" | "[" => open.brackets += 1,
            ")" | "]" => open.brackets -= 1,
            "{" => open.braces += 1,
            "}" => open.braces -= 1,
            "\"" => open.quotes += 1,
            "\n" => {
                // A chain goes on where the next line starts with a dot.
                if open.brackets <= 0 && !text[token.end()..].trim_start().starts_with('.') {
                    start = None;
                    let declaration = statements
                        .last()
                        .map(Statement::words)
                        .filter(|words| DECLARATION.is_match(words) && !words.starts_with('@'));
                    owner = declaration.unwrap_or(owner);
                }
                continue;
            }
            _ => {}
        }
        let first = *start.get_or_insert_with(|| {
            let before = &text[..token.start()];
            let indentation = before.len() - before.rfind('\n').map_or(0, |end| end + 1);
            line += before[std::mem::replace(&mut counted, before.len())..].matches('\n').count() as u32;
            statements.push(Statement {
                line,
                indentation,
                tokens: Vec::new(),
                source: String::new(),
                owner: owner.clone(),
            });
            token.start()
        });
        if let Some(statement) = statements.last_mut() {
            statement.tokens.push((token.as_str().to_owned(), found.name("literal").is_some()));
            statement.source.push_str(&text[first + statement.source.len()..token.end()]);
        }
    }
    (statements, open)
}
