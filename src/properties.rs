//! Session properties.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinDistributionType {
    Broadcast,
    Partitioned,
    Automatic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinReorderingStrategy {
    None,
    EliminateCrossJoins,
    Automatic,
}

/// Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct Properties {
    pub worker_count: usize,
    pub cost_estimation_worker_count: Option<usize>,
    pub join_distribution_type: JoinDistributionType,
    pub join_max_broadcast_table_size: u64,
    pub join_reordering_strategy: JoinReorderingStrategy,
    pub max_reordered_joins: usize,
    pub default_filter_factor_enabled: bool,
    pub filter_conjunction_independence_factor: f64,
    pub join_multi_clause_independence_factor: f64,
    pub non_estimatable_predicate_approximation_enabled: bool,
    pub rewrite_filtering_semi_join_to_inner_join: bool,
    pub push_aggregation_through_outer_join: bool,
    pub enable_dynamic_filtering: bool,
    pub colocated_join: bool,
    pub join_partitioned_build_min_row_count: u64,
    pub query_max_memory: u64,
    pub query_max_memory_per_node: u64,
}

impl Default for Properties {
    fn default() -> Self {
        todo!()
    }
}

impl Properties {
    /// The worker count that the cost model assumes.
    pub fn costed_workers(&self) -> usize {
        self.cost_estimation_worker_count.unwrap_or(self.worker_count)
    }
}
