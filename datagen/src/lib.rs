//! TPC-H into Arrow.
