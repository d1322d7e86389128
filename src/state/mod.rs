//! What testmend remembers between runs: baselines, history and the ledger.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ci::Ci;
use crate::config::Settings;
use crate::model::Workspace;

/// One file of the state.
pub trait Document: Serialize + DeserializeOwned + Default {
    const NAME: &'static str;
}

/// The state, wherever it lives. Nothing is fetched before the first read.
pub struct Store;

impl Store {
    pub fn open(_settings: &Settings, _ci: &Ci, _workspace: &Workspace) -> Result<Self> {
        Ok(Self)
    }

    /// Whether there is any state.
    pub fn is_enabled(&self) -> bool {
        false
    }

    /// Whether this run is trusted to write baselines and history.
    pub fn may_learn(&self) -> bool {
        false
    }

    /// The stored document, or the default where there is none. Damaged or newer state is an error.
    pub fn read<D: Document>(&self) -> Result<D> {
        Ok(D::default())
    }

    /// Changes a document atomically. `change` runs again on the newer document when another run wins the race.
    pub fn update<D: Document, T>(&self, mut change: impl FnMut(&mut D) -> T) -> Result<T> {
        Ok(change(&mut D::default()))
    }
}
