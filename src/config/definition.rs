//! How a setting is defined, and how its text becomes a value.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};

/// The one definition of a setting.
#[derive(Debug)]
pub struct Setting {
    pub(super) field: &'static str,
    pub(super) doc: &'static str,
    pub kind: Kind,
    /// As a user would write it; empty where there is none.
    pub default: &'static str,
}

impl Setting {
    /// The flag, file key and input name.
    pub fn name(&self) -> String {
        self.field.replace('_', "-")
    }

    pub fn variable(&self) -> String {
        format!("TESTMEND_{}", self.field.to_uppercase())
    }

    pub fn help(&self) -> &'static str {
        self.doc.trim()
    }
}

/// The shape of a setting's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Integer,
    Number,
    Text,
    Path,
    Duration,
    /// One item a line, a repeated flag, or a YAML list.
    List,
    Choice(&'static [&'static str]),
}

/// A type that a setting can have.
pub trait Value: Sized {
    const KIND: Kind;
    fn parse(text: &str) -> Result<Self>;
}

macro_rules! values {
    ($($type:ty, $kind:ident, $parse:expr;)*) => {$(
        impl Value for $type {
            const KIND: Kind = Kind::$kind;
            fn parse(text: &str) -> Result<Self> {
                let parse: fn(&str) -> Result<Self> = $parse;
                parse(text)
            }
        }
    )*};
}

values! {
    String, Text, |text| Ok(text.to_owned());
    PathBuf, Path, |text| Ok(text.into());
    u32, Integer, |text| text.parse().ok().context("expected a whole number");
    f64, Number, |text| {
        text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0).context("expected a number")
    };
    Vec<String>, List, |text| Ok(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect());
    Duration, Duration, |text| {
        let span: jiff::Span = if text == "0" { "0s" } else { text }.parse().ok().context("expected a time such as 90s, 15m or 1h")?;
        Ok(span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?.try_into()?)
    };
    bool, Switch, |text| match text.to_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => bail!("expected true or false"),
    };
}

impl<T: Value> Value for Option<T> {
    const KIND: Kind = T::KIND;
    fn parse(text: &str) -> Result<Self> {
        (!text.is_empty()).then(|| T::parse(text)).transpose()
    }
}

/// Defines a group of settings: `/// Help.` then `name: Type = "default",` for each.
macro_rules! settings {
    ($(#[$meta:meta])* $group:ident { $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug)]
        pub struct $group {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl $group {
            pub const DEFINITIONS: &[super::Setting] = &[$(super::Setting {
                field: stringify!($field),
                doc: concat!($($doc),+),
                kind: <$type as super::definition::Value>::KIND,
                default: $default,
            }),*];

            pub(super) fn resolve(layers: &super::Layers) -> anyhow::Result<Self> {
                Ok(Self { $($field: layers.value(stringify!($field), $default)?,)* })
            }
        }
    };
}

/// Defines a setting's type whose values are a few words: `Variant = "word" | "alias",` for each.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $($word:literal)|+,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $name {
            pub const WORDS: &[&str] = &[$($($word),+),*];
        }

        impl super::definition::Value for $name {
            const KIND: super::Kind = super::Kind::Choice(Self::WORDS);
            fn parse(text: &str) -> anyhow::Result<Self> {
                match text {
                    $($($word)|+ => Ok(Self::$variant),)*
                    _ => anyhow::bail!("expected one of {}", Self::WORDS.join(", ")),
                }
            }
        }
    };
}
