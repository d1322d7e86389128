//! All use of git2.

mod checkout;
mod hosting;
mod mirror;
mod transport;

use std::sync::Once;
use std::time::Duration;

pub use checkout::{Checkout, FileDiff, Hunk};
pub use git2::Oid as CommitId;
pub use hosting::{Hosting, MissingPermission, Token};
pub use mirror::{CommitInfo, Mirror};
pub use transport::{PushError, References};

use crate::ci::network;

/// Sets libgit2's process-wide options. Every way into this module calls it first.
#[allow(unsafe_code)]
fn configure() {
    static ONCE: Once = Once::new();
    let milliseconds = |time: Duration| i32::try_from(time.as_millis()).unwrap_or(i32::MAX);
    // SAFETY: the options are C globals that must not change while libgit2 runs. `Once` holds back every other
    // thread that enters this module until they are set, and no other module uses git2.
    ONCE.call_once(|| unsafe {
        // A container's root works on the runner's checkout. The check guards against the hooks and commands in a
        // stranger's configuration, and libgit2 runs none.
        let _ = git2::opts::set_verify_owner_validation(false);
        let _ = git2::opts::set_server_connect_timeout_in_milliseconds(milliseconds(network::connect_timeout()));
        let _ = git2::opts::set_server_timeout_in_milliseconds(milliseconds(network::timeout()));
        for file in network::extra_ca_files() {
            // An unusable file shows itself as a certificate error when a connection needs it.
            let _ = git2::opts::set_ssl_cert_file(file);
        }
    });
}

pub fn is_valid_branch_name(name: &str) -> bool {
    configure();
    !name.contains('\0') && git2::Reference::is_valid_name(&branch_ref(name))
}

pub fn branch_ref(name: &str) -> String {
    format!("refs/heads/{name}")
}
