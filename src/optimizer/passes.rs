//! The optimizer's outline. The order is that of Trino's PlanOptimizers, on which plans depend.
//!
//! Many passes run more than once, because one uncovers work for another: a filter that has moved
//! leaves columns unused, and a simpler condition can move further. Each pass has a script in
//! `tests/golden/passes` that shows it on real queries.

use super::dynamic_filters::settle_dynamic_filters;
use super::exchanges::{
    add_exchanges, add_local_exchanges, number_rows_after_exchange, shuffle_before_grouping_sets,
};
use super::joins::{choose_distribution, eliminate_cross_joins, reorder_joins};
use super::pass::Pass;
use super::pushdown::{
    push_down_dynamic_filters, push_down_predicates, push_down_written_predicates,
};
use super::rules::filters::SIMPLIFY;
use super::rules::projections::{MERGE_PROJECTIONS, PUSH_PROJECTIONS};
use super::rules::prune::PRUNE_COLUMNS;
use super::rules::{
    aggregations, case_aggregations, distinct, filters, joins, limits, outer_join_aggregation,
    partial_aggregation, projections, scans, set_operations, top_n, windows,
};
use super::stage_limit::check_stages_early;
use super::subqueries::{apply, correlated_join};
use super::unalias::unalias_symbols;

/// From what the user wrote to a plan of scans, joins and groupings, with filters at the scans.
pub const SIMPLIFY_QUERY: &[&Pass] = &[
    &NAME_SYMBOLS,
    &FILTER_BY_MASKS,
    &CLEAN_UP,
    &PUSH_LIMITS,
    &IMPLEMENT_OFFSET,
    &SIMPLIFY_EXPRESSIONS,
    &UNALIAS,
    &REMOVE_IDENTITIES,
    &MERGE_SET_OPERATIONS,
    &IMPLEMENT_SET_OPERATIONS,
    &SINK_LIMITS,
    // The rules for subqueries know them by shape, so nothing needless may be left in one.
    &PRUNE,
    &INLINE_PROJECTIONS,
    &PRUNE,
    &REWRITE_EXISTS,
    &REWRITE_ANY_AND_ALL,
    &DECORRELATE,
    &DECORRELATE_IN_AND_SCALARS,
    &DISSOLVE_SINGLE_ROWS,
    &JOIN_REMAINING_SUBQUERIES,
    &SIMPLIFY_EXPRESSIONS,
    &CHECK_STAGES,
    &PUSH_WRITTEN_PREDICATES,
    // These two need each subquery's filter right above it, where pushdown has put it.
    &SEMI_JOINS_TO_INNER,
    &KEEP_ONLY_MATCHES,
    &PUSH_INTO_SCANS,
    &UNALIAS,
    &PUSH_INTO_SCANS,
];

/// The last changes to what the joins will be given.
pub const PREPARE_JOINS: &[&Pass] = &[
    &PLAN_AGGREGATIONS,
    &INLINE_PROJECTIONS,
    &SIMPLIFY_EXPRESSIONS,
    &PUSH_PROJECTIONS_DOWN,
    &PUSH_PREDICATES,
    &SIMPLIFY_AT_SCANS,
    &UNALIAS,
    &PRUNE,
    &SINK_LIMITS,
    &LIMIT_RANKINGS,
    &GATHER_WINDOWS,
    &INLINE_PROJECTIONS,
    &PRUNE,
    &ELIMINATE_CROSS_JOINS,
    &PUSH_PREDICATES,
    &SIMPLIFY_AT_SCANS,
    &PUSH_PROJECTIONS_DOWN,
    &PUSH_PREDICATES,
    &SIMPLIFY_AT_SCANS,
    // Costs count bytes, so unused columns must be gone before joins are compared.
    &PRUNE,
    &REMOVE_IDENTITIES,
];

/// Order, sides, distribution and exchanges: what the worker count and the broadcast limit change.
pub const DECIDE_JOINS: &[&Pass] = &[
    &REORDER_JOINS,
    &PUSH_PREDICATES,
    &PUSH_TOP_N,
    &TIDY_AFTER_REORDERING,
    &SKIP_DUPLICATES,
    &PRUNE_LISTED_VALUES,
    &CHOOSE_DISTRIBUTIONS,
    &PUSH_INTO_SCANS,
    // A join's output lies by its probe's keys, so the nodes above must use those symbols.
    &UNALIAS,
    &ADD_EXCHANGES,
];

