//! Session properties. One table declares each; SET, SHOW SESSION, `--session` and completion read it.

mod inert;
mod values;

use std::collections::BTreeMap;

use inert::{INERT, REMOVED};
use strum::VariantNames;
use values::{boolean, choice, fraction, optional_count, positive_size, power_of_two, within};

use crate::error::{ErrorKind, Result};
use crate::plan::Type;
use crate::units::parse_bytes;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, VariantNames,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub enum JoinDistributionType {
    Broadcast,
    Partitioned,
    #[default]
    Automatic,
}

impl JoinDistributionType {
    /// In the order of COMPARE's rows.
    pub const COMPARED: [Self; 3] = [Self::Automatic, Self::Broadcast, Self::Partitioned];
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, VariantNames,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub enum JoinReorderingStrategy {
    None,
    EliminateCrossJoins,
    #[default]
    Automatic,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, VariantNames,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub enum DistinctAggregationsStrategy {
    SingleStep,
    MarkDistinct,
    PreAggregate,
    SplitToSubqueries,
    #[default]
    Automatic,
}

/// How one property is listed and set.
pub struct Declaration {
    pub name: &'static str,
    pub ty: Type,
    /// Empty for a property that starts unset.
    pub default: &'static str,
    pub description: &'static str,
    /// All of its values, where they can be listed.
    pub choices: &'static [&'static str],
    /// False for a property of Trino's that joinlab only accepts.
    acts: bool,
    /// False for one that Trino hides from SHOW SESSION, unless it acts here.
    is_listed: bool,
    assign: Assign,
}

type Assign = fn(&Declaration, &mut Properties, &str) -> Result<(), String>;

/// Makes a field of [`Properties`] and a row of [`DECLARATIONS`] from each entry.
macro_rules! properties {
    ($($name:ident: $field:ty = $default:literal, $ty:ident, $read:expr, $(one of $choices:expr,)?
        $description:literal;)*) => {
        /// The values in force. Sizes are in bytes.
        #[derive(Clone, Debug)]
        pub struct Properties {
            $(#[doc = $description] pub $name: $field,)*
            /// Each value as it was written, which is how SHOW SESSION prints it.
            pub written: BTreeMap<&'static str, String>,
        }

        pub static DECLARATIONS: &[Declaration] = &[$(Declaration {
            name: stringify!($name),
            ty: Type::$ty,
            default: $default,
            description: $description,
            choices: [$($choices,)? &[] as &[&str]][0],
            acts: true,
            is_listed: true,
            assign: |_, properties, text| {
                properties.$name = $read(text)?;
                Ok(())
            },
        }),*];

        impl Default for Properties {
            fn default() -> Self {
                Self {
                    $($name: $read($default).expect("a property's default is valid"),)*
                    written: BTreeMap::new(),
                }
            }
        }
    };
}

/// The most workers that the simulated cluster may have.
pub const MAX_WORKERS: usize = 1000;

const BOOLEANS: &[&str] = &["true", "false"];

properties! {
    allow_unsafe_pushdown: bool = "false", Boolean, boolean, one of BOOLEANS,
        "Let a condition that can fail be pushed below a join";
    colocated_join: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Join tables that are bucketed alike without moving their rows";
    cost_estimation_worker_count: Option<usize> = "", Integer, optional_count,
        "Workers that the cost model assumes, in place of worker_count";
    default_filter_factor_enabled: bool = "false", Boolean, boolean, one of BOOLEANS,
        "Assume that a filter with no estimate keeps 0.9 of its rows";
    distinct_aggregations_strategy: DistinctAggregationsStrategy = "AUTOMATIC", VARCHAR, choice,
        one of DistinctAggregationsStrategy::VARIANTS,
        "How a query with several DISTINCT aggregates is planned";
    distributed_sort: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Sort on every worker and merge, in place of sorting on one";
    dynamic_row_filtering_selectivity_threshold: f64 = "0.7", Double, fraction,
        "Share of rows passed above which a scan gives a dynamic filter up";
    enable_dynamic_filtering: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Drop probe rows early by the keys that the build side holds";
    enable_dynamic_row_filtering: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Test each scanned row against dynamic filters, whatever the connector";
    filter_conjunction_independence_factor: f64 = "0.75", Double, fraction,
        "How independent the conditions of a filter are assumed to be, from 0 to 1";
    ignore_downstream_preferences: bool = "false", Boolean, boolean, one of BOOLEANS,
        "Choose an exchange without regard to what later nodes would prefer";
    join_distribution_type: JoinDistributionType = "AUTOMATIC", VARCHAR, choice,
        one of JoinDistributionType::VARIANTS,
        "How a join's rows meet: BROADCAST, PARTITIONED or AUTOMATIC";
    join_max_broadcast_table_size: u64 = "100MB", VARCHAR, parse_bytes,
        "Largest estimated build side that AUTOMATIC may broadcast";
    join_multi_clause_independence_factor: f64 = "0.25", Double, fraction,
        "How independent the keys of a join are assumed to be, from 0 to 1";
    join_partitioned_build_min_row_count: u64 = "1000000", BigInt, within(0..=u64::MAX / 2),
        "Fewest build rows that a worker shares out among its threads";
    join_reordering_strategy: JoinReorderingStrategy = "AUTOMATIC", VARCHAR, choice,
        one of JoinReorderingStrategy::VARIANTS,
        "How joins are ordered: NONE, ELIMINATE_CROSS_JOINS or AUTOMATIC";
    max_reordered_joins: usize = "8", Integer, within(2..=i32::MAX as usize),
        "Most joins that are reordered as one group";
    merge_project_with_values: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Fold a projection into the VALUES below it";
    non_estimatable_predicate_approximation_enabled: bool = "true", Boolean, boolean,
        one of BOOLEANS,
        "Assume that a HAVING condition with no estimate keeps 0.9 of its rows";
    optimize_duplicate_insensitive_joins: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Let a join stop at a row's first match where duplicates cannot matter";
    optimize_top_n_ranking: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Keep only the leading rows of each partition under a filter on a rank";
    pre_aggregate_case_aggregations_enabled: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Group by the conditions first where many aggregates hold a CASE";
    prefer_partial_aggregation: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Aggregate in part on each worker before an exchange";
    push_aggregation_through_outer_join: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Aggregate below an outer join where that gives the same answer";
    push_filter_into_values_max_row_count: usize = "100", Integer, within(0..=i32::MAX as usize),
        "Most rows of a VALUES that a filter is applied to while planning";
    push_partial_aggregation_through_join: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Aggregate in part below an inner join where that leaves fewer rows";
    query_max_memory: u64 = "20GB", VARCHAR, parse_bytes,
        "Most memory that a query may hold on all workers together";
    query_max_memory_per_node: u64 = "1GB", VARCHAR, parse_bytes,
        "Most memory that a query may hold on one worker";
    rewrite_filtering_semi_join_to_inner_join: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Plan a filtering IN subquery as an inner join with its distinct rows";
    scans_wait_for_dynamic_filters: bool = "false", Boolean, boolean, one of BOOLEANS,
        "Make tpch scans wait for dynamic filters, which in Trino they do not";
    spill_enabled: bool = "false", Boolean, boolean, one of BOOLEANS,
        "Let joins, groupings, sorts and windows pass the memory limits by going to disk";
    table_scan_node_partitioning_min_bucket_to_task_ratio: f64 = "0.5", Double, within(0.0..=f64::MAX),
        "Fewest buckets for each worker at which a table is read bucket by bucket";
    task_concurrency: usize = "4", Integer, power_of_two,
        "Threads that a worker gives to a join or an aggregation: a power of 2";
    use_cost_based_partitioning: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Repartition rows that are partitioned on keys with too few values";
    use_exact_partitioning: bool = "false", Boolean, boolean, one of BOOLEANS,
        "Repartition rows unless they are partitioned on exactly the wanted keys";
    use_table_scan_node_partitioning: bool = "true", Boolean, boolean, one of BOOLEANS,
        "Read a Hive or Iceberg table bucket by bucket where that spares an exchange";
    worker_cores: usize = "4", Integer, within(1..=1024),
        "Cores of a worker, for the modelled time";
    worker_count: usize = "4", Integer, within(1..=MAX_WORKERS),
        "Workers in the simulated cluster, from 1 to 1000";
    worker_network_bandwidth: u64 = "1GB", VARCHAR, positive_size,
        "Bytes a second that a worker can send and can receive, for the modelled time";
}

impl Declaration {
    pub fn named(name: &str) -> Result<&'static Self> {
        Self::all().find(|declared| declared.name == name).ok_or_else(|| {
            let message = format!("Session property '{name}' does not exist");
            let error = |message| ErrorKind::InvalidSessionProperty.because(message);
            if REMOVED.contains(&name) {
                return error(message + ": Trino 434 had it, but Trino 481 has removed it");
            }
            error(message).suggest(name, Self::all().map(|declared| declared.name))
        })
    }

    /// Whether a catalog of this name would have properties in Trino, as `hive` would.
    pub fn any_in(catalog: &str) -> bool {
        Self::all().any(|it| it.name.split_once('.').is_some_and(|(owner, _)| owner == catalog))
    }

    /// Those that act come first.
    fn all() -> impl Iterator<Item = &'static Self> {
        DECLARATIONS.iter().chain(&*INERT)
    }

