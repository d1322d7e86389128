//! The fixture shop.
