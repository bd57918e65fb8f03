//! How each column is made. The large numbers are the seeds of dbgen's streams.

pub mod geography;
pub mod lineitem;
pub mod orders;
pub mod parties;
pub mod parts;
