//! Playwright traces: actions, DOM snapshots, console and network.
