-- A function that Trino has can be planned, and is refused by name when it would have to run.
EXPLAIN SELECT word_stem(comment), from_unixtime_nanos(regionkey) FROM tpch.tiny.region;
--> Trino version: 481
--> Fragment 0 [SOURCE]
-->     Output layout: [expr, expr_0]
-->     Output partitioning: SINGLE []
-->     Output[columnNames = [_col0, _col1]]
-->     │   Layout: [expr:varchar(152), expr_0:timestamp(6) with time zone]
-->     │   Estimates: {rows: 5 (340B), cpu: 0, memory: 0B, network: 0B}
-->     │   _col0 := expr
-->     │   _col1 := expr_0
-->     └─ ScanProject[table = tpch:tiny:region]
-->            Layout: [expr:varchar(152), expr_0:timestamp(6) with time zone]
-->            Estimates: {rows: 5 (340B), cpu: 400, memory: 0B, network: 0B}/{rows: 5 (340B), cpu: 340, memory: 0B, network: 0B}
-->            expr := word_stem(comment)
-->            expr_0 := from_unixtime_nanos(regionkey)
-->            regionkey := tpch:regionkey
-->            comment := tpch:comment
SELECT word_stem(comment) FROM region;
--> Query failed (NOT_SUPPORTED): Trino has word_stem(varchar(152)), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work
SELECT soundex('a');
--> Query failed (NOT_SUPPORTED): Trino has soundex(varchar), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work
SELECT skewness(regionkey) FROM region;
--> Query failed (NOT_SUPPORTED): Trino has skewness(bigint), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work

-- Such an aggregate is split into a partial and a final step, as in Trino.
EXPLAIN (TYPE LOGICAL) SELECT skewness(regionkey) FROM tpch.tiny.region;
--> Output[columnNames = [_col0]]
--> │   Layout: [skewness:double]
--> │   Estimates: {rows: 1 (9B), cpu: 0, memory: 0B, network: 0B}
--> │   _col0 := skewness
--> └─ Aggregate[type = FINAL]
-->    │   Layout: [skewness:double]
-->    │   Estimates: {rows: 1 (9B), cpu: 275, memory: 9B, network: 0B}
-->    │   skewness := skewness(skewness_0)
-->    └─ LocalExchange[partitioning = SINGLE]
-->       │   Layout: [skewness_0:varbinary]
-->       │   Estimates: {rows: 5 (275B), cpu: 0, memory: 0B, network: 0B}
-->       └─ RemoteExchange[type = GATHER]
-->          │   Layout: [skewness_0:varbinary]
-->          │   Estimates: {rows: 5 (275B), cpu: 0, memory: 0B, network: 275B}
-->          └─ Aggregate[type = PARTIAL]
-->             │   Layout: [skewness_0:varbinary]
-->             │   Estimates: {rows: 5 (275B), cpu: ?, memory: ?, network: ?}
-->             │   skewness_0 := skewness(regionkey)
-->             └─ TableScan[table = tpch:tiny:region]
-->                    Layout: [regionkey:bigint]
-->                    Estimates: {rows: 5 (45B), cpu: 45, memory: 0B, network: 0B}
-->                    regionkey := tpch:regionkey
--> Trino 481 has withdrawn EXPLAIN (TYPE LOGICAL): it warns, and prints the distributed plan in its place.

-- So is one whose type has no values here.
EXPLAIN (TYPE VALIDATE) SELECT cardinality(merge(s)) FROM (SELECT approx_set(name) AS s FROM region);
-->  Valid
--> -------
-->  true
--> (1 row)
SELECT approx_set(name) FROM region;
--> Query failed (NOT_SUPPORTED): Trino has approx_set(varchar(25)), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work

-- A lambda is printed with the columns that it captures.
EXPLAIN SELECT filter(ARRAY[1, 2], x -> x > regionkey) FROM tpch.tiny.region;
--> Trino version: 481
--> Fragment 0 [SOURCE]
-->     Output layout: [expr]
-->     Output partitioning: SINGLE []
-->     Output[columnNames = [_col0]]
-->     │   Layout: [expr:array(integer)]
-->     │   Estimates: {rows: 5 (275B), cpu: 0, memory: 0B, network: 0B}
-->     │   _col0 := expr
-->     └─ ScanProject[table = tpch:tiny:region]
-->            Layout: [expr:array(integer)]
-->            Estimates: {rows: 5 (275B), cpu: 45, memory: 0B, network: 0B}/{rows: 5 (275B), cpu: 275, memory: 0B, network: 0B}
-->            expr := filter(array(integer) '[1, 2]', "$bind"(regionkey, (regionkey, x) -> (CAST(x AS bigint) > regionkey)))
-->            regionkey := tpch:regionkey

-- Each type prints as in the Trino CLI. A map's entries are in the order of their keys.
SELECT map(ARRAY['b', 'a'], ARRAY[1, NULL]) AS m, ROW(1 AS "a", 'x' AS "b") AS r, X'0AFF' AS b, CAST('c' AS char(3)) AS c;
-->        m       |     r      |   b   |  c
--> ---------------+------------+-------+-----
-->  {a=NULL, b=1} | {a=1, b=x} | 0a ff | c
--> (1 row)

