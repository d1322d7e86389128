//! A scratch bare repository from which the remote is read and written.
//!
//! Working here rather than in the checkout avoids its owner, its temporary merge, its sparse or partial objects
//! and its URL rewrites, and leaves it exactly as it was.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository, Signature};
use tempfile::TempDir;

use super::{Hosting, PushError, References, transport};
use crate::config::ForgeKind;
use crate::diagnostic::with_remedy;

/// A scratch bare repository from which the remote is read and written.
pub struct Mirror {
    repository: Repository,
    hosting: Hosting,
    folder: TempDir,
}

/// What a commit says of itself.
#[derive(Clone, Debug)]
pub struct CommitInfo {
    pub message: String,
    pub tree: Oid,
}

impl CommitInfo {
    pub(super) fn of(commit: &git2::Commit<'_>) -> Self {
        Self { message: String::from_utf8_lossy(commit.message_bytes()).into_owned(), tree: commit.tree_id() }
    }
}

impl Mirror {
    pub fn new(hosting: Hosting) -> Result<Self> {
        super::configure();
        let no_room = |cause: &str| {
            with_remedy(
                format!("cannot make a scratch repository: {cause}"),
                "set TMPDIR to a writable folder with room",
            )
        };
        let folder = TempDir::with_prefix("testmend-git-").map_err(|error| no_room(&error.to_string()))?;
        let repository = Repository::init_bare(folder.path()).map_err(|error| no_room(error.message()))?;
        // A person's `insteadOf` rule would turn the address back into SSH, or a runner's swap the token.
        repository.set_config(&git2::Config::open(&folder.path().join("config"))?)?;
        Ok(Self { repository, hosting, folder })
    }

    pub fn hosting(&self) -> &Hosting {
        &self.hosting
    }

    pub(super) fn objects_folder(&self) -> PathBuf {
        self.folder.path().join("objects")
    }

    pub fn list(&self) -> Result<References> {
        self.list_and_fetch(|_| None)
    }

    /// Lists the refs, and fetches the commit that the one which `pick` names points at, without its history.
    pub fn list_and_fetch<'a>(&self, pick: impl Fn(&References) -> Option<&'a str>) -> Result<References> {
        transport::list_and_fetch(&self.repository, &self.hosting, 1, |references| {
            let name = pick(references)?;
            let commit = references.by_name.get(name).filter(|commit| !self.has(**commit))?;
            Some(format!("+{name}:refs/fetched/{commit}"))
        })
    }

    /// Fetches the commit that a remote ref points at now, without its history.
    pub fn fetch(&self, name: &str) -> Result<Option<Oid>> {
        Ok(self.list_and_fetch(|_| Some(name))?.by_name.get(name).copied())
    }

    /// The messages of the commits within `depth` steps of a remote ref.
    pub fn recent_messages(&self, name: &str, depth: u16) -> Result<Vec<String>> {
        // A repository of its own, since this one may already hold the tip without its parents.
        let Self { repository, hosting, folder: _folder } = Self::new(self.hosting.clone())?;
        transport::list_and_fetch(&repository, &hosting, depth.into(), |_| Some(format!("+{name}:refs/fetched/tip")))?;
        let mut level = Vec::from_iter(repository.refname_to_id("refs/fetched/tip").ok());
        let (mut seen, mut messages) = (HashSet::new(), Vec::new());
        for _ in 0..depth {
            let unseen = std::mem::take(&mut level).into_iter().filter(|id| seen.insert(*id));
            for commit in unseen.filter_map(|id| repository.find_commit(id).ok()) {
                messages.push(CommitInfo::of(&commit).message);
                level.extend(commit.parent_ids());
            }
        }
        Ok(messages)
    }

    /// Fetches a commit by its id, which the forges allow and a plain server may not.
    pub fn fetch_commit(&self, id: Oid) -> Result<()> {
        if self.has(id) {
            return Ok(());
        }
        let refspec = |_: &References| Some(format!("{id}:refs/fetched/{id}"));
        transport::list_and_fetch(&self.repository, &self.hosting, 1, refspec).map(drop)
    }

    fn has(&self, commit: Oid) -> bool {
        self.repository.find_commit(commit).is_ok()
    }

    pub fn info(&self, commit: Oid) -> Result<CommitInfo> {
        Ok(CommitInfo::of(&self.repository.find_commit(commit)?))
    }

    /// The bytes of a regular file in a commit. A link, a folder or a submodule is none.
    pub fn read(&self, commit: Oid, path: &str) -> Result<Option<Vec<u8>>> {
        let Some((blob, _)) = self.regular_file(commit, path)? else { return Ok(None) };
        Ok(Some(self.repository.find_blob(blob)?.content().to_owned()))
    }

    pub fn is_executable(&self, commit: Oid, path: &str) -> Result<bool> {
        Ok(matches!(self.regular_file(commit, path)?, Some((_, FileMode::BlobExecutable))))
    }

    /// The tree of `base` with files replaced, added or (for `None`) removed. A replaced file keeps its mode.
    pub fn tree_with<'a>(
        &self,
        base: Option<Oid>,
        files: impl IntoIterator<Item = (&'a str, Option<&'a [u8]>)>,
    ) -> Result<Oid> {
        let mut update = TreeUpdateBuilder::new();
        for (path, content) in files {
            let old = base.map(|base| self.regular_file(base, path)).transpose()?.flatten();
            match (content, old) {
                (Some(content), _) => {
                    update.upsert(
                        path,
                        self.repository.blob(content)?,
                        old.map_or(FileMode::Blob, |(_, mode)| mode),
                    )?;
                }
                (None, Some(_)) => drop(update.remove(path)?),
                (None, None) => {}
            }
        }
        let tree = match base {
            Some(base) => self.repository.find_commit(base)?.tree_id(),
            None => self.repository.treebuilder(None)?.write()?,
        };
        Ok(update.create_updated(&self.repository, &self.repository.find_tree(tree)?)?)
    }

    pub fn commit(&self, tree: Oid, parent: Option<Oid>, message: &str) -> Result<Oid> {
        let signature = match self.hosting.forge {
            Some(ForgeKind::GitHub) => {
                Signature::now("github-actions[bot]", "41898282+github-actions[bot]@users.noreply.github.com")?
            }
            _ => Signature::now("testmend", "testmend@noreply.invalid")?,
        };
        let parent = parent.map(|id| self.repository.find_commit(id)).transpose()?;
        let (tree, parents) = (self.repository.find_tree(tree)?, Vec::from_iter(&parent));
        Ok(self.repository.commit(None, &signature, &signature, message, &tree, &parents)?)
    }

    /// Moves a remote ref from `lease` to `new`, where `None` is no ref, unless someone else moved it first.
    pub fn push(&self, name: &str, lease: Option<Oid>, new: Option<Oid>) -> Result<(), PushError> {
        transport::push(&self.repository, &self.hosting, name, lease, new)
    }

    fn regular_file(&self, commit: Oid, path: &str) -> Result<Option<(Oid, FileMode)>> {
        let Ok(entry) = self.repository.find_commit(commit)?.tree()?.get_path(Path::new(path)) else { return Ok(None) };
        let mode =
            [FileMode::Blob, FileMode::BlobExecutable].into_iter().find(|mode| i32::from(*mode) == entry.filemode());
        Ok(mode.map(|mode| (entry.id(), mode)))
    }
}
