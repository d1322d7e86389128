//! Settings. Each is defined once, and serves as flag, variable, file key and CI input.

#[macro_use]
mod definition;
mod layers;

mod agent;
mod handoff;
mod healing;
mod input;
mod output;
mod publishing;

pub use agent::*;
pub use definition::{Kind, Setting, Value};
pub use handoff::*;
pub use healing::*;
pub use input::*;
pub use layers::Layers;
pub use output::*;
pub use publishing::*;

/// The value of every setting.
#[derive(Clone, Debug)]
pub struct Settings {
    pub input: InputSettings,
    pub output: OutputSettings,
    pub healing: HealingSettings,
    pub publishing: PublishingSettings,
    pub agent: AgentSettings,
    pub handoff: HandoffSettings,
}

/// The definitions, under their headings.
pub const GROUPS: &[(&str, &[Setting])] = &[
    ("Input", InputSettings::DEFINITIONS),
    ("Output", OutputSettings::DEFINITIONS),
    ("Healing", HealingSettings::DEFINITIONS),
    ("Publishing", PublishingSettings::DEFINITIONS),
    ("Model", AgentSettings::DEFINITIONS),
    ("Hand-off", HandoffSettings::DEFINITIONS),
];

pub fn definitions() -> impl Iterator<Item = &'static Setting> {
    GROUPS.iter().flat_map(|(_, settings)| settings.iter())
}

impl Settings {
    pub fn resolve(layers: &Layers) -> anyhow::Result<Self> {
        Ok(Self {
            input: InputSettings::resolve(layers)?,
            output: OutputSettings::resolve(layers)?,
            healing: HealingSettings::resolve(layers)?,
            publishing: PublishingSettings::resolve(layers)?,
            agent: AgentSettings::resolve(layers)?,
            handoff: HandoffSettings::resolve(layers)?,
        })
    }
}
