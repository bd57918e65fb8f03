use super::Explainer;
use crate::cluster::{MemoryFailure, Metrics};
use crate::error::Error;
impl Explainer<'_> {
    pub fn diagnose(self, _failure: &MemoryFailure, _metrics: &Metrics) -> Error {
        todo!()
    }
}
