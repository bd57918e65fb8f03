-- Statements fail with Trino's error names.
CREATE TABLE t (x bigint);
CREATE VIEW w AS SELECT * FROM t;
USE nope;
--> Query failed (NOT_FOUND): line 1:5: Schema 'nope' does not exist
USE nope.tiny;
--> Query failed (CATALOG_NOT_FOUND): line 1:5: Catalog 'nope' does not exist
SHOW TABLES FROM tpch.nope;
--> Query failed (SCHEMA_NOT_FOUND): line 1:18: Schema 'nope' does not exist
SHOW SCHEMAS FROM nope;
--> Query failed (CATALOG_NOT_FOUND): line 1:19: Catalog 'nope' does not exist
SHOW CATALOGS LIKE 't%' ESCAPE 'ab';
--> Query failed (INVALID_FUNCTION_ARGUMENT): Escape string must be a single character
SHOW STATS FOR nope;
--> Query failed (TABLE_NOT_FOUND): line 1:16: Table 'memory.default.nope' does not exist
SHOW TABLES nation;
--> Query failed (SYNTAX_ERROR): line 1:13: mismatched input 'nation'. Expecting: the end of the statement
DESCRIBE nope;
--> Query failed (TABLE_NOT_FOUND): line 1:10: Table 'memory.default.nope' does not exist
SET SESSION nope.x = 1;
--> Query failed (CATALOG_NOT_FOUND): line 1:13: Catalog 'nope' does not exist
SET SESSION join-distribution-type = 'BROADCAST';
--> Query failed (SYNTAX_ERROR): line 1:13: In SET SESSION the name is join_distribution_type. Hyphens are for the server's configuration files
EXPLAIN SELECT FROM t;
--> Query failed (SYNTAX_ERROR): line 1:16: mismatched input 'FROM'. Expecting: an expression
EXPLAIN (TYPE VALIDATE) SELECT y FROM t;
--> Query failed (COLUMN_NOT_FOUND): line 1:32: Column 'y' cannot be resolved
ANALYZE t WITH (x = 1);
--> Query failed (INVALID_ANALYZE_PROPERTY): line 1:17: Analyze property 'x' does not exist
ANALYZE t WITH (columns = 'x');
--> Query failed (INVALID_ANALYZE_PROPERTY): columns must be an array of column names
ANALYZE t WITH (columns = ARRAY['y']);
--> Query failed (INVALID_ANALYZE_PROPERTY): Column 'y' does not exist in table 'memory.default.t'
CALL system.nope();
--> Query failed (PROCEDURE_NOT_FOUND): line 1:6: Procedure not registered: system.nope
CALL system.drop_stats('default');
--> Query failed (INVALID_ARGUMENTS): Required procedure argument 'table_name' is missing
CALL system.drop_stats('default', table_name => 't');
--> Query failed (INVALID_ARGUMENTS): Named and positional arguments cannot be mixed
CALL system.set_stats('default', 't', 'many');
--> Query failed (INVALID_PROCEDURE_ARGUMENT): Invalid row_count: Cannot cast type varchar(4) to double
CREATE TABLE u (x bigint, X integer);
--> Query failed (DUPLICATE_COLUMN_NAME): line 1:14: Column name 'x' specified more than once
CREATE TABLE u (x bigint) WITH (format = 'ORC');
--> Query failed (INVALID_TABLE_PROPERTY): line 1:33: Catalog 'memory' table property 'format' does not exist
CREATE TABLE u (a, b) AS SELECT 1;
--> Query failed (MISMATCHED_COLUMN_ALIASES): line 1:17: Column alias list has 2 entries but relation has 1 columns
CREATE TABLE u AS SELECT NULL AS x;
--> Query failed (COLUMN_TYPE_UNKNOWN): line 1:14: Column type is unknown: x
CREATE VIEW v AS SELECT 1;
--> Query failed (MISSING_COLUMN_NAME): line 1:13: Column name not specified at position 1
CREATE OR REPLACE VIEW w AS SELECT * FROM w;
--> Query failed (VIEW_IS_RECURSIVE): line 1:24: Statement would create a recursive view
INSERT INTO t (y) VALUES 1;
--> Query failed (COLUMN_NOT_FOUND): line 1:16: Insert column name does not exist in target table: y
INSERT INTO t (x, x) VALUES (1, 1);
--> Query failed (DUPLICATE_COLUMN_NAME): line 1:19: Insert column name is specified more than once: x

-- What is not supported is refused by name.
DELETE FROM nation;
--> Query failed (NOT_SUPPORTED): line 1:1: DELETE is not supported
START TRANSACTION;
--> Query failed (NOT_SUPPORTED): line 1:1: START TRANSACTION is not supported
SHOW CREATE TABLE nation;
-->              Create Table
--> --------------------------------------
-->  CREATE TABLE memory.default.nation (
-->     nationkey bigint,
-->     name varchar(25),
-->     regionkey bigint,
-->     comment varchar(152)
-->  )
--> (1 row)
CREATE MATERIALIZED VIEW v AS SELECT 1 AS x;
--> Query failed (NOT_SUPPORTED): line 1:8: CREATE MATERIALIZED VIEW is not supported
CREATE TABLE t (x bigint NOT NULL);
ALTER TABLE nation ADD COLUMN x bigint;
--> Query failed (NOT_SUPPORTED): line 1:20: ALTER TABLE ... ADD is not supported
EXPLAIN ANALYZE INSERT INTO region TABLE region;
--> Query failed (NOT_SUPPORTED): line 1:17: EXPLAIN ANALYZE takes only a query, not INSERT

-- ANALYZE says where Trino would keep nothing of it.
ANALYZE tpch.sf100.region WITH (columns = ARRAY['name']);
--> ANALYZE: 5 rows
--> In Trino, ANALYZE changes nothing in the catalog 'tpch', which keeps no new statistics. joinlab keeps them, so its plans may now differ from Trino's.
ANALYZE region WITH (columns = ARRAY['name']);
--> ANALYZE: 5 rows
