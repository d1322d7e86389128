//! What is masked, and what is left alone.

use proptest::prelude::*;
use testmend::text::{Masker, is_secret_variable};

/// One made-up token of each known shape, put together here so that no scanner takes this file for a leak.
pub fn tokens() -> Vec<String> {
    let body = |length| "Zq7Xw2Rt9Lm4".chars().cycle().take(length).collect::<String>();
    let jwt = format!("eyJ{}.eyJ{}.{}", body(20), body(40), body(43));
    let prefixes = [
        ("ghp_", 36),
        ("gho_", 36),
        ("github_pat_11ABCDEFG0_", 59),
        ("glpat-", 20),
        ("glcbt-64_", 20),
        ("glrt-", 20),
        ("sk_live_", 24),
        ("rk_test_", 24),
        ("whsec_", 32),
        ("xoxb-1234567890-", 24),
        ("xapp-1-", 30),
        ("AIza", 35),
        ("ya29.", 60),
        ("GOCSPX-", 28),
        ("npm_", 36),
        ("rnd_", 28),
        ("sk-ant-api03-", 90),
        ("sk-ant-oat01-", 90),
        ("sk-proj-", 100),
        ("sk-", 48),
        ("ATATT", 60),
    ];
    let others = [
        format!("ghs_1234567_{jwt}"),
        format!("glpat-{}.01.{}", body(27), body(9)),
        format!("AKIA{}", body(16).to_uppercase()),
        jwt,
    ];
    prefixes.into_iter().map(|(prefix, length)| format!("{prefix}{}", body(length))).chain(others).collect()
}

#[test]
fn known_tokens_are_masked_whole() {
    for token in tokens() {
        for (before, after) in [("got ", ". Next"), ("\"", "\""), ("q%3D", "&x"), ("é", "é")] {
            assert_eq!(
                Masker::default().mask(&format!("{before}{token}{after}")),
                format!("{before}***{after}"),
                "{token}"
            );
        }
    }
}