/// What follows the exchanges, and changes no decision.
pub const FINISH: &[&Pass] = &[
    &PUSH_PREDICATES,
    &SIMPLIFY_AFTER_EXCHANGES,
    &PUSH_PROJECTIONS_DOWN,
    &COMPUTE_BOUNDS_ON_BUILD,
    &PUSH_DYNAMIC_FILTERS,
    &SIMPLIFY_AT_SCANS,
    &SIMPLIFY_AFTER_EXCHANGES,
    &SETTLE_DYNAMIC_FILTERS,
    &INLINE_PROJECTIONS,
    &UNALIAS,
    &PRUNE,
    &NUMBER_AFTER_EXCHANGES,
    &ADD_LOCAL_EXCHANGES,
    &GATHER_SMALL_WORK,
    &SPLIT_AGGREGATIONS,
    &SHUFFLE_BEFORE_GROUPING_SETS,
];

/// ```text
/// Join[custkey = custkey]    =>    Join[custkey = custkey_1]
/// ```
const NAME_SYMBOLS: Pass =
    Pass::walk("name symbols", "SymbolAllocator", |plan, planner| Ok(planner.symbols.rename(plan)));

/// ```text
/// Aggregate[sum(x) FILTER (WHERE f)]    =>    Aggregate[sum(x) FILTER (WHERE f)]
///   t                                           Filter[f] t
/// ```
const FILTER_BY_MASKS: Pass =
    Pass::walk("filter by masks", "ImplementFilteredAggregations", aggregations::filter_by_masks);

/// Removes what is plainly needless, and merges neighbours.
///
/// ```text
/// Limit[3]
///   Sort[a]                     =>    TopN[3 by a]
///     Filter[1 = 1] t(a, b)             t(a)
/// ```
const CLEAN_UP: Pass = Pass::rules(
    "clean up",
    "InitialPlanCleanup",
    &[
        PRUNE_COLUMNS,
        PUSH_PROJECTIONS,
        SIMPLIFY,
        &[set_operations::remove_empty_branches, filters::merge_filters],
        MERGE_PROJECTIONS,
        &[
            limits::push_offset_through_projection,
            set_operations::merge_unions,
            limits::merge_limit_with_input,
            limits::remove_redundant_node,
            joins::remove_join_with_bare_row,
            joins::remove_empty_join,
            joins::pad_join_with_empty_side,
            apply::answer_certain_exists,
            distinct::single_distinct_to_group_by,
            limits::merge_limit_with_distinct,
            aggregations::count_single_row,
            aggregations::count_rows_for_constants,
            case_aggregations::group_by_case_condition_first,
            aggregations::remove_redundant_distinct,
        ],
    ],
);

/// ```text
/// Limit[3]              Limit[3]
///   LeftJoin      =>      LeftJoin
///     a, b                  LimitPartial[3] a, b
/// ```
const PUSH_LIMITS: Pass = Pass::rules(
    "push limits",
    "MergeUnionsBeforeLimitPushdown",
    &[
        PUSH_PROJECTIONS,
        PRUNE_COLUMNS,
        &[
            limits::push_limit,
            set_operations::merge_unions,
            set_operations::remove_empty_branches,
            filters::merge_filters,
            filters::remove_trivial_filter,
            limits::merge_limit_with_input,
        ],
        MERGE_PROJECTIONS,
    ],
);

/// ```text
/// Offset[5] t    =>    Filter[row_number > 5]
///                        RowNumber t
/// ```
const IMPLEMENT_OFFSET: Pass =
    Pass::rules("implement offset", "ImplementOffset", &[&[limits::offset_as_row_number]]);

/// ```text
/// Filter[NOT (1 + 1 >= a)]    =>    Filter[a > 2]
/// ```
const SIMPLIFY_EXPRESSIONS: Pass =
    Pass::rules("simplify expressions", "SimplifyExpressions", &[SIMPLIFY]);

