-- DDL works as SHOW CREATE TABLE prints it, and is printed back the same.
CREATE SCHEMA hive.depot WITH (location = 's3://depot/');
CREATE TABLE hive.depot.parcels (
   parcel_no varchar COMMENT 'The sender''s',
   "order" bigint,
   load_day varchar
)
COMMENT 'One row a parcel'
WITH (
   bucket_count = 8,
   bucketed_by = ARRAY['order'],
   bucketing_version = 2,
   external_location = 's3://depot/parcels',
   format = 'PARQUET',
   partitioned_by = ARRAY['load_day'],
   sorted_by = ARRAY[]
);
SHOW CREATE TABLE hive.depot.parcels;
-->                  Create Table
--> -----------------------------------------------
-->  CREATE TABLE hive.depot.parcels (
-->     parcel_no varchar COMMENT 'The sender''s',
-->     "order" bigint,
-->     load_day varchar
-->  )
-->  COMMENT 'One row a parcel'
-->  WITH (
-->     bucket_count = 8,
-->     bucketed_by = ARRAY['order'],
-->     bucketing_version = 2,
-->     external_location = 's3://depot/parcels',
-->     format = 'PARQUET',
-->     partitioned_by = ARRAY['load_day'],
-->     sorted_by = ARRAY[]
-->  )
--> (1 row)
DESCRIBE hive.depot.parcels;
-->   Column   |  Type   |     Extra     |   Comment
--> -----------+---------+---------------+--------------
-->  parcel_no | varchar |               | The sender's
-->  order     | bigint  |               |
-->  load_day  | varchar | partition key |
--> (3 rows)
INSERT INTO hive.depot.parcels VALUES ('P1', 1, '2024-05-01'), ('P2', 2, '2024-05-02'), ('P3', 3, NULL);
--> INSERT: 3 rows
SELECT * FROM hive.depot."parcels$partitions";
-->   load_day
--> ------------
-->  NULL
-->  2024-05-01
-->  2024-05-02
--> (3 rows)
SELECT parcel_no FROM hive.depot.parcels WHERE load_day > '2024-05-01' OR load_day IS NULL ORDER BY 1;
-->  parcel_no
--> -----------
-->  P2
-->  P3
--> (2 rows)

-- Iceberg takes the nearest type that it has, and holds NOT NULL. A write that fails leaves nothing.
CREATE CATALOG lake USING iceberg WITH ("iceberg.catalog.type" = 'rest');
--> The catalog is in memory and has its connector's defaults, so these have no effect: iceberg.catalog.type
CREATE SCHEMA lake.web;
CREATE TABLE lake.web.visits (id smallint NOT NULL, page varchar(20), seen timestamp) WITH (partitioning = ARRAY['day(seen)', 'bucket(id, 4)']);
SHOW CREATE TABLE lake.web.visits;
-->                      Create Table
--> ------------------------------------------------------
-->  CREATE TABLE lake.web.visits (
-->     id integer NOT NULL,
-->     page varchar,
-->     seen timestamp(6)
-->  )
-->  WITH (
-->     format = 'PARQUET',
-->     format_version = 2,
-->     partitioning = ARRAY['day(seen)','bucket(id, 4)']
-->  )
--> (1 row)
INSERT INTO lake.web.visits VALUES (1, 'a', TIMESTAMP '2024-03-01 10:00:00'), (NULL, 'b', NULL);
--> Query failed (CONSTRAINT_VIOLATION): NULL value not allowed for NOT NULL column: id
INSERT INTO lake.web.visits VALUES (1, 'a', TIMESTAMP '2024-03-01 10:00:00'), (34, 'b', TIMESTAMP '2024-03-02 23:59:59');
--> INSERT: 2 rows
SELECT partition, record_count, file_count FROM lake.web."visits$partitions";
-->              partition              | record_count | file_count
--> ------------------------------------+--------------+------------
-->  {seen_day=2024-03-01, id_bucket=0} |            1 |          1
-->  {seen_day=2024-03-02, id_bucket=3} |            1 |          1
--> (2 rows)
INSERT INTO lake.web."visits$partitions" SELECT * FROM lake.web."visits$partitions";
--> Query failed (NOT_SUPPORTED): line 1:13: 'lake.web.visits$partitions' only describes another table, and cannot be changed
SET SESSION lake.statistics_enabled = true;
--> Trino's session property 'iceberg.statistics_enabled' has no effect in joinlab.
DROP CATALOG lake;
SHOW CATALOGS;
-->  Catalog
--> ---------
-->  hive
-->  iceberg
-->  memory
-->  system
-->  tpch
--> (5 rows)

