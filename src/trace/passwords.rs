//! Finds the text that a test typed into password fields, so that it can be masked.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Trace;
use super::snapshot::{Node, TARGET_ATTRIBUTE};

/// Words by which a locator names a password field.
static SECRET_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = "passw|passphrase|passcode|pwd|\\bpass\\b|\\bpin\\b|secret|kennwort|mot de passe|contraseña|senha|wachtwoord\
        |lösenord|hasło|пароль|密码|密碼|パスワード|비밀번호";
    Regex::new(words).expect("the pattern is valid")
});

impl Trace {
    /// Text typed into password fields, and text meant for a locator that speaks of a password.
    pub fn passwords(&self) -> Vec<String> {
        let typing = self.actions.iter().filter_map(|action| Some((action, action.typed.as_ref()?)));
        let typing = typing.filter(|(_, text)| !text.is_empty()).collect_vec();
        if typing.is_empty() {
            return Vec::new();
        }
        // A field is written out anew whenever its value or its mark changes, so no page needs building.
        let (mut values, mut calls) = (Vec::new(), Vec::new());
        for snapshot in &self.snapshots {
            let json = &self.logs[snapshot.log][snapshot.html.clone()];
            let has_field = ["\"password\"", "\"Password\"", "\"PASSWORD\""].iter().any(|word| json.contains(word));
            let Some(nodes) = has_field.then(|| self.nodes(snapshot)).flatten() else { continue };
            for node in &nodes.nodes {
                if let Node::Element { attributes, .. } = node
                    && nodes.attribute(attributes, "type").is_some_and(|kind| kind.eq_ignore_ascii_case("password"))
                {
                    values.extend(nodes.attribute(attributes, "__playwright_value_"));
                    let mark = nodes.attribute(attributes, TARGET_ATTRIBUTE);
                    calls.extend(mark.map(|mark| if mark.is_empty() { &snapshot.call_id } else { mark }));
                }
            }
        }
        let secret = typing.into_iter().filter(|(action, text)| {
            let names_secret = |locator: String| SECRET_WORDS.is_match(&locator.to_lowercase());
            calls.contains(&&*action.recording.call_id)
                || values.contains(&text.as_str())
                || action.locator.as_ref().is_some_and(|locator| names_secret(locator.to_string()))
        });
        secret.map(|(_, text)| text.clone()).unique().collect()
    }
}