/// ```text
/// Aggregate[by b.k]         Aggregate[by a.k]
///   Join[a.k = b.k]    =>     Join[a.k = b.k]
/// ```
const UNALIAS: Pass = Pass::walk("unalias symbols", "UnaliasSymbolReferences", unalias_symbols);

/// ```text
/// Project[a, b] t(a, b)    =>    t(a, b)
/// ```
const REMOVE_IDENTITIES: Pass = Pass::rules(
    "remove identity projections",
    "RemoveRedundantIdentityProjections",
    &[&[projections::remove_identity_projection]],
);

/// ```text
/// (a UNION b) UNION (c UNION d)    =>    Distinct
///                                          Union a, b, c, d
/// ```
const MERGE_SET_OPERATIONS: Pass = Pass::rules(
    "merge set operations",
    "MergeSetOperations",
    &[&[
        set_operations::merge_unions,
        set_operations::merge_set_operations,
        set_operations::remove_nested_distinct,
    ]],
);

/// ```text
/// Except a, b    =>    Filter[count_a >= 1 AND count_b = 0]
///                        Aggregate[by all columns]
///                          Union a, b
/// ```
const IMPLEMENT_SET_OPERATIONS: Pass = Pass::rules(
    "implement set operations",
    "ImplementSetOperationsAsUnion",
    &[&[set_operations::set_operation_as_union]],
);

/// ```text
/// Limit[3]                 Project[a]
///   Project[a]       =>      DistinctLimit[3] t
///     Distinct t
/// ```
const SINK_LIMITS: Pass = Pass::walk("sink limits", "LimitPushDown", limits::sink_limits);

/// ```text
/// Project[a]                Project[a]
///   Filter[b > 0]     =>      Filter[b > 0]
///     t(a, b, c)                t(a, b)
/// ```
const PRUNE: Pass = Pass::rules("prune columns", "PruneUnreferencedOutputs", &[PRUNE_COLUMNS]);

/// ```text
/// Project[z := y * 2]       =>    Project[z := (x + 1) * 2]
///   Project[y := x + 1]
/// ```
const INLINE_PROJECTIONS: Pass =
    Pass::rules("inline projections", "InlineProjections", &[MERGE_PROJECTIONS]);

/// ```text
/// Apply[EXISTS]                   CorrelatedJoin
///   a                       =>      a
///   Filter[b.x > a.x] b             Aggregate[bool_or(true)] Filter[b.x > a.x] b
/// ```
const REWRITE_EXISTS: Pass = Pass::rules(
    "rewrite exists",
    "TransformExistsApplyToCorrelatedJoin",
    &[&[apply::exists_as_correlated_join]],
);

/// ```text
/// Apply[a.x > ALL b.x]    =>    Project[a.x > max, unless b is empty or has a NULL]
///   a, b                          CorrelatedJoin a, Aggregate[max, count] b
/// ```
const REWRITE_ANY_AND_ALL: Pass = Pass::rules(
    "rewrite any and all",
    "TransformQuantifiedComparisonApplyToCorrelatedJoin",
    &[&[apply::compare_with_extremes]],
);

/// ```text
/// CorrelatedJoin                 Join[b.k = a.k]
///   a                      =>      a
///   Filter[b.k = a.k] b            b
/// ```
const DECORRELATE: Pass = Pass::rules(
    "decorrelate",
    "DecorrelateSubqueries",
    &[&[
        correlated_join::remove_needless_row_check,
        correlated_join::join_uncorrelated_subquery,
        apply::uncorrelated_in_as_semi_join,
        correlated_join::join_on_lifted_conditions,
        correlated_join::unnest_for_each_outer_row,
        correlated_join::aggregate_for_each_outer_row,
    ]],
);

/// ```text
/// CorrelatedJoin                     Filter[fail on a second row]
///   a                                  MarkDistinct[unique]
///   EnforceSingleRow           =>        LeftJoin[b.k = a.k]
///     Filter[b.k = a.k] b                  AssignUniqueId a, b
/// ```
const DECORRELATE_IN_AND_SCALARS: Pass = Pass::rules(
    "decorrelate in and scalars",
    "RewriteCorrelatedSubqueries",
    &[&[
        limits::ties_as_rank,
        apply::correlated_in_as_join,
        correlated_join::check_single_row_after_join,
        correlated_join::join_on_lifted_conditions,
        correlated_join::unnest_for_each_outer_row,
    ]],
);

