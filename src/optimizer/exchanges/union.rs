//! Where the branches of a UNION ALL run.

use itertools::Itertools;

use super::layout::{Layout, NodePartitioning, Scheme};
use super::preference::Preference;
use super::remote::{Placed, Placer, same_stage};
use crate::plan::{Branch, Exchange, ExchangeScope, Expr, Operator, Partitioning, Plan, Symbol};

impl Placer<'_, '_> {
    pub(super) fn place_union(
        &mut self,
        union: &Plan,
        sources: &[Vec<Symbol>],
        wanted: &Preference,
    ) -> Placed {
        let placement = match wanted {
            Preference::Any | Preference::SingleNode => {
                return self.place_unkeyed_union(union, sources, wanted);
            }
            Preference::Placed(placement) => placement.clone(),
            Preference::PartitionedOn { keys, replicates_nulls_and_any } => {
                let fresh = NodePartitioning::new(Scheme::Hash, keys);
                (self.placement_of_some_branch(union, sources, wanted))
                    .filter(|found| found.replicates_nulls_and_any == *replicates_nulls_and_any)
                    .unwrap_or(NodePartitioning {
                        replicates_nulls_and_any: *replicates_nulls_and_any,
                        ..fresh
                    })
            }
        };
        // Each branch is shuffled by itself, so that one which is in place already need not be.
        let branches = union.inputs.iter().zip(sources).map(|(input, columns)| {
            let own = placement
                .translate(|key| counterpart(key, &union.outputs, columns).map(Expr::Symbol));
            let own = own.expect("a preference names outputs of the node that it is for");
            let branch = self.place_branch(input, Preference::Placed(own.clone()));
            if branch.layout.placement.as_ref() == Some(&own) {
                branch
            } else {
                self.send_to(branch, &own)
            }
        });
        let plan = union.with_inputs(branches.map(|branch| branch.plan).collect());
        Placed { plan, layout: Layout::placed(placement) }
    }

    fn placement_of_some_branch(
        &mut self,
        union: &Plan,
        sources: &[Vec<Symbol>],
        wanted: &Preference,
    ) -> Option<NodePartitioning> {
        union.inputs.iter().zip(sources).find_map(|(input, columns)| {
            let wanted = wanted.translate(|key| counterpart(key, &union.outputs, columns));
            let branch = self.place_branch(input, wanted.clone());
            let placement = self
                .spread_on(&branch, &wanted.keys())
                .filter(|it| it.scheme != Scheme::UniqueId)?;
            placement.translate(|key| {
                counterpart(key, columns, &union.outputs)
                    .map(Expr::Symbol)
                    .or_else(|| branch.layout.constant(key))
            })
        })
    }

    fn place_branch(&mut self, branch: &Plan, wanted: Preference) -> Placed {
        let mut tried = self.branches.get(&branch.id).into_iter().flatten();
        if let Some((_, placed)) = tried.find(|(earlier, _)| *earlier == wanted) {
            return placed.clone();
        }
        let placed = self.place(branch, &wanted);
        self.branches.entry(branch.id).or_default().push((wanted, placed.clone()));
        placed
    }

    fn place_unkeyed_union(
        &mut self,
        union: &Plan,
        sources: &[Vec<Symbol>],
        wanted: &Preference,
    ) -> Placed {
        let (mut single, mut spread) = (Vec::new(), Vec::new());
        for (input, columns) in union.inputs.iter().zip(sources) {
            let branch = self.place_branch(input, Preference::Any);
            let group = if branch.layout.is_single_node() { &mut single } else { &mut spread };
            group.push((branch.plan, columns.clone()));
        }
        let outputs = union.outputs.clone();
        if single.is_empty() && *wanted == Preference::Any {
            let plan = if can_share_stage(&spread) {
                Plan::union(outputs, spread)
            } else {
                remote_union(Partitioning::RoundRobin, outputs, spread)
            };
            return Placed { plan, layout: Layout::default() };
        }
        let plan = if single.is_empty() {
            remote_union(Partitioning::Single, outputs, spread)
        } else {
            if !spread.is_empty() {
                let columns =
                    outputs.iter().map(|it| self.planner.symbols.allocate_like(it)).collect_vec();
                single.push((remote_union(Partitioning::Single, columns.clone(), spread), columns));
            }
            Plan::union(outputs, single)
        };
        Placed { plan, layout: Layout::single_node() }
    }
}

fn counterpart(symbol: &Symbol, from: &[Symbol], to: &[Symbol]) -> Option<Symbol> {
    Some(to[from.iter().position(|own| own == symbol)?].clone())
}

fn remote_union(partitioning: Partitioning, outputs: Vec<Symbol>, branches: Vec<Branch>) -> Plan {
    let (inputs, sources) = branches.into_iter().unzip();
    Plan::new(
        Operator::Exchange(Exchange {
            scope: ExchangeScope::Remote,
            partitioning,
            outputs,
            sources,
        }),
        inputs,
    )
}

/// A stage runs either where its exchanges send rows, or where the splits of one catalog are read.
fn can_share_stage(branches: &[Branch]) -> bool {
    let nodes = branches.iter().flat_map(|(branch, _)| same_stage(branch)).collect_vec();
    let tables = nodes.iter().filter_map(|node| match &node.operator {
        Operator::Scan(scan) => Some(&scan.table),
        _ => None,
    });
    let tables = tables.collect_vec();
    let mut exchanges = nodes.iter().filter_map(|node| node.remote_partitioning());
    tables.is_empty()
        || (exchanges.all(|to| to.gathers() || *to == Partitioning::Broadcast)
            && tables.iter().all(|table| table.partitioning().is_none())
            && tables.iter().map(|table| &table.name.catalog).all_equal())
}