-- Only what Trino lacks too is not found.
SELECT word_stem(1);
--> Query failed (FUNCTION_NOT_FOUND): line 1:8: Unexpected parameters (integer) for function word_stem. Expected: word_stem(varchar(x)), word_stem(varchar(x), varchar(2))
SELECT array_srot(ARRAY[1]);
--> Query failed (FUNCTION_NOT_FOUND): line 1:8: Function 'array_srot' not registered. Did you mean 'array_sort'?

-- An entry of an IN list is computed only for the rows that no earlier entry has matched.
SELECT regionkey, regionkey IN (0, 4 / regionkey) AS listed FROM region ORDER BY 1;
-->  regionkey | listed
--> -----------+--------
-->          0 | true
-->          1 | false
-->          2 | true
-->          3 | false
-->          4 | false
--> (5 rows)

-- A day is one range of instants only where every value is in UTC.
CREATE TABLE t AS SELECT from_unixtime(regionkey * 36000, 'Asia/Tokyo') AS seen FROM region;
--> CREATE TABLE: 5 rows
SELECT seen FROM t WHERE date(seen) = DATE '1970-01-02' ORDER BY 1;
-->                 seen
--> ------------------------------------
-->  1970-01-02 05:00:00.000 Asia/Tokyo
-->  1970-01-02 15:00:00.000 Asia/Tokyo
--> (2 rows)
CREATE SCHEMA iceberg.s;
CREATE TABLE iceberg.s.t WITH (partitioning = ARRAY['day(seen)']) AS TABLE t;
--> CREATE TABLE: 5 rows
SELECT seen FROM iceberg.s.t WHERE date(seen) = DATE '1970-01-02' ORDER BY 1;
-->               seen
--> --------------------------------
-->  1970-01-02 06:00:00.000000 UTC
-->  1970-01-02 16:00:00.000000 UTC
--> (2 rows)
SHOW STATS FOR (SELECT * FROM iceberg.s.t WHERE date(seen) = DATE '1970-01-02');
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count |           low_value            |           high_value
--> -------------+-----------+-----------------------+----------------+-----------+--------------------------------+--------------------------------
-->  seen        |      NULL |                   2.0 |            0.0 |      NULL | 1970-01-02 06:00:00.000000 UTC | 1970-01-02 16:00:00.000000 UTC
-->  NULL        |      NULL |                  NULL |           NULL |       2.0 | NULL                           | NULL
--> (2 rows)

-- Every type can be stored and analyzed.
CREATE TABLE t AS SELECT CAST(name AS char(12)) AS c, md5(to_utf8(name)) AS b, CAST(md5(to_utf8(name)) AS uuid) AS u,
    TIME '10:00' + regionkey * INTERVAL '1' HOUR AS t, map(ARRAY[name], ARRAY[regionkey]) AS m, ROW(regionkey AS k) AS r FROM region;
--> CREATE TABLE: 5 rows
ANALYZE t;
--> ANALYZE: 5 rows
SHOW STATS FOR t;
-->  column_name | data_size | distinct_values_count | nulls_fraction | row_count | low_value | high_value
--> -------------+-----------+-----------------------+----------------+-----------+-----------+------------
-->  c           |      34.0 |                   5.0 |            0.0 |      NULL | NULL      | NULL
-->  b           |      80.0 |                   5.0 |            0.0 |      NULL | NULL      | NULL
-->  u           |      NULL |                   5.0 |            0.0 |      NULL | NULL      | NULL
-->  t           |      NULL |                   5.0 |            0.0 |      NULL | NULL      | NULL
-->  m           |     109.0 |                  NULL |            0.0 |      NULL | NULL      | NULL
-->  r           |      45.0 |                  NULL |            0.0 |      NULL | NULL      | NULL
-->  NULL        |      NULL |                  NULL |           NULL |       5.0 | NULL      | NULL
--> (7 rows)
CREATE SCHEMA iceberg.s;
CREATE TABLE iceberg.s.t WITH (partitioning = ARRAY['bucket(u, 2)', 'bucket(b, 2)']) AS TABLE t;
--> CREATE TABLE: 5 rows
SHOW CREATE TABLE iceberg.s.t;
-->                       Create Table
--> --------------------------------------------------------
-->  CREATE TABLE iceberg.s.t (
-->     c varchar,
-->     b varbinary,
-->     u uuid,
-->     t time(6),
-->     m map(varchar, bigint),
-->     r ROW("K" bigint)
-->  )
-->  WITH (
-->     format = 'PARQUET',
-->     format_version = 2,
-->     partitioning = ARRAY['bucket(u, 2)','bucket(b, 2)']
-->  )
--> (1 row)
SELECT count(*) FROM t JOIN iceberg.s.t other USING (b, u, t, m, r);
-->  _col0
--> -------
-->      5
--> (1 row)
INSERT INTO t (c) VALUES 'thirteen long';
--> Query failed (INVALID_CAST_ARGUMENT): Cannot truncate non-space characters when casting from varchar(13) to varchar(12) on INSERT