/// ```text
/// CrossJoin               Project[c := 5]
///   a               =>      a
///   Values[c: 5]
/// ```
const DISSOLVE_SINGLE_ROWS: Pass = Pass::rules(
    "dissolve single rows",
    "FinalizeCorrelatedSubqueries",
    &[
        MERGE_PROJECTIONS,
        &[
            correlated_join::project_single_row_subquery,
            joins::remove_distinct_in_semi_join,
            projections::merge_into_values,
            joins::inline_constant_row,
        ],
    ],
);

/// ```text
/// CorrelatedJoin                          Join[b.k = a.k]
///   a                               =>      a
///   Window[rank] Filter[b.k = a.k] b        Window[rank by b.k] b
/// ```
const JOIN_REMAINING_SUBQUERIES: Pass = Pass::walk(
    "join remaining subqueries",
    "CheckSubqueryNodesAreRewritten",
    correlated_join::join_remaining_subqueries,
);

/// Changes nothing, or fails. Trino counts the stages only at the end.
///
/// ```text
/// Join of 151 tables    =>    QUERY_HAS_TOO_MANY_STAGES
/// ```
const CHECK_STAGES: Pass = Pass::walk("check stages", "PlanFragmenter", check_stages_early);

/// ```text
/// Filter[a.k = b.k AND a.k < 5]         InnerJoin[a.k = b.k]
///   LeftJoin                      =>      Filter[a.k < 5] a
///     a, b                                Filter[b.k < 5] b
/// ```
const PUSH_WRITTEN_PREDICATES: Pass =
    Pass::walk("push written predicates", "PredicatePushDown", push_down_written_predicates);

/// The same, with what a connector knows of a column's values.
///
/// ```text
/// Join[o.orderstatus = l.linestatus]    =>    Join[o.orderstatus = l.linestatus]
///   o, l                                        o, Filter[linestatus IN ('F', 'O', 'P')] l
/// ```
const PUSH_PREDICATES: Pass =
    Pass::walk("push predicates", "PredicatePushDown", push_down_predicates);

/// ```text
/// Filter[matched]                Join[a.k = b.k]
///   SemiJoin[a.k IN b.k]    =>     a
///     a, b                         Distinct b
/// ```
const SEMI_JOINS_TO_INNER: Pass = Pass::rules(
    "semi joins to inner",
    "PostSubqueryPredicateCleanup",
    &[&[
        set_operations::remove_empty_branches,
        filters::filter_values,
        joins::inline_constant_row,
        joins::semi_join_to_inner_join,
        aggregations::remove_redundant_distinct,
    ]],
);

/// ```text
/// Filter[found]                            Aggregate[by unique]
///   Aggregate[by unique: bool_or(m)]  =>     Filter[m]
///     LeftJoin                                 LeftJoin
/// ```
const KEEP_ONLY_MATCHES: Pass = Pass::rules(
    "keep only matches",
    "InlineFiltersAndPushFilterThroughAggregation",
    &[
        &[projections::inline_projection_into_filter, filters::unfold_case_in_filter],
        PRUNE_COLUMNS,
        &[projections::inline_projections, aggregations::keep_only_matched_rows],
    ],
);

/// ```text
/// Filter[orderstatus = 'F' AND custkey < 9]    =>    Filter[custkey < 9]
///   orders                                             orders, only those with 'F'
/// ```
const PUSH_INTO_SCANS: Pass = Pass::rules(
    "push into scans",
    "PushIntoTableScan",
    &[
        PRUNE_COLUMNS,
        PUSH_PROJECTIONS,
        &[projections::remove_identity_projection, scans::push_filter_into_scan],
    ],
);