    /// What to tell whoever sets this property.
    pub fn notice(&self) -> Option<String> {
        let text = || format!("Trino's session property '{}' has no effect in joinlab.", self.name);
        (!self.acts).then(text)
    }
}

impl Properties {
    /// The worker count that the cost model assumes.
    pub fn costed_workers(&self) -> usize {
        self.cost_estimation_worker_count.unwrap_or(self.worker_count)
    }

    /// Sets a property from its unquoted text, as in `--session name=text`.
    pub fn set(&mut self, name: &str, text: &str) -> Result<()> {
        let declared = Declaration::named(name)?;
        (declared.assign)(declared, self, text).map_err(|cause| {
            ErrorKind::InvalidSessionProperty.because(format!("{name} is invalid: {cause}"))
        })?;
        self.written.insert(declared.name, text.to_owned());
        Ok(())
    }

    pub fn reset(&mut self, name: &str) -> Result<()> {
        let declared = Declaration::named(name)?;
        if declared.acts {
            self.set(name, declared.default)?;
        }
        self.written.remove(name);
        Ok(())
    }

    /// The properties that SHOW SESSION prints. A hidden one is among them while it is set.
    pub fn listed(&self) -> impl Iterator<Item = &'static Declaration> {
        let is_set = |declared: &Declaration| self.written.contains_key(declared.name);
        Declaration::all().filter(move |declared| declared.is_listed || is_set(declared))
    }

    /// The value that SHOW SESSION prints.
    pub fn text_of(&self, declared: &Declaration) -> &str {
        self.written.get(declared.name).map_or(declared.default, String::as_str)
    }
}
