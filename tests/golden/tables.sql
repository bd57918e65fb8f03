-- A write that fails on its last rows leaves the table as it was.
CREATE TABLE t AS SELECT 1 AS x;
--> CREATE TABLE: 1 row
INSERT INTO t SELECT CAST(1 / (60000 - orderkey) AS integer) AS x FROM orders;
--> Query failed (DIVISION_BY_ZERO): Division by zero
CREATE OR REPLACE TABLE t AS SELECT CAST(1 / (60000 - orderkey) AS integer) AS x FROM orders;
--> Query failed (DIVISION_BY_ZERO): Division by zero
CREATE TABLE u AS SELECT CAST(1 / (60000 - orderkey) AS integer) AS x FROM orders;
--> Query failed (DIVISION_BY_ZERO): Division by zero
TABLE t;
-->  x
--> ---
-->  1
--> (1 row)
TABLE u;
--> Query failed (TABLE_NOT_FOUND): line 1:7: Table 'memory.default.u' does not exist

-- INSERT fills the named columns and leaves the rest NULL.
CREATE TABLE t (a bigint, b varchar, c double);
INSERT INTO t (c, a) VALUES (1, 2);
--> INSERT: 1 row
INSERT INTO t (SELECT 3, 'x', 4);
--> INSERT: 1 row
CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS z;
--> CREATE TABLE: 0 rows
TABLE t ORDER BY a;
-->  a |  b   |  c
--> ---+------+-----
-->  2 | NULL | 1.0
-->  3 | x    | 4.0
--> (2 rows)

-- A renamed table stays in its schema.
CREATE SCHEMA s;
CREATE TABLE s.a (x bigint);
USE tpch.tiny;
ALTER TABLE memory.s.a RENAME TO b;
SHOW TABLES FROM memory.s;
-->  Table
--> -------
-->  b
--> (1 row)
DROP SCHEMA memory.s;
--> Query failed (SCHEMA_NOT_EMPTY): line 1:13: Cannot drop non-empty schema 's'
DROP SCHEMA memory.s CASCADE;
SHOW SCHEMAS FROM memory LIKE 's';
-->  Schema
--> --------
--> (0 rows)

-- A view keeps the schema that it was written in: tiny has 100 suppliers.
USE tpch.tiny;
CREATE VIEW memory.default."ви́д" /* ; */ AS
  SELECT count(*) AS n FROM supplier;
USE sf1;
TABLE memory.default."ви́д";
-->   n
--> -----
-->  100
--> (1 row)

-- Statistics are gathered, edited and dropped.
ANALYZE nation WITH (columns = ARRAY['regionkey']);
--> ANALYZE: 25 rows
SHOW STATS FOR nation;
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  nationkey   |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  name        |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  regionkey   |      NULL |                   5.0 |            0.0 |      NULL | 0         | 4
-->  comment     |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  NULL        |      NULL |                  NULL |           NULL |      25.0 | NULL      | NULL
--> (5 rows)
CALL system.set_stats(schema_name => 'default', table_name => 'nation', row_count => 1e6);
CALL memory.system.set_stats(schema_name => 'default', table_name => 'nation',
  column_name => 'regionkey', distinct_values_count => 50, high_value => 99);
SHOW STATS FOR nation;
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  nationkey   |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  name        |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  regionkey   |      NULL |                  50.0 |            0.0 |      NULL | 0         | 99
-->  comment     |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  NULL        |      NULL |                  NULL |           NULL | 1000000.0 | NULL      | NULL
--> (5 rows)
CALL system.drop_stats('default', 'nation');
SHOW STATS FOR nation;
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  nationkey   |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  name        |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  regionkey   |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  comment     |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
-->  NULL        |      NULL |                  NULL |           NULL |      NULL | NULL      | NULL
--> (5 rows)

-- A stored column needs a name of its own, whatever the statement's text happens to hold.
CREATE TABLE a (_col0 bigint);
CREATE TABLE b AS SELECT 1 /* _col0 */ + 1;
--> Query failed (MISSING_COLUMN_NAME): line 1:14: Column name not specified at position 1
CREATE VIEW b AS SELECT _col0 + 1 FROM a;
--> Query failed (MISSING_COLUMN_NAME): line 1:13: Column name not specified at position 1
CREATE TABLE b AS SELECT * FROM a;
--> CREATE TABLE: 0 rows
CREATE VIEW c AS SELECT * FROM b;
TABLE c;
-->  _col0
--> -------
--> (0 rows)
