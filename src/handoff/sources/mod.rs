//! Where failed builds are found.

mod file;
mod jobs;
mod render;
mod vercel;

use anyhow::Result;

pub use self::file::GivenLog;
pub use self::jobs::failed_build_jobs;
use self::render::Render;
use self::vercel::Vercel;
use super::{BuildFailure, Handoff, Platform};
use crate::diagnostic::with_remedy;
use crate::text::Masker;

/// A server that keeps offering another page is not followed for ever.
const MAX_PAGES: usize = 50;

/// Where to look.
pub enum Source {
    Log(GivenLog),
    /// The failed jobs of this pipeline, under this project name if one is given.
    Pipeline(Option<String>),
    /// Every deploy platform that has a token.
    Deploys,
    /// One project on Vercel or Render.
    Deploy(Platform, String),
    /// The pipeline and the deploy platforms, as far as there are tokens for them.
    Everywhere(Option<String>),
}

/// Failed builds. A project that cannot be checked is an error among them, and hides none of the others.
type Found = Vec<Result<BuildFailure>>;

/// A platform that builds and deploys projects.
trait DeployPlatform {
    fn projects(&self) -> Result<Vec<Project>>;

    /// The project's newest production deploy, if it failed. Cancelled deploys are passed over.
    fn failure(&self, project: &Project, masker: &Masker) -> Result<Option<BuildFailure>>;
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Project {
    id: String,
    name: String,
    /// Vercel keeps these three with each deploy instead.
    repo: Option<String>,
    branch: Option<String>,
    owner_id: Option<String>,
}

impl Source {
    pub(super) fn failures(&self, handoff: &Handoff) -> Result<Found> {
        let watched = &handoff.settings.handoff.deploy_projects;
        let all_deploys = || deploys(handoff, &[Platform::Vercel, Platform::Render], watched);
        let (found, remedy) = match self {
            Self::Log(given) => return Ok(vec![Ok(given.read(handoff)?)]),
            Self::Pipeline(project) => {
                (jobs::failures(handoff, project.as_deref()), "run it in a GitHub or GitLab pipeline, with a token")
            }
            Self::Deploys => (all_deploys(), "set VERCEL_TOKEN or RENDER_API_KEY"),
            Self::Deploy(platform, project) => {
                let remedy = if *platform == Platform::Vercel { "set VERCEL_TOKEN" } else { "set RENDER_API_KEY" };
                (deploys(handoff, &[*platform], std::slice::from_ref(project)), remedy)
            }
            Self::Everywhere(project) => (
                [jobs::failures(handoff, project.as_deref()), all_deploys()].into_iter().flatten().reduce(joined),
                "give --log, set VERCEL_TOKEN or RENDER_API_KEY, or run it in a GitHub or GitLab pipeline with a token",
            ),
        };
        found.ok_or_else(|| with_remedy("there is nowhere to look for a failed build", remedy))
    }
}

fn joined(mut first: Found, second: Found) -> Found {
    first.extend(second);
    first
}

/// `None` where none of the platforms has a token.
fn deploys(handoff: &Handoff, platforms: &[Platform], wanted: &[String]) -> Option<Found> {
    let settings = &handoff.settings.handoff;
    let connect = |platform: &Platform| -> Option<Box<dyn DeployPlatform>> {
        match platform {
            Platform::Vercel => Some(Box::new(Vercel::connect(settings)?)),
            Platform::Render => Some(Box::new(Render::connect(settings)?)),
            _ => None,
        }
    };
    let connected = Some(platforms.iter().filter_map(connect).collect::<Vec<_>>()).filter(|all| !all.is_empty())?;
    let (mut found, mut unseen) = (Found::new(), wanted.to_vec());
    for platform in connected {
        let projects = platform.projects().unwrap_or_else(|error| {
            found.push(Err(error));
            unseen.clear();
            Vec::new()
        });
        for project in projects {
            let names_it = |name: &String| *name == project.name || *name == project.id;
            if wanted.is_empty() || wanted.iter().any(names_it) {
                unseen.retain(|name| !names_it(name));
                found.extend(platform.failure(&project, handoff.masker).transpose());
            }
        }
    }
    let unknown = |name| {
        Err(with_remedy(format!("no project is called {name}"), "check the name, the token's scope and `vercel-team`"))
    };
    Some(joined(found, unseen.into_iter().map(unknown).collect()))
}

/// Gathers pages until `is_enough` holds for an item. `page` answers its items and the cursor of the next page.
fn paged<T, C: PartialEq>(
    mut page: impl FnMut(Option<&C>) -> Result<(Vec<T>, Option<C>)>,
    is_enough: impl Fn(&T) -> bool,
) -> Result<Vec<T>> {
    let (mut all, mut cursor) = (Vec::new(), None);
    for _ in 0..MAX_PAGES {
        let (items, next) = page(cursor.as_ref())?;
        let is_last = next.is_none() || next == cursor || items.iter().any(&is_enough);
        all.extend(items);
        if is_last {
            break;
        }
        cursor = next;
    }
    Ok(all)
}

/// An id as one segment of a path.
fn segment(id: &str) -> impl std::fmt::Display {
    const RESERVED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    percent_encoding::utf8_percent_encode(id, RESERVED)
}
