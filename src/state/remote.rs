//! State on a ref of the remote, changed by compare-and-swap.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use super::format::{self, Document, Stored};
use crate::git::{CommitId, Hosting, Mirror, MissingPermission, PushError};

const STATE_REF: &str = "refs/testmend/state";
/// For a forge that accepts no refs but branches and tags.
const STATE_BRANCH: &str = "refs/heads/testmend/state";
/// Each lost race means that another run got through, so this is also about how many may race.
const MAX_RACES: u64 = 60;

pub struct RemoteState {
    mirror: Mirror,
    /// The last look at the remote. A failure is kept too, so that each read does not wait for it again.
    seen: Option<Result<Snapshot, Arc<dyn Error + Send + Sync>>>,
}

#[derive(Clone)]
struct Snapshot {
    head: Option<(&'static str, CommitId)>,
    default_branch: Option<String>,
}

impl RemoteState {
    pub fn new(hosting: Hosting) -> Result<Self> {
        Ok(Self { mirror: Mirror::new(hosting)?, seen: None })
    }

    pub fn default_branch(&mut self) -> Option<String> {
        self.snapshot().ok()?.default_branch
    }

    pub fn load(&mut self, document: &str) -> Result<Option<Stored>> {
        let Some((_, commit)) = self.snapshot()?.head else { return Ok(None) };
        format::find(document, |name| self.mirror.read(commit, name))
    }

    pub fn update<D: Document, T>(&mut self, mut change: impl FnMut(&mut D) -> T) -> Result<T> {
        for race in 1..=MAX_RACES {
            self.seen = None;
            let (answer, new) = format::revise(self.load(D::NAME)?.as_ref(), &mut change)?;
            let Some(new) = new else { return Ok(answer) };
            let snapshot = self.snapshot()?;
            match self.write(snapshot.head, D::NAME, &new) {
                Ok(head) => {
                    self.seen = Some(Ok(Snapshot { head: Some(head), ..snapshot }));
                    return Ok(answer);
                }
                Err(PushError::Stale) => std::thread::sleep(Duration::from_millis(fastrand::u64(..100 * race.min(20)))),
                Err(error) => return Err(error.into()),
            }
        }
        bail!("other runs changed it first {MAX_RACES} times")
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        let seen = self.seen.take().unwrap_or_else(|| {
            self.look().map_err(|error| error.reallocate_into_boxed_dyn_error_without_backtrace().into())
        });
        self.seen.insert(seen).clone().map_err(|error| match error.downcast_ref::<MissingPermission>() {
            Some(missing) => missing.clone().into(),
            None => anyhow::Error::new(error),
        })
    }

    fn look(&self) -> Result<Snapshot> {
        let references = self.mirror.list()?;
        let listed =
            [STATE_REF, STATE_BRANCH].into_iter().find_map(|name| Some((name, *references.by_name.get(name)?)));
        let head = match listed {
            Some((name, commit)) if !self.mirror.has(commit) => self.mirror.fetch(name)?.map(|commit| (name, commit)),
            known => known,
        };
        Ok(Snapshot { head, default_branch: references.default_branch })
    }

    fn write(
        &self,
        head: Option<(&'static str, CommitId)>,
        document: &str,
        new: &Stored,
    ) -> Result<(&'static str, CommitId), PushError> {
        let lease = head.map(|(_, commit)| commit);
        let (name, other) =
            (format::file_name(document, new.is_compressed), format::file_name(document, !new.is_compressed));
        let files = [(name.as_str(), Some(&new.bytes[..])), (other.as_str(), None)];
        let tree = self.mirror.tree_with(lease, files).map_err(PushError::Failed)?;
        // Without the random part, two runs that make the same change in one second would both think they had won.
        let message = format!("Update testmend's {document} [skip ci]\n\nWrite: {:032x}\n", fastrand::u128(..));
        let push = |name: &'static str, parent| {
            let commit = self.mirror.commit(tree, parent, &message).map_err(PushError::Failed)?;
            self.mirror.push(name, lease, Some(commit)).map(|()| (name, commit))
        };
        // A commit without parents keeps the state as small as its newest version.
        match (push(head.map_or(STATE_REF, |(name, _)| name), None), head) {
            (Err(PushError::Rejected(_)), None) => push(STATE_BRANCH, None),
            // Perhaps a rule forbids forced pushes.
            (Err(PushError::Rejected(_)), Some((name, _))) => push(name, lease),
            (pushed, _) => pushed,
        }
    }
}
