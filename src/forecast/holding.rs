//! What each operator would hold, by the formulas of `operators::footprint`.

use super::estimates::width_of;
use super::flow::lesser;
use super::{Flow, Forecast};
use crate::functions::state_type;
use crate::operators::{footprint, streams, types_of};
use crate::plan::{Aggregate, AggregateCall, Join, Operator, Plan, Step, Symbol, Type};
use crate::profile::Load;

/// The formulas count in 64 bits, which is safe up to this many rows or bytes.
const LARGEST_COUNTED: f64 = (1u64 << 52) as f64;

/// Applies a formula to any number of rows and bytes. Larger figures are halved until they can be
/// counted, which the rounding of a hash table to a power of two does not notice.
fn counted(rows: f64, width: f64, formula: impl Fn(u64, u64) -> u64) -> f64 {
    let bytes = rows * width;
    if !bytes.is_finite() {
        return f64::NAN;
    }
    let scale = (rows.max(bytes) / LARGEST_COUNTED).log2().ceil().max(0.0).exp2();
    scale * formula((rows / scale).round() as u64, (bytes / scale).round() as u64) as f64
}

/// `bytes` gives what a worker holds for a share of the flow. The busiest has `share`, and the
/// others divide the rest evenly.
fn on_workers(flow: &Flow, share: f64, bytes: impl Fn(f64) -> f64) -> Load {
    let others = flow.places - 1.0;
    if others == 0.0 {
        return Load { total: flow.copies * bytes(share), most: bytes(share) };
    }
    // A hash table doubles at a certain count, and chance decides on which side of it a worker's
    // rows fall. So this is the mean of a standard deviation more and one fewer.
    let expected = |share: f64| {
        let deviation = (share * (1.0 - share) / flow.rows.max(1.0)).sqrt().min(share);
        (bytes(share - deviation) + bytes(share + deviation)) / 2.0
    };
    let most = expected(share);
    Load { total: most + others * expected((1.0 - share) / others), most }
}

