//! Secrets that are known by their shape, or by the name before them.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

/// Most text holds none of a shape's `hints`, and then its pattern is never compiled.
struct Shape {
    hints: &'static [&'static str],
    /// The secret is the last group that matched, or else the whole match.
    pattern: &'static str,
}

const SHAPES: &[Shape] = &[
    // GitHub. An installation token may be `ghs_<app>_<JWT>`, with dots.
    Shape {
        hints: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        pattern: r"(?:gh[pousr]|github_pat)_(?:[A-Za-z0-9]{20,}|[0-9]\w{5,})[\w-]*(?:\.[\w-]{8,})*",
    },
    Shape {
        hints: &[
            "glpat-", "gldt-", "glrt-", "glrtr-", "glcbt-", "glptt-", "glft-", "glimt-", "glagent-", "glsoat-",
            "gloas-", "glffct-", "glwt-",
        ],
        pattern: r"gl(?:pat|dt|rtr?|cbt|ptt|ft|imt|agent|soat|oas|ffct|wt)-[\w-]{16,}(?:\.[\w-]{2,})*",
    },
    // Stripe.
    Shape { hints: &["k_live_", "k_test_", "whsec_"], pattern: r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}" },
    // AWS key ids.
    Shape { hints: &["akia", "asia", "abia", "acca"], pattern: r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}" },
    // Slack.
    Shape { hints: &["xox", "xapp-"], pattern: r"(?:xox[a-z](?:\.xox[a-z])?|xapp)-[A-Za-z0-9-]{10,}" },
    Shape {
        hints: &["hooks.slack.com/", "/api/webhooks/"],
        pattern: r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks)/([\w/-]{10,})",
    },
    // Google.
    Shape { hints: &["aiza", "ya29.", "gocspx-"], pattern: r"(?:AIza|ya29\.|GOCSPX-)[\w-]{20,}(?:\.[\w-]{8,})*" },
    // npm and Render.
    Shape { hints: &["npm_", "rnd_"], pattern: r"(?:npm|rnd)_[A-Za-z0-9]{20,}" },
    // Anthropic and OpenAI. `task-list-item-with-a-long-name` is no key.
    Shape {
        hints: &["sk-"],
        pattern: r"(?:\b|%[0-9A-F]{2}|_|\\n)(sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|[A-Za-z0-9]{20,}[\w-]*))",
    },
    // Atlassian.
    Shape { hints: &["atatt", "atctt", "atbb"], pattern: r"AT(?:ATT|CTT|BB)[\w=-]{24,}" },
    // JSON web tokens.
    Shape { hints: &["eyj"], pattern: r"eyJ[\w-]{8,}(?:\.[\w-]{2,}){1,4}" },
    // A key that was cut off has no last line.
    Shape {
        hints: &["private key"],
        pattern: r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|.*)",
    },
    // The end of a long log may begin in the middle of one.
    Shape {
        hints: &["private key"],
        pattern: r"(?m)(?:^[ \t]*[A-Za-z0-9+/=]+[ \t]*\n)+[ \t]*-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----",
    },
    // Without quotes or a known scheme, it may be prose: `checks authorization: admins see the panel`.
    Shape {
        hints: &["authorization"],
        pattern: r#"(?ix) authorization \\?["']? (?: [\ \t]* [:=]>? | ["'], (?:[\ \t]* "?value"?:)? ) [\ \t]* (?:
            \\?["']? (?:basic|bearer|token|negotiate|ntlm) [\ \t]+ ([^\s"'\\,]+)
            | \\?["'] ([^\n"'\\]+)
            | ( (?:digest|oauth|aws4)\b [^\n]+ | (?:[a-z-]+\ )? (?: [^\s"']*[0-9=][^\s"']* | [^\s"']{16,} ) ) )"#,
    },
    Shape { hints: &["bearer "], pattern: r"(?i)\bbearer +([\w.~+/-]*[0-9][\w.~+/-]{7,}=*|[\w.~+/-]{20,}=*)" },
    Shape { hints: &["cookie"], pattern: r#"(?i)\bcookie\\?["']?[ \t]*:[ \t]*\\?["']?([^\s="']+=[^\n'\\]+)"# },
    // A password in an address may itself hold `@`; a long user name alone is a token.
    Shape {
        hints: &["@"],
        pattern: r#"://(?:[^\s/:"'<>]*:([0-9]+|(?:[0-9]*[^0-9?#\s/"<>]|[?#])[^\s/"<>]*)|([\w-]{20,}))@"#,
    },
    Shape { hints: &["curl "], pattern: r#"curl [^\n]*?(?:-u|--user)[ =]["']?[^\s:]*:([^\s"']+)"# },
    // Without a trace, a typed password shows in the source, in the call log, in the element, and in the ARIA tree.
    Shape {
        hints: &[".fill(", ".type(", "sequentially("],
        pattern: r#"(?ix) (?: passw(?:or)?d [^\n;]{0,60}? \.(?:fill|type|pressSequentially)\(
            | \.(?:fill|type)\( ["'] [^\n,]* passw(?:or)?d [^\n,]* ["'],\ * )
            (?: "((?:[^"\\\n]|\\.)+)" | '((?:[^'\\\n]|\\.)+)' ) \ * (?:\)|,\ *\{)"#,
    },
    Shape {
        hints: &[" fill(\"", "handle.type(\""],
        pattern: r#"(?i)passw(?:or)?d.*\n(?:[ \t]*- locator resolved .*\n)?[ \t]*(?:- )?(?:fill|elementHandle\.type)\("(.+)"\)"#,
    },
    Shape {
        hints: &["type=\"password\""],
        pattern: r#"<input\b[^<>]*?(?:type="password"[^<>]*? value="([^"]+)"| value="([^"]+)"[^<>]*? type="password")"#,
    },
    Shape { hints: &["textbox \""], pattern: r#"(?i)textbox "[^"\n]*passw(?:or)?d[^"\n]*"(?: \[[^\]\n]*\])*: (.+)"# },
];

/// The last word of a name that announces a secret.
const SECRET_WORDS: &[&str] = &[
    "token",
    "tokens",
    "secret",
    "secrets",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "apikey",
];

/// These have everyday meanings too, so they count only as the last word of a longer name.
const SECRET_SUFFIXES: &[&str] = &["pass", "pwd", "pat", "auth", "dsn", "webhook"];

/// What makes a `key` secret in a name that is not a variable's.
const KEY_KINDS: &[&str] =
    &["api", "access", "secret", "private", "signing", "encryption", "license", "master", "account"];

/// Every name that [`is_secret_name`] accepts holds one of these.
const NAME_HINTS: &[&str] =
    &["token", "secret", "pass", "credential", "key", "pwd", "_pat", "auth", "dsn", "webhook", "connection"];

/// Finds all hints in one pass. With it comes each hint's shape; those of names come last, and have none.
static HINTS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let shapes = SHAPES.iter().enumerate().flat_map(|(index, shape)| shape.hints.iter().map(move |_| index));
    let hints = SHAPES.iter().flat_map(|shape| shape.hints).chain(NAME_HINTS);
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).prefilter(false);
    (builder.build(hints).expect("the hints are few and short"), shapes.collect())
});

