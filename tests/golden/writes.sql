-- EXPLAIN takes a write, plans its rows, and changes nothing.
EXPLAIN INSERT INTO region (regionkey) SELECT nationkey FROM tpch.tiny.nation;
--> Trino version: 481
--> Fragment 0 [SOURCE]
-->     Output layout: [nationkey, name_1, comment_2]
-->     Output partitioning: SINGLE []
-->     Output[columnNames = [regionkey, name, comment]]
-->     │   Layout: [nationkey:bigint, name_1:varchar(25), comment_2:varchar(152)]
-->     │   Estimates: {rows: 25 (475B), cpu: 0, memory: 0B, network: 0B}
-->     │   regionkey := nationkey
-->     │   name := name_1
-->     │   comment := comment_2
-->     └─ ScanProject[table = tpch:tiny:nation]
-->            Layout: [nationkey:bigint, name_1:varchar(25), comment_2:varchar(152)]
-->            Estimates: {rows: 25 (2.91kB), cpu: 225, memory: 0B, network: 0B}/{rows: 25 (475B), cpu: 475, memory: 0B, network: 0B}
-->            name_1 := null::varchar(25)
-->            comment_2 := null::varchar(152)
-->            nationkey := tpch:nationkey
--> This is the plan of the rows to be written. Above it Trino has a writer, to which one more exchange brings them.
EXPLAIN (TYPE VALIDATE) CREATE TABLE t AS SELECT 1 AS x;
-->  Valid
--> -------
-->  true
--> (1 row)
--> This is the plan of the rows to be written. Above it Trino has a writer, to which one more exchange brings them.
EXPLAIN (TYPE VALIDATE) DELETE FROM region;
-->  Valid
--> -------
-->  true
--> (1 row)
--> This is the plan of the rows to be written. Above it Trino has a writer, to which one more exchange brings them.
EXPLAIN (TYPE VALIDATE) UPDATE region SET name = lower(name) WHERE regionkey = 1;
-->  Valid
--> -------
-->  true
--> (1 row)
--> This is the plan of the rows to be written. Above it Trino has a writer, to which one more exchange brings them.
SELECT count(*), min(name) FROM region;
-->  _col0 | _col1
--> -------+--------
-->      5 | AFRICA
--> (1 row)
TABLE t;
--> Query failed (TABLE_NOT_FOUND): line 1:7: Table 'memory.default.t' does not exist

