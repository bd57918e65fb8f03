//! The optimizer's record of how a join was decided. An unknown figure is NaN.

use super::{Distribution, Plan};

/// Why a join or semi join has its sides and its distribution.
#[derive(Clone, Debug)]
pub struct Decision {
    pub reason: Reason,
    /// The side that was chosen to probe.
    pub probe: JoinSide,
    pub build: JoinSide,
    /// Whether the build is the side that came first in the query.
    pub swapped: bool,
    /// What `reason` chose. The join's own distribution differs only under
    /// [`Override::ProbeAlreadyPartitioned`].
    pub distribution: Distribution,
    /// Every way to join these two sides, the chosen one included.
    pub candidates: Vec<Candidate>,
    pub reordering: Reordering,
    /// How many joins the search for an order had costed by the time it chose this one.
    pub joins_costed: usize,
    pub overridden: Option<Override>,
    /// Empty unless the plan comes from `optimize_with_flip_points`.
    pub flip_points: Vec<FlipPoint>,
}

/// One input of a join, as it stood when the join was decided.
#[derive(Clone, Debug)]
pub struct JoinSide {
    /// It has no exchanges or dynamic filters, so it shows where an estimate became unknown.
    pub plan: Plan,
    pub rows: f64,
    pub bytes: f64,
    /// The size of the tables under it, before filters. Unknown if it holds a join.
    pub source_bytes: f64,
    /// `bytes` or, if that is unknown, the nearest known sizes below it.
    pub first_known_bytes: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The allowed candidate with the lowest score. Under a forced type that settles the sides.
    LowestCost,
    /// The build has at most one row, so it is replicated.
    SingleRowBuild,
    /// Costs are unknown, and the build's source size is within the broadcast limit.
    SmallSource,
    /// Costs are unknown, and the build's first known size is under an eighth of the probe's.
    MuchSmallerSide,
    /// Costs are unknown and no size rule applies: the sides stay, and the join is partitioned.
    NothingKnown,
    /// A semi join's build is over the broadcast limit, or of unknown size.
    BuildDoesNotFit,
    /// `join_distribution_type` says so, and the sides stay.
    Forced,
    /// A RIGHT or FULL join is always partitioned. The sides stay.
    MustPartition,
    /// A join with no equality is always replicated. The sides stay.
    MustReplicate,
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub distribution: Distribution,
    /// Whether it builds on [`Decision::probe`].
    pub reversed: bool,
    pub chosen: bool,
    pub excluded: Option<Exclusion>,
    /// Also given for a excluded candidate. Under [`Reordering::Searched`] it covers the inputs and
    /// the output too; otherwise the join and its exchanges alone.
    pub cost: CandidateCost,
}

#[derive(Clone, Copy, Debug)]
pub struct CandidateCost {
    pub cpu: f64,
    pub memory: f64,
    pub network: f64,
    pub score: f64,
}

/// Why a candidate was not allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exclusion {
    /// Neither the size nor the source size of its build is known to be within the limit.
    OverBroadcastLimit,
    /// It would be a RIGHT or FULL join, which cannot be replicated.
    KeepsUnmatchedBuildRows,
    /// There is no equality to partition on.
    NoEquality,
    /// A side with at most one row is always the replicated build.
    SingleRowSide,
    /// `join_distribution_type` asks for the other distribution, or keeps the sides as they are.
    Forced,
}

/// What cost-based reordering did with the join.
#[derive(Clone, Debug)]
pub enum Reordering {
    /// The join is part of the cheapest order of this many inputs.
    Searched { inputs: usize },
    /// `join_reordering_strategy` is not AUTOMATIC.
    Disabled,
    /// Only inner joins on deterministic conditions are reordered.
    NotEligible,
    /// Given up, because this plan's cost is unknown: an input, or a join of some inputs.
    UnknownCost(Plan),
    /// Given up, because no equalities connect all the inputs.
    Disconnected,
}

/// Why the join does not have the distribution that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Override {
    /// BROADCAST was forced on a RIGHT or FULL join.
    KeepsUnmatchedBuildRows,
    /// PARTITIONED was forced on a join with no equality.
    NoEquality,
    /// PARTITIONED was forced on a join whose build has at most one row.
    SingleRowBuild,
    /// The join was to be replicated, in any mode, but its probe is already partitioned on the
    /// keys, so exchange placement partitioned it.
    ProbeAlreadyPartitioned,
}

/// A setting under which the query was planned again, and this join came out differently. One
/// step nearer to the present value, it did not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlipPoint {
    pub setting: FlipSetting,
    /// Whether the setting is above its present value.
    pub raised: bool,
    pub outcome: FlipOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlipSetting {
    /// `cost_estimation_worker_count` if that is set, and otherwise `worker_count`.
    Workers(usize),
    /// `join_max_broadcast_table_size`, in bytes. A rounded size may not flip the join.
    BroadcastLimit(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlipOutcome {
    /// The same two sides are joined another way. With `reversed`, the probe becomes the build.
    Joined { distribution: Distribution, reversed: bool },
    /// The order changes, and these two sides no longer meet.
    Reordered,
}
