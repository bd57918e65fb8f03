//! Turns subqueries into joins.
//!
//! The binder leaves an `Apply` for EXISTS, IN, ANY and ALL, and a `CorrelatedJoin` for a scalar
//! subquery or LATERAL. Either would have to run its subquery once for each outer row.
//! [`apply`] restates the first kind as the second, or as a semi join. [`correlated_join`] then
//! makes an ordinary join: by [`lift`]ing the correlated conditions out of the subquery, or, where a
//! node is in their way, by moving that node above the join ([`pair`]).

pub mod apply;
pub mod correlated_join;
mod lift;
mod pair;