-- Hive keeps statistics up on write, but only the greatest distinct count until ANALYZE.
CREATE SCHEMA hive.s;
CREATE TABLE hive.s.t AS SELECT nationkey FROM nation WHERE nationkey < 15;
--> CREATE TABLE: 15 rows
INSERT INTO hive.s.t SELECT nationkey FROM nation WHERE nationkey >= 15;
--> INSERT: 10 rows
SHOW STATS FOR hive.s.t;
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  nationkey   |      NULL |                  15.0 |            0.0 |      NULL | 0         | 24
-->  NULL        |      NULL |                  NULL |           NULL |      25.0 | NULL      | NULL
--> (2 rows)
ANALYZE hive.s.t;
--> ANALYZE: 25 rows
SHOW STATS FOR hive.s.t;
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  nationkey   |      NULL |                  25.0 |            0.0 |      NULL | 0         | 24
-->  NULL        |      NULL |                  NULL |           NULL |      25.0 | NULL      | NULL
--> (2 rows)

-- Iceberg's distinct counts are Trino's: a server gives 14836 and 1000 for these columns.
CREATE SCHEMA iceberg.s;
CREATE TABLE iceberg.s.t AS SELECT orderkey, custkey FROM orders;
--> CREATE TABLE: 15000 rows
SHOW STATS FOR iceberg.s.t;
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  orderkey    |      NULL |               14836.0 |            0.0 |      NULL | 1         | 60000
-->  custkey     |      NULL |                1000.0 |            0.0 |      NULL | 1         | 1499
-->  NULL        |      NULL |                  NULL |           NULL |   15000.0 | NULL      | NULL
--> (3 rows)

-- A filter on a partition key leaves the plan, and prunes both rows and statistics.
CREATE SCHEMA hive.s;
CREATE TABLE hive.s.o WITH (partitioned_by = ARRAY['yr']) AS SELECT custkey, year(orderdate) AS yr FROM orders;
--> CREATE TABLE: 15000 rows
EXPLAIN SELECT custkey FROM hive.s.o WHERE yr > 1996;
--> Trino version: 481
--> Fragment 0 [SOURCE]
-->     Output layout: [custkey]
-->     Output partitioning: SINGLE []
-->     Output[columnNames = [custkey]]
-->     │   Layout: [custkey:bigint]
-->     │   Estimates: {rows: 3633 (31.93kB), cpu: 0, memory: 0B, network: 0B}
-->     └─ TableScan[table = hive:s:o]
-->            Layout: [custkey:bigint]
-->            Estimates: {rows: 3633 (31.93kB), cpu: 31.93k, memory: 0B, network: 0B}
-->            custkey := custkey:bigint:REGULAR
-->            yr:bigint:PARTITION_KEY
-->                :: [[1997], [1998]]
SHOW STATS FOR (SELECT * FROM hive.s.o WHERE yr > 1996);
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  custkey     |      NULL |                 873.0 |            0.0 |      NULL | 1         | 1499
-->  yr          |      NULL |                   2.0 |            0.0 |      NULL | 1997      | 1998
-->  NULL        |      NULL |                  NULL |           NULL |    3633.0 | NULL      | NULL
--> (3 rows)
EXPLAIN WHY SELECT count(*) FROM hive.s.o JOIN tpch.tiny.customer USING (custkey) WHERE yr = 1998;
--> Verdict, from statistics alone
-->   Fits        Yes: the fullest worker holds 18.21kB (limit 1GB), and all together 70.27kB (limit
-->               20GB).
-->   Time        About 1ms by a model, on 4 workers with 4 cores and 1GB/s. The largest part, 75%,
-->               is CPU for reading customer.
-->   Costliest   Join 1, customer x o: PARTITIONED. It streams 1,500 rows past a build of 1,346
-->               rows, and gives 1,346 rows.
-->   Change      Nothing: no other distribution that fits is clearly faster.
-->
--> Join 1 of 1: InnerJoin, PARTITIONED
-->   On          customer.custkey = o.custkey
-->   Probe       customer    1,500 rows  13.18kB  is split by key
-->   Build       o (pruned)  1,346 rows  11.83kB  is split by key
-->   Output      1,346 rows
-->   Network     13.18kB of customer + 11.83kB of o = 25.01kB
-->   Filter      A dynamic filter on customer.custkey may come too late for the scan, so no figure
-->               counts on it.
-->   Statistics  tpch.tiny.customer  known, 1,500 rows
-->               hive.s.o            known, 1,346 rows after pruning
-->   Partitions  The filter on the partition key yr of o leaves 1 of 7 partitions.
-->   Rule        The allowed candidate with the lowest cost wins.
-->               On 4 workers a broadcast is cheaper once the probe is over 5× the build. Here it
-->               is 1.1×.
-->   Order       The sides were swapped: the query has o first.
-->   Candidates  distribution  build         cpu   memory  network    cost
-->               PARTITIONED   o          86.87k  11.83kB  25.01kB   6.84M  chosen
-->               PARTITIONED   customer   88.22k  13.18kB  25.01kB   6.96M  +1.6%
-->               REPLICATED    o         132.84k  47.32kB  47.32kB  10.88M  +59.0%
-->               REPLICATED    customer  142.31k  52.73kB  52.73kB  11.71M  +71.1%
-->   Flips       At worker_count = 2 it becomes REPLICATED.
-->
--> Rows and sizes are estimates. Cost = 75 × cpu + 10 × memory + 15 × network, all in bytes.