static PATTERNS: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

/// The secrets in `text`, in any order. They may overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let (hints, shapes) = &*HINTS;
    let (mut hinted, mut names) = (0u64, Vec::new());
    for hint in hints.find_overlapping_iter(text) {
        match shapes.get(hint.pattern().as_usize()) {
            Some(shape) => hinted |= 1 << shape,
            None => names.push(hint.start()),
        }
    }
    let mut secrets = named_values(text, names);
    while hinted != 0 {
        let index = hinted.trailing_zeros() as usize;
        hinted &= hinted - 1;
        let compile = || RegexBuilder::new(SHAPES[index].pattern).unicode(false).build().expect("the pattern is valid");
        let found = PATTERNS[index].get_or_init(compile).captures_iter(text.as_bytes());
        let ranges = found.filter_map(|groups| Some(groups.iter().flatten().last()?.range()));
        secrets.extend(ranges.map(|range| text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end)));
    }
    secrets
}

/// Whether `API_TOKEN`, `clientSecret` or `x-api-key` names a secret. `TOKEN_URL` and `max_tokens` do not.
pub fn is_secret_name(name: &str) -> bool {
    let mut words = words_of(name);
    // `API_KEY_2`, `DB_PASSWORD_PROD` and `SECRET_KEY_BASE` qualify a secret; `TOKEN_URL` is about one.
    let is_variable = !name.contains(|letter: char| letter.is_ascii_lowercase());
    if words.ends_with(&["webhook".into(), "url".into()]) || words.ends_with(&["connection".into(), "string".into()]) {
        return true;
    }
    const ABOUT: &[&str] = &[
        "url",
        "uri",
        "file",
        "path",
        "dir",
        "name",
        "id",
        "type",
        "length",
        "sock",
        "endpoint",
        "host",
        "user",
        "username",
        "email",
        "header",
        "ttl",
        "timeout",
        "expiry",
        "enabled",
        "required",
        "limit",
        "count",
        "helper",
        "provider",
        "region",
        "mode",
        "field",
        "selector",
        "label",
        "store",
        "backend",
        "detection",
        "source",
    ];
    const HARMLESS: &[&str] =
        &["public", "publishable", "max", "input", "output", "cache", "primary", "sort", "project"];
    if words.last().is_some_and(|last| ABOUT.contains(&last.as_str())) {
        return false;
    }
    while let Some(word) = words.pop() {
        let previous = words.last().map(String::as_str);
        let is_harmless = previous.is_some_and(|previous| HARMLESS.contains(&previous));
        let is_secret = match word.as_str() {
            "key" => !is_harmless && previous.is_some_and(|kind| is_variable || KEY_KINDS.contains(&kind)),
            "tokens" => is_variable && !is_harmless,
            word if SECRET_SUFFIXES.contains(&word) => previous.is_some() && name.to_lowercase().ends_with(word),
            word => SECRET_WORDS.iter().any(|secret| word.ends_with(secret)),
        };
        if is_secret || !is_variable {
            return is_secret;
        }
    }
    false
}

