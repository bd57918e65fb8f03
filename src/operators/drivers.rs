//! A Trino worker runs a pipeline on several threads at once, each with its own operators: its
//! drivers. That shows in the figures only where each driver sends on a summary of its own rows,
//! so only those operators have a copy for each driver.

use std::mem;

use super::Processor;
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;

/// An instance of a partial operator for each of a task's drivers. They take the input's splits in turn.
pub struct PerDriver<P> {
    instances: Vec<P>,
    current: usize,
    is_finishing: bool,
}

impl<P> PerDriver<P> {
    pub fn new(drivers: usize, make: impl Fn() -> Result<P>) -> Result<Self> {
        let instances = (0..drivers).map(|_| make()).collect::<Result<_>>()?;
        Ok(Self { instances, current: 0, is_finishing: false })
    }
}

impl<P: Processor> Processor for PerDriver<P> {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        self.instances[self.current].push(batch, control)
    }

    fn end_split(&mut self) {
        self.current = (self.current + 1) % self.instances.len();
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        (self.current, self.is_finishing) = (0, true);
        self.instances[0].finish(control)
    }

    fn more(&mut self, control: &Control) -> Result<Option<Batch>> {
        let mut output = self.instances[self.current].more(control)?;
        while output.is_none() && self.is_finishing && self.current + 1 < self.instances.len() {
            self.current += 1;
            output = self.instances[self.current].finish(control)?;
        }
        Ok(output)
    }

    fn peak_bytes(&self) -> u64 {
        self.instances.iter().map(P::peak_bytes).sum()
    }
}

/// One operator in place of several drivers' that have shared the keys out. What it gives at its
/// end comes in a part for each driver, as a partial operator after it must see.
pub struct ForDrivers {
    operator: Box<dyn Processor>,
    /// What has yet to be given, and in how many parts.
    rest: Batch,
    parts: usize,
}

impl ForDrivers {
    pub fn new(drivers: usize, operator: Box<dyn Processor>) -> Self {
        Self { operator, rest: Batch::default(), parts: drivers }
    }
}

impl Processor for ForDrivers {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        self.operator.push(batch, control)
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        self.rest = self.operator.finish(control)?.unwrap_or_default();
        self.more(control)
    }

    fn more(&mut self, control: &Control) -> Result<Option<Batch>> {
        if self.rest.rows == 0 {
            return self.operator.more(control);
        }
        let rest = mem::take(&mut self.rest);
        let rows = rest.rows.div_ceil(self.parts);
        if rows < rest.rows {
            (self.rest, self.parts) = (rest.slice(rows, rest.rows - rows), self.parts - 1);
        }
        Ok(Some(rest.slice(0, rows)))
    }

    fn is_satisfied(&self) -> bool {
        self.operator.is_satisfied()
    }

    fn peak_bytes(&self) -> u64 {
        self.operator.peak_bytes()
    }
}