-- Tables that are bucketed alike are joined where they lie, in memory too.
CREATE TABLE loans WITH (bucket_count = 8, bucketed_by = ARRAY['id']) AS SELECT orderkey AS id, comment AS purpose FROM orders;
--> CREATE TABLE: 15000 rows
CREATE TABLE ratings WITH (bucket_count = 4, bucketed_by = ARRAY['id']) AS SELECT orderkey AS id, comment AS remark FROM orders;
--> CREATE TABLE: 15000 rows
EXPLAIN SELECT purpose, remark FROM loans JOIN ratings USING (id);
--> Trino version: 481
--> Fragment 0 [memory:HivePartitioningHandle{buckets=4, hiveTypes=[bigint], version=1}]
-->     Output layout: [purpose, remark]
-->     Output partitioning: SINGLE []
-->     Output[columnNames = [purpose, remark]]
-->     │   Layout: [purpose:varchar(79), remark:varchar(79)]
-->     │   Estimates: {rows: ? (?), cpu: 0, memory: 0B, network: 0B}
-->     └─ InnerJoin[criteria = (id = id_1), distribution = PARTITIONED]
-->        │   Layout: [purpose:varchar(79), remark:varchar(79)]
-->        │   Estimates: {rows: ? (?), cpu: ?, memory: ?, network: 0B}
-->        │   Distribution: PARTITIONED
-->        │   dynamicFilterAssignments = {id_1 -> #df_1}
-->        ├─ ScanFilter[table = memory:default:loans buckets=4, dynamicFilters = {id = #df_1}]
-->        │      Layout: [id:bigint, purpose:varchar(79)]
-->        │      Estimates: {rows: ? (?), cpu: ?, memory: 0B, network: 0B}/{rows: ? (?), cpu: ?, memory: 0B, network: 0B}
-->        │      id := id:bigint:REGULAR
-->        │      purpose := purpose:varchar(79):REGULAR
-->        └─ LocalExchange[partitioning = HASH, arguments = [id_1::bigint]]
-->           │   Layout: [id_1:bigint, remark:varchar(79)]
-->           │   Estimates: {rows: ? (?), cpu: ?, memory: 0B, network: 0B}
-->           └─ TableScan[table = memory:default:ratings buckets=4]
-->                  Layout: [id_1:bigint, remark:varchar(79)]
-->                  Estimates: {rows: ? (?), cpu: ?, memory: 0B, network: 0B}
-->                  id_1 := id:bigint:REGULAR
-->                  remark := remark:varchar(79):REGULAR
SHOW STATS FOR loans;
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  id          |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  purpose     |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  NULL        |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
--> (3 rows)

-- Statistics given to an empty partitioned table are used, and its filters rule nothing out.
CREATE SCHEMA hive.s;
CREATE TABLE hive.s.t (id bigint, day date) WITH (partitioned_by = ARRAY['day']);
CALL hive.system.set_stats(schema_name => 's', table_name => 't', row_count => 1e6, column_name => 'day', distinct_values_count => 100, nulls_fraction => 0, low_value => '2024-01-01', high_value => '2024-04-09');
SHOW STATS FOR (SELECT day FROM hive.s.t WHERE day >= DATE '2024-03-31');
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value  | high_value
--> -------------+-----------+-----------------------+----------------+-----------+------------+------------
-->  day         |      NULL |                  10.0 |            0.0 |      NULL | 2024-03-31 | 2024-04-09
-->  NULL        |      NULL |                  NULL |           NULL |  100000.0 | NULL       | NULL
--> (2 rows)

-- A layout that the connector would refuse is refused with the cause.
CREATE SCHEMA hive.s;
CREATE SCHEMA iceberg.s;
CREATE TABLE hive.s.t (day date, id bigint) WITH (partitioned_by = ARRAY['day']);
--> Query failed (HIVE_COLUMN_ORDER_MISMATCH): line 1:14: Partition keys must be the last columns in the table and in the same order as the table properties: [day]
CREATE TABLE hive.s.t (id bigint, day date) WITH (partitioned_by = ARRAY['dya']);
--> Query failed (INVALID_TABLE_PROPERTY): line 1:14: Partition columns [dya] not present in schema
CREATE TABLE hive.s.t (id bigint) WITH (bucketed_by = ARRAY['id']);
--> Query failed (INVALID_TABLE_PROPERTY): line 1:14: bucketed_by and bucket_count must be specified together
CREATE TABLE hive.s.t (id bigint) WITH (bucketed_by = ARRAY['id'], bucket_count = -1);
--> Query failed (INVALID_TABLE_PROPERTY): line 1:14: bucket_count must be between 1 and 1000000
CREATE TABLE hive.s.t (id bigint) WITH (partitioning = ARRAY['id']);
--> Query failed (INVALID_TABLE_PROPERTY): line 1:41: Catalog 'hive' table property 'partitioning' does not exist
CREATE TABLE hive.s.t (id bigint) WITH (format = 'XML');
--> Query failed (INVALID_TABLE_PROPERTY): line 1:14: Unable to set table property 'format' to 'XML'. Valid values: ORC, PARQUET, AVRO, RCBINARY, RCTEXT, SEQUENCEFILE, JSON, OPENX_JSON, TEXTFILE, CSV, REGEX, ESRI
CREATE TABLE hive.s.t (id bigint) WITH (format = 7);
--> Query failed (INVALID_TABLE_PROPERTY): line 1:41: Invalid value for catalog 'hive' table property 'format': Cannot cast type integer to varchar
CREATE TABLE hive.s.t (id bigint NOT NULL);
--> Query failed (NOT_SUPPORTED): line 1:14: Catalog 'hive' does not support non-null column for column name 'id'
CREATE TABLE iceberg.s.t (id bigint) WITH (partitioning = ARRAY['day(id)']);
--> Query failed (INVALID_TABLE_PROPERTY): line 1:14: Cannot partition by day of 'id', a bigint
CREATE TABLE iceberg.s.t (id bigint) WITH (partitioning = ARRAY['bucket(id, 0)']);
--> Query failed (INVALID_TABLE_PROPERTY): line 1:14: Invalid partition field declaration: bucket(id, 0)
CREATE CATALOG hive USING hive;
--> Query failed (ALREADY_EXISTS): line 1:16: Catalog 'hive' already exists
CREATE CATALOG pg USING postgresql;
--> Query failed (NOT_SUPPORTED): line 1:16: joinlab has no connector 'postgresql'. It has: hive, iceberg, memory, tpch

-- A view keeps what SHOW CREATE VIEW prints of it.
CREATE VIEW v COMMENT 'Keys' SECURITY INVOKER AS SELECT regionkey FROM region;
SHOW CREATE VIEW v;
-->                            Create View
--> -----------------------------------------------------------------
-->  CREATE VIEW memory.default.v COMMENT 'Keys' SECURITY INVOKER AS
-->  SELECT regionkey FROM region
--> (1 row)
SHOW CREATE TABLE v;
--> Query failed (NOT_SUPPORTED): line 1:19: Relation 'memory.default.v' is a view, not a table
SHOW CREATE TABLE tpch.tiny.region;
-->            Create Table
--> ----------------------------------
-->  CREATE TABLE tpch.tiny.region (
-->     regionkey bigint NOT NULL,
-->     name varchar(25) NOT NULL,
-->     comment varchar(152) NOT NULL
-->  )
--> (1 row)

-- The system catalog has the cluster's nodes, the session's statements and the catalogs.
SET SESSION worker_count = 2;
SELECT * FROM system.runtime.nodes;
-->    node_id   | http_uri | node_version | coordinator | state
--> -------------+----------+--------------+-------------+--------
-->  coordinator | NULL     | 481          | true        | active
-->  worker-0    | NULL     | 481          | false       | active
-->  worker-1    | NULL     | 481          | false       | active
--> (3 rows)
SELECT nothing;
--> Query failed (COLUMN_NOT_FOUND): line 1:8: Column 'nothing' cannot be resolved
SELECT state, query, error_code FROM system.runtime.queries;
-->   state   |                            query                            |    error_code
--> ----------+-------------------------------------------------------------+------------------
-->  FINISHED | SET SESSION worker_count = 2                                | NULL
-->  FINISHED | SELECT * FROM system.runtime.nodes                          | NULL
-->  FAILED   | SELECT nothing                                              | COLUMN_NOT_FOUND
-->  RUNNING  | SELECT state, query, error_code FROM system.runtime.queries | NULL
--> (4 rows)
SELECT catalog_name, connector_name FROM system.metadata.catalogs;
-->  catalog_name | connector_name
--> --------------+----------------
-->  hive         | hive
-->  iceberg      | iceberg
-->  memory       | memory
-->  system       | system
-->  tpch         | tpch
--> (5 rows)
SHOW TABLES FROM system.runtime;
-->   Table
--> ---------
-->  nodes
-->  queries
--> (2 rows)
