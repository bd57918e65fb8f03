//! The optimizer's record of how a join was decided.

#[derive(Clone, Debug)]
pub struct Decision {}
