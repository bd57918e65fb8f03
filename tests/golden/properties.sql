-- A property shows as it was written until it is reset, and a bad value leaves it as it was.
SET SESSION JOIN_MAX_BROADCAST_TABLE_SIZE = '1.5' || ' GB';
SET SESSION join_max_broadcast_table_size = '100mb';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:45: join_max_broadcast_table_size is invalid: Unknown unit: mb. Units: B, kB, MB, GB, TB, PB
SHOW SESSION LIKE 'join_max%';
-->              Name              | Value  | Default |  Type   |                        Description
--> -------------------------------+--------+---------+---------+-----------------------------------------------------------
-->  join_max_broadcast_table_size | 1.5 GB | 100MB   | varchar | Largest estimated build side that AUTOMATIC may broadcast
--> (1 row)
RESET SESSION join_max_broadcast_table_size;
SHOW SESSION LIKE 'join_max%';
-->              Name              | Value | Default |  Type   |                        Description
--> -------------------------------+-------+---------+---------+-----------------------------------------------------------
-->  join_max_broadcast_table_size | 100MB | 100MB   | varchar | Largest estimated build side that AUTOMATIC may broadcast
--> (1 row)

-- A bad value names its fault.
SET SESSION join_distribution_type = 'REPLICATED';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:38: join_distribution_type is invalid: Invalid value [REPLICATED]. Valid values: [BROADCAST, PARTITIONED, AUTOMATIC]
SET SESSION join_distribution_type = BROADCAST;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:38: Unable to set session property 'join_distribution_type': Constant expression cannot contain column references; text goes in single quotes
SET SESSION join_distribution_type = NULL;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:38: Unable to set session property 'join_distribution_type': Session property value must not be null. Write the value in single quotes, as in 'AUTOMATIC'
SET SESSION join_distribution = 'BROADCAST';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:13: Session property 'join_distribution' does not exist. Did you mean 'join_distribution_type'?
SET SESSION join_max_broadcast_table_size = 100;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:45: Unable to set session property 'join_max_broadcast_table_size': Cannot cast type integer to varchar. Write the value in single quotes, as in '100MB'
SET SESSION colocated_join = 'true';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:30: Unable to set session property 'colocated_join': Cannot cast type varchar(4) to boolean
SET SESSION task_concurrency = 6;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:32: task_concurrency is invalid: must be a power of 2: 6
SET SESSION spill_enabled = 'yes';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:29: Unable to set session property 'spill_enabled': Cannot cast type varchar(3) to boolean
SET SESSION spil_enabled = true;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:13: Session property 'spil_enabled' does not exist. Did you mean 'spill_enabled'?
SET SESSION query_max_run_time = '10 minutes';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:34: query_max_run_time is invalid: expected a time such as '30s', found '10 minutes'. Units: ns, us, ms, s, m, h, d
SET SESSION query_max_run_time = 10;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:34: Unable to set session property 'query_max_run_time': Cannot cast type integer to varchar. Write the value in single quotes, as in '100.00d'
SET SESSION query_max_total_memory = '1gb';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:38: query_max_total_memory is invalid: Unknown unit: gb. Units: B, kB, MB, GB, TB, PB
SET SESSION retry_policy = 'ALWAYS';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:28: retry_policy is invalid: Invalid value [ALWAYS]. Valid values: [TASK, QUERY, NONE]
SET SESSION enable_large_dynamic_filters = true;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:13: Session property 'enable_large_dynamic_filters' does not exist: Trino 434 had it, but Trino 481 has removed it
SET SESSION worker_count = 1001;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:28: worker_count is invalid: expected a number from 1 to 1000, found '1001'
SET SESSION worker_count = -1;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:28: worker_count is invalid: expected a number from 1 to 1000, found '-1'
SET SESSION max_reordered_joins = 1;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:35: max_reordered_joins is invalid: expected a number from 2 to 2147483647, found '1'
SET SESSION filter_conjunction_independence_factor = nan();
--> Query failed (INVALID_SESSION_PROPERTY): line 1:54: filter_conjunction_independence_factor is invalid: expected a number from 0 to 1, found 'NaN'

-- The properties of Trino's usual catalogs are known, though there is no such catalog here.
SET SESSION hive.bucket_execution_enabled = false;
--> Trino's session property 'hive.bucket_execution_enabled' has no effect in joinlab.
SET SESSION iceberg.query_partition_filter_required_schemas = ARRAY['sales'];
--> Trino's session property 'iceberg.query_partition_filter_required_schemas' has no effect in joinlab.
SET SESSION tpcds.splits_per_node = 4;
--> Trino's session property 'tpcds.splits_per_node' has no effect in joinlab.
RESET SESSION tpcds.splits_per_node;
SHOW SESSION LIKE '%.%';
-->                       Name                       |  Value  | Default |      Type      |     Description
--> -------------------------------------------------+---------+---------+----------------+----------------------
-->  hive.bucket_execution_enabled                   | false   | true    | boolean        | No effect in joinlab
-->  iceberg.query_partition_filter_required_schemas | [sales] |         | array(varchar) | No effect in joinlab
--> (2 rows)
SET SESSION hive.statistics_enabled = 'no';
--> Query failed (INVALID_SESSION_PROPERTY): line 1:39: Unable to set session property 'hive.statistics_enabled': Cannot cast type varchar(2) to boolean
SET SESSION hive.statistic_enabled = false;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:13: Session property 'hive.statistic_enabled' does not exist. Did you mean 'hive.statistics_enabled'?
SET SESSION tpch.statistics_enabled = false;
--> Query failed (INVALID_SESSION_PROPERTY): line 1:13: Session property 'tpch.statistics_enabled' does not exist. Did you mean 'hive.statistics_enabled'?
SET SESSION lake.statistics_enabled = false;
--> Query failed (CATALOG_NOT_FOUND): line 1:13: Catalog 'lake' does not exist