impl Forecast<'_> {
    pub(super) fn derive_holding(&self, node: &Plan) -> Load {
        let Some(kept) = node.inputs.last() else { return Load::default() };
        let input = self.flow(kept);
        let width = || self.estimates.width(kept, &kept.outputs);
        let groups_of = |keys: &[Symbol]| {
            let groups = self.estimates.or_rows(self.estimates.distinct(kept, keys), node);
            lesser(groups * input.kept(), input.rows)
        };
        let by_key = |groups: f64, rows: f64| {
            on_workers(input, input.busiest_by_key, |share| {
                self.group_bytes(node, groups * share, rows * share)
            })
        };
        let per_driver =
            |bytes: f64| Load { total: bytes * input.instances(), most: bytes * input.drivers };
        match &node.operator {
            Operator::Join(join) => self.of_build(node, join, |keys, rows, bytes| {
                footprint::build_bytes(
                    keys,
                    rows,
                    bytes,
                    self.estimates.properties.task_concurrency,
                )
            }),
            Operator::SemiJoin(join) => {
                let key = std::slice::from_ref(&join.build_key);
                let (values, width) = (groups_of(key), self.estimates.width(kept, key));
                on_workers(input, input.busiest_by_key, |share| {
                    counted(values * share, width, |values, bytes| {
                        footprint::set_bytes(key[0].ty(), values, bytes)
                    })
                })
            }
            Operator::Aggregate(it) if streams(it) => {
                let one_group = self.group_bytes(node, 1.0, 1.0);
                on_workers(input, input.busiest, |_| one_group)
            }
            Operator::Aggregate(it) if matches!(it.step, Step::Partial | Step::Intermediate) => {
                let groups = if it.keys.is_empty() { 1.0 } else { self.partial_groups(node).held };
                per_driver(self.group_bytes(node, groups, input.rows / input.instances()))
            }
            Operator::Aggregate(_) => by_key(self.flow(node).rows, input.rows),
            Operator::TopNRanking(it) if it.partial => {
                let groups = self.partial_groups(node).held;
                let rows = lesser(groups * it.max_rank as f64, input.rows / input.instances());
                per_driver(self.group_bytes(node, groups, rows))
            }
            Operator::TopNRanking(it) => by_key(groups_of(&it.partition), self.flow(node).rows),
            Operator::RowNumber(it) => by_key(groups_of(&it.partition), 0.0),
            Operator::MarkDistinct { keys, .. } => by_key(groups_of(keys), 0.0),
            Operator::DistinctLimit { keys, count, .. } => {
                let groups = lesser(*count as f64, groups_of(keys));
                on_workers(input, input.busiest, |_| self.group_bytes(node, groups, 0.0))
            }
            Operator::Sort { .. } | Operator::Window(_) => {
                on_workers(input, input.busiest, |share| {
                    counted(input.rows * share, width(), footprint::sorted_bytes)
                })
            }
            Operator::Limit { pre_sorted, .. } if pre_sorted.is_empty() => Load::default(),
            Operator::TopN { count, .. } | Operator::Limit { count, .. } => {
                on_workers(input, input.busiest, |share| {
                    let rows = lesser(*count as f64, input.rows * share);
                    counted(rows, width(), |rows, bytes| footprint::ranked_bytes(0, rows, bytes))
                })
            }
            Operator::Scan(_)
            | Operator::Values { .. }
            | Operator::Filter { .. }
            | Operator::Project(_)
            | Operator::GroupId(_)
            | Operator::Offset(_)
            | Operator::Union { .. }
            | Operator::Unnest(_)
            | Operator::AssignUniqueId(_)
            | Operator::EnforceSingleRow
            | Operator::Exchange(_)
            | Operator::Apply(_)
            | Operator::CorrelatedJoin(_)
            | Operator::SetOperation(_)
            | Operator::Output { .. } => Load::default(),
        }
    }

    /// What the node holds while its input still runs. A join makes its table only after that.
    pub(super) fn held_while_filling(&self, node: &Plan) -> Load {
        match &node.operator {
            Operator::Join(join) => self.of_build(node, join, footprint::unfinished_build_bytes),
            _ => self.held(node),
        }
    }

    fn of_build(
        &self,
        node: &Plan,
        join: &Join,
        formula: impl Fn(&[Symbol], u64, u64) -> u64,
    ) -> Load {
        let keys: Vec<_> = join.criteria.iter().map(|(_, key)| key.clone()).collect();
        let (build, input) = (node.build(), self.flow(node.build()));
        let width = self.estimates.width(build, &build.outputs);
        on_workers(input, input.busiest, |share| {
            counted(input.rows * share, width, |rows, bytes| formula(&keys, rows, bytes))
        })
    }

    /// What one instance of an operator that groups holds for these groups. `rows` are those that
    /// an aggregation has taken in, or that a ranking keeps.
    pub(super) fn group_bytes(&self, node: &Plan, groups: f64, rows: f64) -> f64 {
        let input = node.input();
        let table = |keys: &[Symbol]| {
            counted(groups, self.estimates.width(input, keys), |groups, bytes| {
                footprint::groups_bytes(&types_of(keys), groups, bytes)
            })
        };
        match &node.operator {
            Operator::Aggregate(it) => {
                let states =
                    it.calls.iter().map(|call| self.state_bytes(node, it, call, groups, rows));
                table(&it.keys) + states.sum::<f64>()
            }
            Operator::TopNRanking(it) => {
                let width = self.estimates.width(input, &input.outputs);
                let kept =
                    counted(rows, width, |rows, bytes| footprint::ranked_bytes(0, rows, bytes));
                table(&it.partition) + kept + groups * footprint::ranked_bytes(1, 0, 0) as f64
            }
            Operator::RowNumber(it) => table(&it.partition) + groups * 8.0,
            Operator::MarkDistinct { keys, .. } | Operator::DistinctLimit { keys, .. } => {
                table(keys)
            }
            _ => unreachable!("only operators that group have groups"),
        }
    }

    /// What one aggregate keeps for these groups and rows.
    fn state_bytes(
        &self,
        node: &Plan,
        aggregate: &Aggregate,
        (output, call): &(Symbol, AggregateCall),
        groups: f64,
        rows: f64,
    ) -> f64 {
        let (input, types) = (node.input(), types_of(&call.args));
        let arguments = self.estimates.width(input, &call.args);
        let state = match state_type(call.function, &types) {
            // It collects its input, and so takes no less room at its final step.
            Some(Type::Array(_)) => rows / self.flow(input).condensed * arguments,
            Some(ty) if ty == *output.ty() => {
                groups * self.estimates.width(node, std::slice::from_ref(output))
            }
            ty => groups * width_of(ty.as_ref().unwrap_or(output.ty())),
        };
        let waiting = if call.order.is_empty() { 0.0 } else { rows * arguments };
        if !call.distinct {
            return state + waiting;
        }
        // The group's number is part of what must be distinct.
        let columns = [&aggregate.keys[..], &call.args].concat();
        let all = self.estimates.or_rows(self.estimates.distinct(input, &columns), node);
        let share =
            if aggregate.keys.is_empty() { 1.0 } else { rows / self.flow(input).rows.max(1.0) };
        let types = [&types[..], &[Type::Integer]].concat();
        let seen = counted(all * share, arguments + width_of(&Type::Integer), |values, bytes| {
            footprint::groups_bytes(&types, values, bytes)
        });
        state + waiting + seen
    }
}
