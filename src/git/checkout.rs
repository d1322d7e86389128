//! Reads the user's checkout. Nothing here changes its files, index, refs or objects.

use std::cell::{OnceCell, RefCell};
use std::io::Write;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use git2::{Commit, DiffOptions, FileMode, IndexEntryExtendedFlag, ObjectType, Oid, Patch, Repository, Tree};

use super::{CommitInfo, Hosting, Mirror};
use crate::ci::Ci;
use crate::model::Workspace;

/// Larger files are generated, and say nothing of what a person renamed.
const MAX_DIFFED_BYTES: u64 = 512 << 10;
const MAX_DIFFED_FILES: usize = 5000;

/// The repository that the workspace is a checkout of.
pub struct Checkout {
    /// Opened at first need: starting libgit2 loads every CA certificate, which takes longer than a small report.
    repository: OnceCell<Repository>,
    workspace: Workspace,
    /// Where fetched commits lie for as long as this value lives.
    fetched: RefCell<Vec<Mirror>>,
}

/// The changes to one text file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileDiff {
    pub path: String,
    pub hunks: Vec<Hunk>,
}

/// Changed lines and up to three around them, without their line ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hunk {
    pub removed: Vec<String>,
    pub added: Vec<String>,
    pub context: Vec<String>,
}

