//! The integration tests: one binary, with a module for each topic.

mod cluster;
mod compare;
mod conformance;
mod flip_points;
mod formats;
mod lab;
mod nested_loop;
mod scripts;
mod statements;