/// See [`outer_join_aggregation`] and [`distinct`].
///
/// ```text
/// Aggregate[count(DISTINCT x), sum(y)]    =>    Aggregate
///   t                                             Aggregate[by x, group]
///                                                   GroupId[(y), (x)] t
/// ```
const PLAN_AGGREGATIONS: Pass = Pass::rules(
    "plan aggregations",
    "OptimizeDistinctAggregations",
    &[&[
        set_operations::remove_empty_branches,
        projections::remove_identity_projection,
        outer_join_aggregation::aggregate_below_outer_join,
        joins::remove_join_with_bare_row,
        distinct::single_distinct_to_group_by,
        distinct::plan_mixed_distinct,
    ]],
);

/// ```text
/// Project[y := x + 1]          Exchange
///   Exchange t           =>      Project[y := x + 1] t
/// ```
const PUSH_PROJECTIONS_DOWN: Pass =
    Pass::rules("push projections", "PushProjectionIntoTableScan", &[PUSH_PROJECTIONS]);

/// ```text
/// Filter[k < 5 AND k > 7] t    =>    Values[no rows]
/// ```
const SIMPLIFY_AT_SCANS: Pass = Pass::rules(
    "simplify at scans",
    "SimplifyAfterPredicatePushdown",
    &[SIMPLIFY, &[scans::push_filter_into_scan]],
);

/// ```text
/// Filter[n = 1]                             TopNRanking[1 by a, for each k]
///   Window[n := row_number() by k, a]  =>     t
///     t
/// ```
const LIMIT_RANKINGS: Pass = Pass::rules(
    "limit rankings",
    "PushDownWindowFilters",
    &[&[
        set_operations::remove_empty_branches,
        windows::push_limit_into_ranking,
        windows::push_filter_into_ranking,
        filters::filter_values,
        joins::inline_constant_row,
        windows::window_as_row_number,
    ]],
);

/// ```text
/// Window[by a]                Window[by a, b]
///   Window[by a, b]     =>      Window[by a]
/// ```
const GATHER_WINDOWS: Pass = Pass::rules(
    "gather windows",
    "MergeWindows",
    &[&[
        projections::remove_identity_projection,
        windows::gather_windows,
        windows::push_filter_through_projection_into_ranking,
    ]],
);

/// ```text
/// Join[a.k = c.k AND b.j = c.j]          Join[c.j = b.j]
///   CrossJoin a, b                 =>      Join[a.k = c.k] a, c
///   c                                      b
/// ```
const ELIMINATE_CROSS_JOINS: Pass = Pass::rules(
    "eliminate cross joins",
    "EliminateCrossJoins",
    &[&[eliminate_cross_joins, joins::remove_empty_join]],
);

/// ```text
/// Join                          Join[REPLICATED]
///   Join small, large     =>      large
///   tiny                          Join[REPLICATED] small, tiny
/// ```
const REORDER_JOINS: Pass = Pass::walk("reorder joins", "ReorderJoins", reorder_joins);

/// ```text
/// TopN[3]               TopN[3]
///   Union a, b    =>      Union TopNPartial[3] a, TopNPartial[3] b
/// ```
const PUSH_TOP_N: Pass = Pass::walk("push top n", "PushTopN", top_n::push_partial_top_n);

/// ```text
/// Project[x, y]
///   Join[a.k = b.k]       =>    Join[a.k = b.k]
///     b(k, y), a(k, x)            b(k, y), a(k, x)
/// ```
const TIDY_AFTER_REORDERING: Pass = Pass::rules(
    "tidy after reordering",
    "ExtractSpatialJoins",
    &[&[
        projections::remove_identity_projection,
        projections::inline_projections,
        filters::filter_values,
        joins::inline_constant_row,
    ]],
);

/// ```text
/// Distinct            Distinct
///   Join a, b    =>     Join[may skip duplicates] a, b
/// ```
const SKIP_DUPLICATES: Pass = Pass::rules(
    "skip duplicates",
    "OptimizeDuplicateInsensitiveJoins",
    &[&[joins::skip_duplicates_under_distinct]],
);

/// ```text
/// Filter[type LIKE '%TIN']    =>    Filter[type LIKE '%TIN']
///   part                              part, only the 30 types that end so
/// ```
const PRUNE_LISTED_VALUES: Pass = Pass::rules(
    "prune listed values",
    "PruneEmptyPlansAfterScanPushdown",
    &[&[
        scans::try_filter_on_listed_values,
        set_operations::remove_empty_branches,
        joins::semi_join_to_inner_join,
    ]],
);

