//! Handing over failed builds. The routine's API, Vercel, Render and the forges are mocks.

mod deploys;
mod desk;
mod logs;
mod pipelines;
mod rules;