-- MERGE is a right join, so that a row of the source without a match can be inserted.
CREATE SCHEMA iceberg.s;
CREATE TABLE iceberg.s.prices AS SELECT partkey AS sku, retailprice AS price FROM part;
--> CREATE TABLE: 2000 rows
EXPLAIN MERGE INTO iceberg.s.prices p USING (SELECT nationkey AS sku FROM tpch.tiny.nation) c ON p.sku = c.sku
WHEN NOT MATCHED THEN INSERT VALUES (c.sku, CASE WHEN c.sku > 1 THEN 1 END) WHEN MATCHED THEN UPDATE SET price = 0;
--> Trino version: 481
--> Fragment 0 [HASH]
-->     Output layout: [merge_row_id, merge_row]
-->     Output partitioning: SINGLE []
-->     Output[columnNames = [row_id, merge_row]]
-->     │   Layout: [merge_row_id:row("_file" varchar, "_pos" bigint), merge_row:row(bigint, double)]
-->     │   Estimates: {rows: ? (?), cpu: 0, memory: 0B, network: 0B}
-->     │   row_id := merge_row_id
-->     └─ FilterProject[filterPredicate = (CASE WHEN $not(is_distinct) THEN CAST(fail(integer '13', varchar 'One MERGE target table row matched more than one source row') AS boolean) ELSE boolean 'true' END)]
-->        │   Layout: [merge_row_id:row("_file" varchar, "_pos" bigint), merge_row:row(bigint, double)]
-->        │   Estimates: {rows: ? (?), cpu: ?, memory: 0B, network: 0B}/{rows: ? (?), cpu: ?, memory: 0B, network: 0B}
-->        └─ Project[]
-->           │   Layout: [merge_row_id:row("_file" varchar, "_pos" bigint), merge_row:row(bigint, double), is_distinct:boolean]
-->           │   Estimates: {rows: ? (?), cpu: ?, memory: 0B, network: 0B}
-->           └─ MarkDistinct[distinct = [unique_id:bigint], marker = is_distinct]
-->              │   Layout: [merge_row_id:row("_file" varchar, "_pos" bigint), merge_row:row(bigint, double), unique_id:bigint, is_distinct:boolean]
-->              └─ LocalExchange[partitioning = HASH, arguments = [unique_id::bigint]]
-->                 │   Layout: [merge_row_id:row("_file" varchar, "_pos" bigint), merge_row:row(bigint, double), unique_id:bigint]
-->                 │   Estimates: {rows: 25 (2.91kB), cpu: 2.91k, memory: 0B, network: 0B}
-->                 └─ RemoteSource[sourceFragmentIds = [1]]
-->                        Layout: [merge_row_id:row("_file" varchar, "_pos" bigint), merge_row:row(bigint, double), unique_id:bigint]
-->
--> Fragment 1 [HASH]
-->     Output layout: [merge_row_id, merge_row, unique_id]
-->     Output partitioning: HASH [unique_id]
-->     Project[]
-->     │   Layout: [merge_row_id:row("_file" varchar, "_pos" bigint), merge_row:row(bigint, double), unique_id:bigint]
-->     │   Estimates: {rows: 25 (2.91kB), cpu: 2.91k, memory: 0B, network: 0B}
-->     │   merge_row := (CASE WHEN (present IS NULL) THEN ROW (nationkey, CAST((CASE WHEN (nationkey > bigint '1') THEN integer '1' ELSE null::integer END) AS double)) WHEN present THEN ROW (sku, double '0.0') ELSE null::row(bigint, double) END)
-->     │   unique_id := COALESCE(target_unique_id, source_unique_id)
-->     └─ RightJoin[criteria = (sku = nationkey), distribution = PARTITIONED]
-->        │   Layout: [sku:bigint, merge_row_id:row("_file" varchar, "_pos" bigint), target_unique_id:bigint, present:boolean, nationkey:bigint, source_unique_id:bigint]
-->        │   Estimates: {rows: 25 (2.27kB), cpu: 149.19k, memory: 450B, network: 0B}
-->        │   Distribution: PARTITIONED
-->        │   dynamicFilterAssignments = {nationkey -> #df_1}
-->        ├─ RemoteSource[sourceFragmentIds = [2]]
-->        │      Layout: [sku:bigint, merge_row_id:row("_file" varchar, "_pos" bigint), target_unique_id:bigint, present:boolean]
-->        └─ LocalExchange[partitioning = SINGLE]
-->           │   Layout: [nationkey:bigint, source_unique_id:bigint]
-->           │   Estimates: {rows: 25 (450B), cpu: 0, memory: 0B, network: 0B}
-->           └─ AssignUniqueId[]
-->              │   Layout: [nationkey:bigint, source_unique_id:bigint]
-->              │   Estimates: {rows: 25 (450B), cpu: 225, memory: 0B, network: 0B}
-->              └─ RemoteSource[sourceFragmentIds = [3]]
-->                     Layout: [nationkey:bigint]
-->
--> Fragment 2 [SOURCE]
-->     Output layout: [sku, merge_row_id, target_unique_id, present]
-->     Output partitioning: HASH [sku]
-->     Project[]
-->     │   Layout: [sku:bigint, merge_row_id:row("_file" varchar, "_pos" bigint), target_unique_id:bigint, present:boolean]
-->     │   Estimates: {rows: 2000 (146.48kB), cpu: 146.48k, memory: 0B, network: 0B}
-->     │   present := boolean 'true'
-->     └─ AssignUniqueId[]
-->        │   Layout: [sku:bigint, merge_row_id:row("_file" varchar, "_pos" bigint), target_unique_id:bigint]
-->        │   Estimates: {rows: 2000 (142.58kB), cpu: 17.58k, memory: 0B, network: 0B}
-->        └─ ScanFilter[table = iceberg:s.prices$data, dynamicFilters = {sku = #df_1}]
-->               Layout: [sku:bigint, merge_row_id:row("_file" varchar, "_pos" bigint)]
-->               Estimates: {rows: 2000 (125kB), cpu: 125k, memory: 0B, network: 0B}/{rows: 2000 (125kB), cpu: 125k, memory: 0B, network: 0B}
-->               sku := 1:sku:bigint
-->               merge_row_id := 1:$merge_row_id:row("_file" varchar, "_pos" bigint)
-->
--> Fragment 3 [SOURCE]
-->     Output layout: [nationkey]
-->     Output partitioning: HASH [nationkey]
-->     TableScan[table = tpch:tiny:nation]
-->         Layout: [nationkey:bigint]
-->         Estimates: {rows: 25 (225B), cpu: 225, memory: 0B, network: 0B}
-->         nationkey := tpch:nationkey
--> This is the plan of the rows to be written. Above it Trino has a writer, to which one more exchange brings them.

-- A write that could not run is not planned.
EXPLAIN UPDATE region SET nmae = 'x';
--> Query failed (COLUMN_NOT_FOUND): line 1:27: Column 'nmae' does not exist in table 'memory.default.region'. Did you mean 'name'?
EXPLAIN UPDATE region SET regionkey = 'x';
--> Query failed (TYPE_MISMATCH): line 1:39: Column 'regionkey' is a bigint, and cannot take a varchar(1)
EXPLAIN UPDATE region SET name = 'x', name = 'y';
--> Query failed (DUPLICATE_COLUMN_NAME): Column 'name' is given more than one value
EXPLAIN MERGE INTO region r USING nation n ON true WHEN NOT MATCHED THEN INSERT VALUES (1);
--> Query failed (TYPE_MISMATCH): INSERT has 3 columns and 1 values
EXPLAIN DELETE FROM tpch.tiny.region;
--> Query failed (NOT_SUPPORTED): line 1:21: This connector does not support changes: tpch.tiny is read-only, unlike memory.default
EXPLAIN CREATE TABLE region AS SELECT 1 AS x;
--> Query failed (TABLE_ALREADY_EXISTS): line 1:22: Table 'memory.default.region' already exists
EXPLAIN CREATE VIEW v AS SELECT 1 AS x;
--> Query failed (NOT_SUPPORTED): line 1:9: EXPLAIN takes no CREATE but CREATE TABLE AS

-- TYPE IO names the tables, and the values that are wanted of them.
EXPLAIN (TYPE IO) INSERT INTO region (regionkey) SELECT orderkey FROM tpch.tiny.orders WHERE orderstatus = 'F' AND custkey < 5;
--> {
-->   "inputTableColumnInfos": [
-->     {
-->       "table": {
-->         "catalog": "tpch",
-->         "schemaTable": {
-->           "schema": "tiny",
-->           "table": "orders"
-->         }
-->       },
-->       "constraint": {
-->         "none": false,
-->         "columnConstraints": [
-->           {
-->             "columnName": "orderstatus",
-->             "type": "varchar(1)",
-->             "domain": {
-->               "nullsAllowed": false,
-->               "ranges": [
-->                 {
-->                   "low": {
-->                     "value": "F",
-->                     "bound": "EXACTLY"
-->                   },
-->                   "high": {
-->                     "value": "F",
-->                     "bound": "EXACTLY"
-->                   }
-->                 }
-->               ]
-->             }
-->           },
-->           {
-->             "columnName": "custkey",
-->             "type": "bigint",
-->             "domain": {
-->               "nullsAllowed": false,
-->               "ranges": [
-->                 {
-->                   "low": {
-->                     "bound": "ABOVE"
-->                   },
-->                   "high": {
-->                     "value": "5",
-->                     "bound": "BELOW"
-->                   }
-->                 }
-->               ]
-->             }
-->           }
-->         ]
-->       },
-->       "estimate": {
-->         "outputRowCount": 7304.0,
-->         "outputSizeInBytes": 131472.0,
-->         "cpuCost": 131472.0,
-->         "maxMemory": 0.0,
-->         "networkCost": 0.0
-->       }
-->     }
-->   ],
-->   "outputTable": {
-->     "catalog": "memory",
-->     "schemaTable": {
-->       "schema": "default",
-->       "table": "region"
-->     }
-->   },
-->   "estimate": {
-->     "outputRowCount": 19.503337783711615,
-->     "outputSizeInBytes": 370.5634178905207,
-->     "cpuCost": 263490.09345794393,
-->     "maxMemory": 0.0,
-->     "networkCost": 0.0
-->   }
--> }
--> This is the plan of the rows to be written. Above it Trino has a writer, to which one more exchange brings them.

-- WITH SESSION lasts for one statement, even one that fails.
WITH SESSION worker_count = 3 SELECT nothing;
--> Query failed (COLUMN_NOT_FOUND): line 1:38: Column 'nothing' cannot be resolved
WITH SESSION worker_count = 2 SELECT count(*) FROM region;
-->  _col0
--> -------
-->      5
--> (1 row)
SHOW SESSION LIKE 'worker_count';
-->      Name     | Value | Default |  Type   |                   Description
--> --------------+-------+---------+---------+--------------------------------------------------
-->  worker_count | 4     | 4       | integer | Workers in the simulated cluster, from 1 to 1000
--> (1 row)
