//! Puts off the end that SIGINT or SIGTERM asks for, until the working tree is as it should be.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// What a shell reports for a process that SIGTERM ended.
const EXIT_TERMINATED: i32 = 143;

static SHIELDS: AtomicUsize = AtomicUsize::new(0);
static SIGNALLED: AtomicBool = AtomicBool::new(false);

#[derive(Debug, thiserror::Error)]
#[error("interrupted; the working tree is as it was")]
pub struct Interrupted;

/// While one exists, a signal is only noted. Without one, it ends the process as usual.
pub struct Shield(());

impl Shield {
    pub fn raise() -> Self {
        static LISTENING: Once = Once::new();
        SHIELDS.fetch_add(1, Ordering::SeqCst);
        // Without a listener the journal still restores the tree on the next run, as it does after SIGKILL.
        LISTENING.call_once(|| drop(listen()));
        Self(())
    }

    pub fn check(&self) -> Result<(), Interrupted> {
        if SIGNALLED.load(Ordering::SeqCst) { Err(Interrupted) } else { Ok(()) }
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        SHIELDS.fetch_sub(1, Ordering::SeqCst);
    }
}

fn on_signal() {
    SIGNALLED.store(true, Ordering::SeqCst);
    if SHIELDS.load(Ordering::SeqCst) == 0 {
        std::process::exit(EXIT_TERMINATED);
    }
}

fn listen() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _inside = runtime.enter();
    #[cfg(unix)]
    let streams = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?]
    };
    #[cfg(windows)]
    let streams = [tokio::signal::windows::ctrl_c()?];
    for mut stream in streams {
        runtime.spawn(async move {
            while stream.recv().await.is_some() {
                on_signal();
            }
        });
    }
    drop(_inside);
    std::thread::Builder::new().spawn(move || runtime.block_on(std::future::pending::<()>())).map(drop)
}