/// `persist-credentials: false` and `id-token: write` are settings, and `TOKEN=undefined` is the clue to a failure.
pub fn is_switch(value: &str) -> bool {
    let words = ["true", "false", "none", "null", "undefined", "enabled", "disabled", "read", "write"];
    words.iter().any(|word| word.eq_ignore_ascii_case(value))
}

fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for letter in name.chars() {
        let starts_word =
            !previous.is_ascii_alphabetic() || (previous.is_ascii_lowercase() && letter.is_ascii_uppercase());
        match words.last_mut() {
            _ if !letter.is_ascii_alphabetic() => {}
            Some(word) if !starts_word => word.push(letter.to_ascii_lowercase()),
            _ => words.push(letter.to_ascii_lowercase().into()),
        }
        previous = letter;
    }
    words
}

/// The values in `NAME=value`, `"name": "value"`, `Name: value` and `--name value`, where the name is a secret's.
fn named_values(text: &str, hints: Vec<usize>) -> Vec<Range<usize>> {
    let is_name_part = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
    let (mut values, mut done) = (Vec::new(), 0);
    for hint in hints {
        if hint < done {
            continue;
        }
        let start = text[..hint].trim_end_matches(is_name_part).len();
        done = text.len() - text[hint..].trim_start_matches(is_name_part).len();
        let name = &text[start..done];
        let may_have_value = text[done..].starts_with([':', '=', ' ', '\t', '"', '\'', '\\']);
        if may_have_value
            && is_secret_name(name)
            && let Some(value) = value_after(text, start..done)
        {
            done = value.end;
            values.push(value);
        }
    }
    values
}

fn value_after(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (after, name) = (&text[name.end..], &text[name]);
    let blank = [' ', '\t'];
    let unquoted = after.trim_start_matches(['\\', '"', '\'']);
    let operator = unquoted.trim_start_matches(blank);
    let (rest, is_assignment) = match operator.as_bytes() {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] => (operator[2..].trim_start_matches(blank), false),
        [b'=', ..] if operator.len() == after.len() => (&operator[1..], true),
        [b'=' | b':', ..] => (operator[1..].trim_start_matches(blank), false),
        _ if name.starts_with("--") && after.starts_with(blank) && !operator.starts_with('-') => {
            (after.trim_start_matches(blank), true)
        }
        _ => return None,
    };
    let start = text.len() - rest.len();
    if let Some(quote) = ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote)) {
        let inner = &rest[quote.len()..];
        let is_end = |&(at, _): &(usize, char)| {
            inner[at..].starts_with('\n') || (inner[at..].starts_with(quote) && !inner[..at].ends_with('\\'))
        };
        let length = inner.char_indices().find(is_end).map_or(inner.len(), |(at, _)| at);
        // `getByLabel('Password:')` and `Unexpected token: '}'` hold no value.
        let closes_label = !is_assignment && inner.starts_with([')', ',', ' ', ']']);
        let has_value = !closes_label && inner[..length].contains(char::is_alphanumeric);
        return has_value.then(|| start + quote.len()..start + quote.len() + length);
    }
    let past_name = rest.trim_start_matches(|letter: char| letter.is_ascii_alphabetic() || matches!(letter, '.' | '_'));
    if !is_assignment && (past_name.starts_with(['(', '<', '{', '[']) || rest.starts_with("process.env")) {
        // Source, such as `password = page.locator(`.
        return None;
    }
    let in_query = text[..text.len() - after.len() - name.len()].ends_with(['?', '&']);
    let ends_value =
        |letter: char| letter.is_whitespace() || matches!(letter, '"' | '\'' | '`') || (in_query && letter == '&');
    let value = rest[..rest.find(ends_value).unwrap_or(rest.len())].trim_end_matches([',', ';', ')', ']', '}', '.']);
    // After a colon, a plain word is likelier to be prose than a secret: `token: expired`.
    let is_header_or_variable = name.contains(['-', '_']) || !name.contains(|letter: char| letter.is_ascii_lowercase());
    let is_word = value.chars().all(|letter| letter.is_alphabetic() || letter == '.') && value.len() < 16;
    let is_secret = is_assignment || (value.len() >= 4 && (is_header_or_variable || !is_word));
    (is_secret && !value.is_empty() && !is_switch(value)).then(|| start..start + value.len())
}
