//! The integration tests: one binary, with a module for each topic.

mod calibration;
mod catalogs;
mod cluster;
mod compare;
mod conformance;
mod diagnosis;
mod explain;
mod flip_points;
mod formats;
mod functions;
mod golden;
mod host;
mod import;
mod lab;
mod language;
mod lessons;
mod limits;
mod mutation;
mod nested_loop;
mod parsers;
mod planning;
mod readme;
mod remote;
mod report;
mod scripts;
mod statements;
