//! A real git server on loopback.
