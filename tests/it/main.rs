//! The integration tests: one binary, with a module for each topic.

mod calibration;
mod catalogs;
mod cluster;
mod compare;
mod conformance;
mod diagnose;
mod diagnosis;
mod explain;
mod flip_points;
mod forecast;
mod formats;
mod functions;
mod golden;
mod guards;
mod host;
mod import;
mod lab;
mod language;
mod lessons;
mod limits;
mod load;
mod mutation;
mod nested_loop;
mod parsers;
mod planning;
#[cfg(unix)]
mod prompt;
mod readme;
mod remote;
mod report;
mod scripts;
mod speech;
mod statements;
mod tasks;
mod time;
mod warehouse;
