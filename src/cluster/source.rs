//! Where a pipeline's rows come from.

use std::collections::VecDeque;

use super::exchange::Shuffle;
use super::lanes::lanes_for;
use super::ledger::{Failure, Ledger};
use super::local_exchange::LocalExchange;
use super::pipeline::{Pipeline, Placement, runs_of};
use super::task::split_of;
use crate::batch::Batch;
use crate::error::Result;
use crate::functions::evaluate_constant_under;
use crate::plan::{Expr, Plan, Split, Table, Value};

pub enum PipelineSource<'a> {
    /// These columns of a table. Reading them is the query's progress.
    Table {
        table: &'a Table,
        columns: Vec<usize>,
        rows_read: u64,
    },
    Values(&'a [Vec<Expr>]),
    Exchange(Box<Shuffle<'a>>),
    Local(LocalExchange<'a>),
    /// Each in turn, worker to same worker.
    Union(VecDeque<Pipeline<'a>>),
}

/// What a source knows of its rows when it has started.
#[derive(Default)]
pub struct Started {
    /// All of each worker's input, or each run's, unless another pipeline must make it.
    pub splits: Option<Vec<Vec<Split>>>,
    /// If it is to be read by runs of workers, the rows of each worker of each run.
    pub shares: Option<Vec<Vec<u64>>>,
}

impl<'a> PipelineSource<'a> {
    /// How many lanes on each of these workers its rows are enough for.
    pub fn useful_lanes(&mut self, workers: usize) -> usize {
        match self {
            Self::Table { table, .. } => lanes_for(table.approximate_rows().unwrap_or(0), workers),
            _ => self.upstream().map(|pipeline| pipeline.useful_lanes).max().unwrap_or(1),
        }
    }

    /// Starts what is upstream of `node`. A worker reads a table in this many `splits`, and has so
    /// many `receivers` at an exchange. With `by_runs`, runs of workers read together if they can.
    pub fn start(
        &mut self,
        node: &Plan,
        placement: Placement,
        splits: usize,
        receivers: usize,
        by_runs: bool,
        ledger: &mut Ledger<'_>,
    ) -> Result<Started, Failure> {
        let workers = placement.tasks(ledger.workers());
        let runs = by_runs.then(|| runs_of(workers));
        let mut started = Started::default();
        match self {
            Self::Table { table, columns, .. } => {
                let reader = table.open(columns, ledger.control)?;
                ledger.control.expect_work(table.approximate_rows().unwrap_or(0));
                let own = |worker: usize| {
                    let indices = worker * splits..(worker + 1) * splits;
                    indices.map(|index| reader.split(index, workers * splits)).collect()
                };
                let joined = |run| reader.joined(run, workers).map(|(it, rows)| (vec![it], rows));
                let joined = runs.and_then(|runs| runs.into_iter().map(joined).collect());
                (started.splits, started.shares) = Option::unzip(joined);
                started.splits.get_or_insert_with(|| (0..workers).map(own).collect());
            }
            Self::Values(rows) => {
                let column = |index: usize| {
                    let value =
                        |row: &Vec<Expr>| evaluate_constant_under(&row[index], ledger.control);
                    let values: Vec<Value> = rows.iter().map(value).collect::<Result<_>>()?;
                    Ok(Value::to_array(&values, node.outputs[index].ty()))
                };
                let columns = (0..node.outputs.len()).map(column).collect::<Result<_>>()?;
                started.splits = Some(vec![vec![split_of(Batch::new(columns, rows.len()))]]);
            }
            Self::Exchange(shuffle) => {
                shuffle.start(placement, receivers, ledger)?;
                started.shares = runs.zip(shuffle.fusion.as_ref()).map(|(runs, fusion)| {
                    runs.iter()
                        .map(|run| vec![fusion.rows_per_worker() as u64; run.len()])
                        .collect()
                });
            }
            Self::Local(_) | Self::Union(_) => {}
        }
        self.upstream().try_for_each(|pipeline| pipeline.start(ledger))?;
        Ok(started)
    }

    /// Runs what is upstream until it has splits for so many receivers on each of these workers, or
    /// runs of workers. Nothing, if it has ended.
    pub fn next_splits(
        &mut self,
        workers: usize,
        receivers: usize,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<Vec<Split>>>, Failure> {
        let inputs = match self {
            Self::Table { .. } | Self::Values(_) => return Ok(None),
            Self::Exchange(shuffle) => return shuffle.next_splits(workers * receivers, ledger),
            Self::Local(exchange) => return exchange.next_splits(receivers, ledger),
            Self::Union(inputs) => inputs,
        };
        while let Some(input) = inputs.front_mut() {
            let Some(outputs) = input.next_outputs(ledger)? else {
                inputs.pop_front();
                continue;
            };
            let mut splits: Vec<_> = (0..workers).map(|_| Vec::new()).collect();
            for (worker, batch) in outputs {
                match input.placement {
                    Placement::Replicated => {
                        splits.iter_mut().for_each(|own| own.push(split_of(batch.clone())))
                    }
                    Placement::EveryWorker | Placement::FirstWorker => {
                        splits[worker].push(split_of(batch))
                    }
                }
            }
            return Ok(Some(splits));
        }
        Ok(None)
    }

    /// The pipelines that feed it and have not ended.
    pub fn upstream(&mut self) -> impl Iterator<Item = &mut Pipeline<'a>> {
        match self {
            Self::Table { .. } | Self::Values(_) => None,
            Self::Exchange(shuffle) => Some(&mut shuffle.inputs),
            Self::Local(exchange) => Some(&mut exchange.inputs),
            Self::Union(inputs) => Some(inputs),
        }
        .into_iter()
        .flatten()
    }
}
