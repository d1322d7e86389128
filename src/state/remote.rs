//! State on a ref of the remote, changed by compare-and-swap.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::format::{self, Document, Stored};
use crate::diagnostic::Remediable;
use crate::git::{CommitId, Hosting, Mirror, MissingPermission, PushError, References};

const STATE_REF: &str = "refs/testmend/state";
/// For a forge that accepts no refs but branches and tags.
const STATE_BRANCH: &str = "refs/heads/testmend/state";
/// Each lost race means that another run got through, so this is also about how many may race.
const MAX_RACES: u64 = 60;

pub struct RemoteState {
    mirror: Mirror,
    /// The last look at the remote. A failure is kept too, so that each read does not wait for it again.
    seen: Option<Result<Snapshot>>,
    /// A token that may not push is tried once.
    denial: Option<MissingPermission>,
}

#[derive(Clone)]
struct Snapshot {
    head: Option<(&'static str, CommitId)>,
    default_branch: Option<String>,
}

impl Snapshot {
    fn take(mirror: &Mirror) -> Result<Self> {
        let head_in = |references: &References| {
            [STATE_REF, STATE_BRANCH].into_iter().find_map(|name| Some((name, *references.by_name.get(name)?)))
        };
        let references = mirror.list_and_fetch(|references| head_in(references).map(|(name, _)| name))?;
        Ok(Self { head: head_in(&references), default_branch: references.default_branch })
    }
}

impl RemoteState {
    pub fn new(hosting: Hosting) -> Result<Self> {
        Ok(Self { mirror: Mirror::new(hosting)?, seen: None, denial: None })
    }

    pub fn default_branch(&mut self) -> Option<String> {
        self.snapshot().ok()?.default_branch
    }

    pub fn load(&mut self, document: &str) -> Result<Option<Stored>> {
        let Some((_, commit)) = self.snapshot()?.head else { return Ok(None) };
        format::find(document, |name| self.mirror.read(commit, name))
    }

    /// It starts from the last look, however old, since the push's lease catches any change made since.
    pub fn update<D: Document, T>(&mut self, mut change: impl FnMut(&mut D) -> T) -> Result<T> {
        self.seen.take_if(|seen| seen.is_err());
        for race in 1..=MAX_RACES {
            let is_old_look = self.seen.is_some();
            let snapshot = self.snapshot()?;
            let (answer, new) = format::revise(self.load(D::NAME)?.as_ref(), &mut change)?;
            let Some(new) = new else {
                // With nothing to push there is no lease, so an old look has to be checked.
                self.seen.take_if(|_| is_old_look);
                if self.snapshot()?.head == snapshot.head {
                    return Ok(answer);
                }
                continue;
            };
            match self.write(snapshot.head, D::NAME, &new) {
                Ok(head) => {
                    self.seen = Some(Ok(Snapshot { head: Some(head), ..snapshot }));
                    return Ok(answer);
                }
                Err(PushError::Stale) => self.seen = None,
                Err(PushError::Denied(missing)) => {
                    self.denial = Some(missing.clone());
                    return Err(PushError::Denied(missing).into());
                }
                Err(error) => {
                    // The push may have arrived all the same.
                    self.seen = None;
                    return Err(error.into());
                }
            }
            if !is_old_look {
                std::thread::sleep(Duration::from_millis(fastrand::u64(..100 * race.min(20))));
            }
        }
        bail!("other runs changed it first {MAX_RACES} times")
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        let seen = self.seen.get_or_insert_with(|| Snapshot::take(&self.mirror));
        seen.as_ref().cloned().map_err(copy_of)
    }

    fn write(
        &self,
        head: Option<(&'static str, CommitId)>,
        document: &str,
        new: &Stored,
    ) -> Result<(&'static str, CommitId), PushError> {
        if let Some(missing) = &self.denial {
            return Err(PushError::Denied(missing.clone()));
        }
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

/// Keeps the types that callers look for.
fn copy_of(error: &anyhow::Error) -> anyhow::Error {
    match (error.downcast_ref::<MissingPermission>(), error.downcast_ref::<Remediable>()) {
        (Some(missing), _) => missing.clone().into(),
        (_, Some(remediable)) => remediable.clone().into(),
        (None, None) => anyhow!("{error:#}"),
    }
}