#[test]
fn a_secret_is_known_by_what_stands_before_it() {
    let cases = [
        ("Authorization: Bearer abc.def", "Authorization: Bearer ***"),
        ("  - authorization: Basic dTpw\n  - accept: */*", "  - authorization: Basic ***\n  - accept: */*"),
        (r#"{"Authorization":"opaque value","a":1}"#, r#"{"Authorization":"***","a":1}"#),
        (r#"{"name":"Authorization","value":"Bearer abc"}"#, r#"{"name":"Authorization","value":"Bearer ***"}"#),
        ("PRIVATE-TOKEN: abcdefgh", "PRIVATE-TOKEN: ***"),
        ("x-api-key: abcdefgh", "x-api-key: ***"),
        ("set-cookie: session=abc; Path=/", "set-cookie: ***"),
        ("DB_PASSWORD=hunter2 npm test", "DB_PASSWORD=*** npm test"),
        ("PGPASSWORD='two words' psql", "PGPASSWORD='***' psql"),
        ("AWS_SECRET_ACCESS_KEY = abc/def+ghi", "AWS_SECRET_ACCESS_KEY = ***"),
        ("STRIPE_KEY=abc", "STRIPE_KEY=***"),
        ("//registry.example/:_authToken=abcd", "//registry.example/:_authToken=***"),
        ("deploy --token abc123 --prod", "deploy --token *** --prod"),
        ("deploy --api-key=abc123 --prod", "deploy --api-key=*** --prod"),
        ("GET /me?access_token=abc&page=2", "GET /me?access_token=***&page=2"),
        (r#"{"password": "a \"b\" c", "n": 1}"#, r#"{"password": "***", "n": 1}"#),
        (r#""{\"clientSecret\":\"abc\"}""#, r#""{\"clientSecret\":\"***\"}""#),
        ("{ apiKey: 'abc' }", "{ apiKey: '***' }"),
        ("password: Tr0ub(4dor", "password: ***"),
        (
            "> 4 | await page.getByLabel('Password').fill('it\\'s');",
            "> 4 | await page.getByLabel('Password').fill('***');",
        ),
        ("await page.fill('#password', \"hunter2\");", "await page.fill('#password', \"***\");"),
        (
            "- locator resolved to <input value=\"old\" type=\"password\"/>\n  - fill(\"hunter2\")\n",
            "- locator resolved to <input value=\"***\" type=\"password\"/>\n  - fill(\"***\")\n",
        ),
        ("- textbox \"Password\" [ref=e5]: hunter2", "- textbox \"Password\" [ref=e5]: ***"),
        ("password: hunter2", "password: ***"),
        ("postgres://app:p@ss:w0rd@db/shop", "postgres://app:***@db/shop"),
        ("redis://:hunter2@cache", "redis://:***@cache"),
        ("curl -s -u me:hunter2 localhost", "curl -s -u me:*** localhost"),
        ("https://hooks.slack.com/services/T000/B000/abcdef", "https://hooks.slack.com/services/***"),
        ("a\n-----BEGIN RSA PRIVATE KEY-----\nMIIé\n-----END RSA PRIVATE KEY-----\nb", "a\n***\nb"),
        ("a log\nMIIEvQ+/\nkqhk==\n-----END PRIVATE KEY-----\nb", "a log\n***\nb"),
        ("a -----BEGIN PRIVATE KEY-----\nMIIE cut off", "a ***"),
        ("TOKEN=\x1b[31mab\x1b[39mcd", "TOKEN=***"),
    ];
    let wrong: Vec<_> = cases
        .iter()
        .map(|(text, masked)| (Masker::default().mask(text), masked))
        .filter(|(got, masked)| got != *masked)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_everyday_text_of_tests_is_left_alone() {
    let texts = [
        "await page.getByLabel('Password:').fill(user.password);",
        "await page.locator('input[type=password]').fill(process.env.PASSWORD);",
        "const password = page.getByLabel('Password');",
        "this.password_field = page.locator('#password');",
        "readonly password: Locator;",
        "await passwordPage.fill('#email', 'ada');",
        "waiting for getByLabel('Email')\n  - fill(\"ada\")",
        "SyntaxError: Unexpected token: '}'",
        "Invalid token: expired",
        "persist-credentials: false, id-token: write, API_TOKEN=undefined",
        "rejects a wrong password: shows an error",
        "getByTestId('task-list-item-with-a-very-long-name')",
        "tests/auth/password.spec.ts:12",
        "test_reset_password.py::test_token",
        "pass: true, max_tokens=4096, key=Enter, author=me",
        "http://localhost:3000/users/@me and http://localhost:3000?to=a@example.com",
        "0123456789abcdef0123456789abcdef01234567",
        "Bearer authentication failed",
        "checks authorization: admins see the panel",
        "- textbox \"Password\" [ref=e5]",
    ];
    let wrong: Vec<_> =
        texts.iter().map(|text| (Masker::default().mask(text), text)).filter(|(got, text)| got != *text).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn variables_are_told_by_their_names() {
    let secret = [
        "GITHUB_TOKEN",
        "DB_PASS",
        "MYSQL_PWD",
        "SECRET_KEY_BASE",
        "STRIPE_KEY",
        "API_KEY_2",
        "DB_PASSWORD_PROD",
        "GH_PAT",
        "SENTRY_DSN",
        "INPUT_WEBHOOK-URL",
        "npm_config__authToken",
    ];
    let plain = [
        "PATH",
        "PWD",
        "OLDPWD",
        "SSH_AUTH_SOCK",
        "TOKEN_URL",
        "GIT_AUTHOR_NAME",
        "SONAR_PROJECT_KEY",
        "MAX_TOKENS",
        "KEYBOARD",
    ];
    assert_eq!(secret.into_iter().find(|name| !is_secret_variable(name)), None);
    assert_eq!(plain.into_iter().find(|name| is_secret_variable(name)), None);
    let own = testmend::ci::SECRET_VARIABLES.iter().filter(|name| !name.ends_with("REPOSITORY_URL"));
    assert_eq!(own.into_iter().find(|name| !is_secret_variable(name)), None);
}

#[test]
fn a_known_value_is_masked_in_its_usual_encodings() {
    let mut masker = Masker::default();
    masker.add("p@ss \"w0rd\"&");
    let spellings = r#"p@ss "w0rd"& p@ss \"w0rd\"& p%40ss%20%22w0rd%22%26 p%40ss+%22w0rd%22%26 cEBzcyAidzByZCIm"#;
    assert_eq!(masker.mask(spellings), "*** *** *** *** ***");
}

#[test]
fn a_weak_password_does_not_eat_other_words() {
    let mut masker = Masker::default();
    ["password", "1234", "x", ""].into_iter().for_each(|value| masker.add(value));
    assert_eq!(
        masker.mask(r#"password.spec.ts: fill("password"), fill('x'), pin 1234, port 41234, x"#),
        r#"password.spec.ts: fill("***"), fill('***'), pin ***, port 41234, x"#
    );
}

#[test]
fn masking_takes_linear_time() {
    // A scan that started again at each name would need minutes for these.
    for piece in ["key=", "token:a(", "token", "://a:", "curl ", "password.", "eyJ", "authorization "] {
        let text = piece.repeat(200_000 / piece.len());
        assert_eq!(Masker::default().mask(&format!("{text}\nTOKEN=abc")).lines().last(), Some("TOKEN=***"));
    }
}

proptest! {
    #![proptest_config(super::seeded(300))]

    #[test]
    fn a_known_value_never_survives(value in "[!-)+-~é😀]{8,30}", before in "\\PC{0,20}", after in "\\PC{0,20}") {
        let mut masker = Masker::default();
        masker.add(&value);
        let text = format!("{before}{value}{value}{after}");
        prop_assert!(!masker.mask(&text).contains(&value));
    }

    #[test]
    fn a_token_never_survives_its_neighbours(
        before in "(token|--password|_KEY|Authorization|https://|[:=@ '\"\\\\\n]|é|abc1){0,10}",
        token in prop::sample::select(tokens()),
    ) {
        let text = format!("{before} {token} {before}");
        prop_assert!(!Masker::default().mask(&text).to_lowercase().contains("zq7xw2"));
    }
}
