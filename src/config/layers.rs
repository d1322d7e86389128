//! Where settings come from: a flag beats a variable, which beats a profile, which beats the file's top level.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use serde_json::{Map, Value as Yaml};

use super::definition::Value;
use super::{Setting, definitions};
use crate::diagnostic::with_remedy;
use crate::model::Workspace;

const FILE_NAME: &str = "testmend.yaml";

/// The text of each setting that was given. Layers are added strongest first.
#[derive(Default)]
pub struct Layers {
    given: BTreeMap<&'static str, Given>,
}

struct Given {
    text: String,
    origin: String,
}

impl Layers {
    /// CI systems pass an input that was left out as empty text, so empty means not given.
    pub fn give(&mut self, setting: &Setting, text: &str, origin: String) {
        if !text.trim().is_empty() {
            self.given.entry(setting.field).or_insert_with(|| Given { text: text.trim().to_owned(), origin });
        }
    }

    /// Adds `TESTMEND_*`, then the `INPUT_*` that GitHub gives a container step.
    pub fn add_environment(&mut self, read_inputs: bool) {
        for setting in definitions() {
            let input = read_inputs.then(|| format!("INPUT_{}", setting.name().to_uppercase()));
            for variable in [setting.variable()].into_iter().chain(input) {
                if let Ok(text) = std::env::var(&variable) {
                    self.give(setting, &text, variable);
                }
            }
        }
    }

    /// Adds the chosen profile and the top level of the nearest settings file.
    pub fn add_file(&mut self, workspace: &Workspace) -> Result<()> {
        let Some(path) = self.value::<Option<PathBuf>>("config", "")?.or_else(|| nearest_file(workspace)) else {
            return match self.given.get("profile") {
                Some(profile) => bail!("the profile `{}` is chosen, but there is no {FILE_NAME}", profile.text),
                None => Ok(()),
            };
        };
        let file = workspace.relative(&path).unwrap_or_else(|| path.display().to_string());
        let mut top = read_file(&path).with_context(|| format!("cannot read {file}"))?;
        let profiles = mapping(top.remove("profiles").unwrap_or_default(), &format!("`profiles` in {file}"))?;
        let chosen = match self.given.get("profile") {
            Some(given) => Some(given.text.clone()),
            None => top.get("profile").and_then(Yaml::as_str).map(str::to_owned),
        };
        if let Some(name) = chosen.as_ref().filter(|name| !profiles.contains_key(*name)) {
            let remedy = format!("define it under `profiles`, which has: {}", profiles.keys().join(", "));
            return Err(with_remedy(format!("{file} has no profile `{name}`"), remedy));
        }
        for (name, keys) in profiles {
            // A misspelt key in the nightly profile should not wait for the night.
            let mut unused = Self::default();
            let layers = if chosen.as_ref() == Some(&name) { &mut *self } else { &mut unused };
            let origin = format!("profile `{name}` of {file}");
            layers.add_keys(mapping(keys, &origin)?, &origin)?;
        }
        self.add_keys(top, &file)
    }

    fn add_keys(&mut self, keys: Map<String, Yaml>, origin: &str) -> Result<()> {
        for (key, value) in keys {
            let setting =
                definitions().find(|setting| setting.name() == key).ok_or_else(|| unknown_key(&key, origin))?;
            let text = text_of(&value).with_context(|| format!("`{key}` in {origin} must be a value or a list"))?;
            self.give(setting, &text, origin.to_owned());
        }
        Ok(())
    }

    pub(super) fn value<T: Value>(&self, field: &str, default: &str) -> Result<T> {
        let Some(Given { text, origin }) = self.given.get(field) else { return T::parse(default) };
        T::parse(text).with_context(|| format!("`{}` cannot be `{text}` (from {origin})", field.replace('_', "-")))
    }
}

fn nearest_file(workspace: &Workspace) -> Option<PathBuf> {
    let folders = workspace.directory.ancestors().take_while(|folder| folder.starts_with(&workspace.root));
    folders.flat_map(|folder| [FILE_NAME, "testmend.yml"].map(|name| folder.join(name))).find(|path| path.is_file())
}

fn read_file(path: &Path) -> Result<Map<String, Yaml>> {
    let bytes = fs_err::read(path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    mapping(serde_saphyr::from_str::<Option<Yaml>>(&text)?.unwrap_or_default(), "the file")
}

fn mapping(value: Yaml, what: &str) -> Result<Map<String, Yaml>> {
    match value {
        Yaml::Null => Ok(Map::new()),
        Yaml::Object(keys) => Ok(keys),
        _ => bail!("{what} must hold `name: value` lines"),
    }
}

fn text_of(value: &Yaml) -> Option<String> {
    match value {
        Yaml::Null => Some(String::new()),
        Yaml::String(text) => Some(text.clone()),
        Yaml::Array(items) => Some(items.iter().map(text_of).collect::<Option<Vec<_>>>()?.join("\n")),
        Yaml::Object(_) => None,
        Yaml::Bool(_) | Yaml::Number(_) => Some(value.to_string()),
    }
}

fn unknown_key(key: &str, origin: &str) -> anyhow::Error {
    let cause = format!("unknown key `{key}` in {origin}");
    if key.contains("token") || key.ends_with("key") {
        return with_remedy(cause, "tokens come from the environment only; set TESTMEND_TOKEN");
    }
    let nearest = definitions().map(Setting::name).min_by_key(|name| strsim::damerau_levenshtein(name, key));
    with_remedy(cause, format!("did you mean `{}`?", nearest.unwrap_or_default()))
}