/// ```text
/// LeftJoin small, large    =>    RightJoin[PARTITIONED] large, small
/// ```
const CHOOSE_DISTRIBUTIONS: Pass =
    Pass::rules("choose distributions", "DetermineJoinDistributionType", &[&[choose_distribution]]);

/// ```text
/// Join[PARTITIONED]          Join[PARTITIONED]
///   a                  =>      Exchange[by a.k] a
///   b                          Exchange[by b.k] b
/// ```
const ADD_EXCHANGES: Pass = Pass::walk("add exchanges", "AddExchanges", add_exchanges);

/// ```text
/// Filter[orderstatus <> 'O']       =>    orders, only those with 'F'
///   orders, only those with 'F'
/// ```
const SIMPLIFY_AFTER_EXCHANGES: Pass = Pass::rules(
    "simplify after exchanges",
    "SimplifyAfterLayoutPredicatePushdown",
    &[
        SIMPLIFY,
        &[filters::filter_values, joins::inline_constant_row, scans::remove_absorbed_conjuncts],
    ],
);

/// ```text
/// Join[a.x < b.y * 2]          Join[a.x < bound]
///   a, b                 =>      a, Project[bound := b.y * 2] b
/// ```
const COMPUTE_BOUNDS_ON_BUILD: Pass = Pass::rules(
    "compute bounds on build",
    "PushInequalityFilterExpressionBelowJoinRuleSet",
    &[&[joins::compute_bounds_on_build]],
);

/// ```text
/// Join[a.k = b.k]          Join[a.k = b.k, publishes b.k as #1]
///   a, b             =>      Filter[a.k in #1] a, b
/// ```
const PUSH_DYNAMIC_FILTERS: Pass =
    Pass::walk("push dynamic filters", "PredicatePushDown", push_down_dynamic_filters);

/// ```text
/// Join[publishes #1]                Join
///   Filter[sum in #1]         =>      Aggregate[sum] a
///     Aggregate[sum] a
/// ```
const SETTLE_DYNAMIC_FILTERS: Pass =
    Pass::walk("settle dynamic filters", "RemoveUnsupportedDynamicFilters", settle_dynamic_filters);

/// ```text
/// Exchange                  AssignUniqueId
///   AssignUniqueId t   =>     Exchange t
/// ```
const NUMBER_AFTER_EXCHANGES: Pass = Pass::rules(
    "number after exchanges",
    "PushRemoteExchangeThroughAssignUniqueId",
    &[&[
        projections::remove_identity_projection,
        number_rows_after_exchange,
        projections::inline_projections,
    ]],
);

/// ```text
/// Aggregate[by k]           Aggregate[by k]
///   Exchange[by k]    =>      LocalExchange[by k] Exchange[by k]
/// ```
const ADD_LOCAL_EXCHANGES: Pass =
    Pass::walk("add local exchanges", "AddLocalExchanges", add_local_exchanges);

/// ```text
/// Join                                 Join
///   a, LocalExchange[by k] small  =>     a, LocalExchange[SINGLE] small
/// ```
const GATHER_SMALL_WORK: Pass = Pass::rules(
    "gather small work",
    "OptimizeLocalExchangeConsumers",
    &[&[joins::build_small_table_on_one_thread, top_n::gather_partial_top_n]],
);

/// ```text
/// Aggregate[by k]           Aggregate[FINAL by k]
///   Exchange t        =>      Exchange Aggregate[PARTIAL by k] t
/// ```
const SPLIT_AGGREGATIONS: Pass = Pass::rules(
    "split aggregations",
    "PushPartialAggregations",
    &[&[partial_aggregation::split_aggregation, projections::remove_identity_projection]],
);

/// ```text
/// Aggregate[PARTIAL]                Aggregate[PARTIAL]
///   GroupId[(k, j), (k), ()] t  =>    GroupId[(k, j), (k), ()] Exchange[by k] t
/// ```
const SHUFFLE_BEFORE_GROUPING_SETS: Pass = Pass::rules(
    "shuffle before grouping sets",
    "AddExchangesBelowPartialAggregationOverGroupIdRuleSet",
    &[&[shuffle_before_grouping_sets]],
);
