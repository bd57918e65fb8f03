//! Where a pipeline's rows come from.

use std::collections::VecDeque;
use std::sync::Arc;

use super::exchange::Shuffle;
use super::ledger::{Failure, Ledger};
use super::pipeline::{Pipeline, Placement};
use super::task::{Feed, feed_of};
use crate::batch::Batch;
use crate::error::Result;
use crate::functions::evaluate_constant_under;
use crate::plan::{Exchange, Expr, Partitioning, Plan, Table, TableReader, Value};

pub enum PipelineSource<'a> {
    /// These columns of a table. Reading them is the query's progress.
    Table {
        table: &'a Table,
        columns: Vec<usize>,
        rows_read: u64,
    },
    Values(&'a [Vec<Expr>]),
    /// Each sending stage in turn. The shuffle exists once the pipeline has started.
    Exchange {
        exchange: &'a Exchange,
        senders: VecDeque<Pipeline<'a>>,
        shuffle: Option<Shuffle>,
    },
    /// Each in turn, worker to same worker.
    Union(VecDeque<Pipeline<'a>>),
}

impl PipelineSource<'_> {
    /// Starts what is upstream of `node`. A source that needs no other pipeline gives each of the
    /// tasks its whole input at once, in this many splits.
    pub fn start(
        &mut self,
        node: &Plan,
        placement: Placement,
        splits: usize,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<Feed>>, Failure> {
        let tasks = placement.tasks(ledger.workers());
        match self {
            Self::Table { table, columns, .. } => {
                let reader: Arc<dyn TableReader> = table.open(columns, ledger.control)?.into();
                ledger.control.expect_work(table.approximate_rows().unwrap_or(0));
                ledger.node(node.id).splits = tasks * splits;
                let feed = |task: usize| {
                    let (reader, own) = (reader.clone(), task * splits..(task + 1) * splits);
                    Box::new(own.map(move |split| reader.split(split, tasks * splits))) as Feed
                };
                return Ok(Some((0..tasks).map(feed).collect()));
            }
            Self::Values(rows) => {
                let column = |index: usize| {
                    let value =
                        |row: &Vec<Expr>| evaluate_constant_under(&row[index], ledger.control);
                    let values: Vec<Value> = rows.iter().map(value).collect::<Result<_>>()?;
                    Ok(Value::to_array(&values, node.outputs[index].ty()))
                };
                let columns = (0..node.outputs.len()).map(column).collect::<Result<_>>()?;
                let mut batches = vec![Vec::new(); tasks];
                batches[0].push(Batch::new(columns, rows.len()));
                return Ok(Some(feeds(batches)));
            }
            Self::Exchange { exchange, senders, shuffle } => {
                let jobs = senders.iter().map(Pipeline::jobs).max_by_key(Vec::len);
                let is_broadcast = exchange.partitioning == Partitioning::Broadcast;
                let is_to_all = is_broadcast && placement == Placement::Replicated;
                let receivers = if is_to_all { ledger.workers() } else { tasks };
                *shuffle = Some(Shuffle::new(
                    node.id,
                    exchange,
                    receivers,
                    jobs.unwrap_or_default(),
                    ledger,
                )?);
            }
            Self::Union(_) => {}
        }
        self.upstream().try_for_each(|pipeline| pipeline.start(ledger))?;
        Ok(None)
    }

    /// Runs what is upstream until it has a feed for each task. Nothing, if it has ended.
    pub fn next_feeds(
        &mut self,
        tasks: usize,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<Feed>>, Failure> {
        match self {
            Self::Table { .. } | Self::Values(_) | Self::Exchange { shuffle: None, .. } => {}
            Self::Exchange { senders, shuffle: Some(shuffle), .. } => {
                while let Some(sending) = senders.front_mut() {
                    let advanced = sending.advance(shuffle.buffers(), ledger);
                    let feeds = shuffle.deliver(ledger);
                    if !advanced? {
                        senders.pop_front();
                        shuffle.next_input();
                    }
                    if feeds.is_some() {
                        return Ok(feeds);
                    }
                }
            }
            Self::Union(inputs) => {
                while let Some(input) = inputs.front_mut() {
                    let Some(outputs) = input.next_outputs(ledger)? else {
                        inputs.pop_front();
                        continue;
                    };
                    let mut batches = vec![Vec::new(); tasks];
                    for (worker, batch) in outputs {
                        match input.placement {
                            Placement::Replicated => {
                                batches.iter_mut().for_each(|it| it.push(batch.clone()))
                            }
                            Placement::EveryWorker | Placement::FirstWorker => {
                                batches[worker].push(batch)
                            }
                        }
                    }
                    return Ok(Some(feeds(batches)));
                }
            }
        }
        Ok(None)
    }
}

impl<'a> PipelineSource<'a> {
    /// The pipelines that feed it and have not ended.
    pub fn upstream(&mut self) -> impl Iterator<Item = &mut Pipeline<'a>> {
        match self {
            Self::Table { .. } | Self::Values(_) => None,
            Self::Exchange { senders: inputs, .. } | Self::Union(inputs) => Some(inputs),
        }
        .into_iter()
        .flatten()
    }
}

fn feeds(batches: Vec<Vec<Batch>>) -> Vec<Feed> {
    batches.into_iter().map(|batches| feed_of(batches.into_iter().map(Ok))).collect()
}