impl Checkout {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        ensure!(workspace.root.join(".git").exists(), "{} is not a git checkout", workspace.root.display());
        Ok(Self { repository: OnceCell::new(), workspace: workspace.clone(), fetched: RefCell::default() })
    }

    pub fn head(&self) -> Option<String> {
        self.head_from_files().or_else(|| Some(self.commit("HEAD").ok()?.id().to_string()))
    }

    /// The usual cases, a detached HEAD or a loose branch, need no libgit2.
    fn head_from_files(&self) -> Option<String> {
        let read = |name: &str| std::fs::read_to_string(self.workspace.root.join(".git").join(name)).ok();
        let head = read("HEAD")?;
        let id = head.trim().strip_prefix("ref: ").map_or(Some(head.clone()), read)?.trim().to_owned();
        (matches!(id.len(), 40 | 64) && id.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(id)
    }

    fn repository(&self) -> Result<&Repository> {
        if let Some(repository) = self.repository.get() {
            return Ok(repository);
        }
        super::configure();
        let opened = Repository::open(&self.workspace.root).context("cannot open the git checkout")?;
        Ok(self.repository.get_or_init(|| opened))
    }

    /// `None` on a detached HEAD.
    pub fn branch(&self) -> Option<String> {
        let head = self.repository().ok()?.head().ok()?;
        Some(head.name().ok()?.strip_prefix("refs/heads/")?.to_owned())
    }

    /// Whether HEAD is part of a branch of `origin`, as far as the checkout knows.
    pub fn is_pushed_to(&self, branch: &str) -> bool {
        let (Ok(head), Ok(tip)) = (self.commit("HEAD"), self.commit(&format!("refs/remotes/origin/{branch}"))) else {
            return false;
        };
        head.id() == tip.id()
            || self.repository().is_ok_and(|repository| repository.graph_descendant_of(tip.id(), head.id()) == Ok(true))
    }

    /// The branch that `origin` had as its default when it was cloned.
    pub fn origin_default_branch(&self) -> Option<String> {
        let head = self.repository().ok()?.find_reference("refs/remotes/origin/HEAD").ok()?;
        Some(head.symbolic_target().ok()??.strip_prefix("refs/remotes/origin/")?.to_owned())
    }

    pub fn origin_url(&self) -> Option<String> {
        Some(self.repository().ok()?.find_remote("origin").ok()?.url().ok()?.to_owned())
    }

    pub fn info(&self, id: &str) -> Option<CommitInfo> {
        self.commit(id).ok().as_ref().map(CommitInfo::of)
    }

    pub fn has_commit(&self, id: &str) -> bool {
        self.commit(id).is_ok()
    }

    /// Makes a commit that a shallow clone lacks readable through this value, with the remote and token that `ci`
    /// leads to. Answers whether it now is.
    pub fn fetch_commit_with(&self, ci: &Ci, id: &str) -> bool {
        let fetch = || -> Result<()> {
            let id = Oid::from_str_ext(id, self.repository()?.object_format())?;
            let hosting = Hosting::locate(ci, &self.workspace, None).context("there is no remote")?;
            let mirror = Mirror::new(hosting)?;
            mirror.fetch_commit(id)?;
            self.repository()?.odb()?.add_disk_alternate(&mirror.objects_folder().to_string_lossy())?;
            self.fetched.borrow_mut().push(mirror);
            Ok(())
        };
        self.has_commit(id) || (fetch().is_ok() && self.has_commit(id))
    }

    /// HEAD and then its first-parent ancestors. In a shallow clone the last may still have to be fetched.
    pub fn recent_commits(&self, count: usize) -> Vec<String> {
        // The raw header names the parent that a shallow clone hides.
        let parent = |id: &String| {
            let field = self.commit(id).ok()?.header_field_bytes("parent").ok()?;
            Some(String::from_utf8_lossy(&field).into_owned())
        };
        std::iter::successors(self.head(), parent).take(count).collect()
    }

    /// What changed in tracked text files between `commit` and the working tree.
    pub fn diff_since(&self, commit: &str) -> Result<Vec<FileDiff>> {
        let mut options = DiffOptions::new();
        options.update_index(false).ignore_submodules(true).ignore_whitespace_eol(true);
        options.max_size(MAX_DIFFED_BYTES as i64);
        let tree = self.commit(commit)?.tree()?;
        let mut diff = self.repository()?.diff_tree_to_workdir_with_index(Some(&tree), Some(&mut options))?;
        // Without the blobs, as in a partial clone, a moved file stays a removal and an addition.
        let _ = diff.find_similar(git2::DiffFindOptions::new().renames(true).into());
        let index = self.repository()?.index()?;
        let is_sparse = |path: &Path| {
            let flags = index.get_path(path, 0).map_or(0, |entry| entry.flags_extended);
            IndexEntryExtendedFlag::from_bits_truncate(flags).is_skip_worktree()
        };
        let file_diff = |position| {
            let patch = Patch::from_diff(&diff, position).ok()??;
            let path = patch.delta().new_file().path().filter(|path| !is_sparse(path))?.to_str()?.replace('\\', "/");
            let hunks = (0..patch.num_hunks()).map(|hunk| read_hunk(&patch, hunk)).collect::<Result<Vec<_>>>().ok()?;
            (!hunks.is_empty()).then_some(FileDiff { path, hunks })
        };
        Ok((0..diff.deltas().len()).filter_map(file_diff).take(MAX_DIFFED_FILES).collect())
    }

    /// Writes the files of `commit` into `folder`, which must hold none of them yet.
    pub fn export(&self, commit: &str, folder: &Path) -> Result<()> {
        fs_err::create_dir_all(folder)?;
        self.export_tree(&self.commit(commit)?.tree()?, folder)
    }

    pub fn tracked_files(&self) -> Result<Vec<String>> {
        Ok(self.repository()?.index()?.iter().filter_map(|entry| String::from_utf8(entry.path).ok()).collect())
    }

    fn commit(&self, name: &str) -> Result<Commit<'_>> {
        let commit = self.repository()?.revparse_single(name).and_then(|object| object.peel_to_commit());
        commit.with_context(|| format!("the checkout has no commit {name}"))
    }

    /// Every entry is created anew, so none can be written through a link that an earlier one made.
    fn export_tree(&self, tree: &Tree<'_>, folder: &Path) -> Result<()> {
        for entry in tree {
            let name = String::from_utf8_lossy(entry.name_bytes()).into_owned();
            let is_plain = matches!(Path::new(&name).components().collect::<Vec<_>>()[..], [Component::Normal(_)]);
            ensure!(is_plain && !name.eq_ignore_ascii_case(".git"), "the commit holds the unsafe name `{name}`");
            let path = folder.join(name);
            if entry.kind() == Some(ObjectType::Blob) {
                write_file(&path, self.repository()?.find_blob(entry.id())?.content(), entry.filemode())?;
                continue;
            }
            fs_err::create_dir(&path)?;
            if entry.kind() == Some(ObjectType::Tree) {
                self.export_tree(&self.repository()?.find_tree(entry.id())?, &path)?;
            }
        }
        Ok(())
    }
}

fn read_hunk(patch: &Patch<'_>, position: usize) -> Result<Hunk> {
    let mut hunk = Hunk::default();
    for number in 0..patch.num_lines_in_hunk(position)? {
        let line = patch.line_in_hunk(position, number)?;
        let text = String::from_utf8_lossy(line.content()).trim_end_matches(['\r', '\n']).to_owned();
        match line.origin() {
            '-' => hunk.removed.push(text),
            '+' => hunk.added.push(text),
            ' ' => hunk.context.push(text),
            _ => {}
        }
    }
    Ok(hunk)
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn write_file(path: &Path, content: &[u8], mode: i32) -> Result<()> {
    let mut options = fs_err::OpenOptions::new();
    #[cfg(unix)]
    {
        use std::os::unix::ffi::OsStrExt;

        use fs_err::os::unix::fs::OpenOptionsExt;
        if mode == i32::from(FileMode::Link) {
            return Ok(fs_err::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(content), path)?);
        }
        options.mode(if mode == i32::from(FileMode::BlobExecutable) { 0o755 } else { 0o644 });
    }
    Ok(options.write(true).create_new(true).open(path)?.write_all(content)?)
}
