//! Settings for what is read.

use std::path::PathBuf;

settings! {
    /// What is read.
    InputSettings {
        /// Report files, folders or globs, one a line. Without any, the usual places are searched.
        reports: Vec<String> = "",
        /// How many shards to expect, for formats that do not say.
        shards: Option<u32> = "",
        /// The settings file. By default, the nearest testmend.yaml.
        config: Option<PathBuf> = "",
        /// A named set of settings under `profiles` in the settings file.
        profile: Option<String> = "",
    }
}
