//! Publishing through the binary, to real git behind mock forges.

mod comment;
mod faults;
mod guards;
mod http;
mod lifecycle;
mod limits;
mod modes;
mod network;
mod people;
mod scene;
mod shop;
mod silence;
mod writing;
