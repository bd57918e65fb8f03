//! The integration tests: one binary, with a module for each topic.

mod cluster;
mod lab;
mod nested_loop;
