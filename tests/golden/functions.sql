-- A function that Trino has can be planned, and is refused by name when it would have to run.
EXPLAIN SELECT url_extract_host(comment), from_unixtime(regionkey, 'Asia/Tokyo') FROM tpch.tiny.region;
--> Trino version: 481
--> Fragment 0 [SOURCE]
-->     Output layout: [expr, expr_0]
-->     Output partitioning: SINGLE []
-->     Output[columnNames = [_col0, _col1]]
-->     │   Layout: [expr:varchar(152), expr_0:timestamp(3) with time zone]
-->     │   Estimates: {rows: 5 (320B), cpu: 0, memory: 0B, network: 0B}
-->     │   _col0 := expr
-->     │   _col1 := expr_0
-->     └─ ScanProject[table = tpch:tiny:region]
-->            Layout: [expr:varchar(152), expr_0:timestamp(3) with time zone]
-->            Estimates: {rows: 5 (320B), cpu: 400, memory: 0B, network: 0B}/{rows: 5 (320B), cpu: 320, memory: 0B, network: 0B}
-->            expr := url_extract_host(comment)
-->            expr_0 := from_unixtime(CAST(regionkey AS double), varchar(10) 'Asia/Tokyo')
-->            regionkey := tpch:regionkey
-->            comment := tpch:comment
SELECT url_extract_host(comment) FROM region;
--> Query failed (NOT_SUPPORTED): Trino has url_extract_host(varchar(152)), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work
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
-->       │   Layout: [skewness_0:varchar]
-->       │   Estimates: {rows: 5 (275B), cpu: 0, memory: 0B, network: 0B}
-->       └─ RemoteExchange[type = GATHER]
-->          │   Layout: [skewness_0:varchar]
-->          │   Estimates: {rows: 5 (275B), cpu: 0, memory: 0B, network: 275B}
-->          └─ Aggregate[type = PARTIAL]
-->             │   Layout: [skewness_0:varchar]
-->             │   Estimates: {rows: 5 (275B), cpu: ?, memory: ?, network: ?}
-->             │   skewness_0 := skewness(regionkey)
-->             └─ TableScan[table = tpch:tiny:region]
-->                    Layout: [regionkey:bigint]
-->                    Estimates: {rows: 5 (45B), cpu: 45, memory: 0B, network: 0B}
-->                    regionkey := tpch:regionkey
--> Trino 481 has withdrawn EXPLAIN (TYPE LOGICAL): it warns, and prints the distributed plan in its place.

-- A function whose result has a type that joinlab lacks is refused with the type's name.
EXPLAIN SELECT histogram(name) FROM region;
--> Query failed (NOT_SUPPORTED): line 1:16: Trino has the function histogram, but joinlab lacks its type map(t,bigint)
SELECT to_utf8('a');
--> Query failed (NOT_SUPPORTED): line 1:8: Trino has the function to_utf8, but joinlab lacks its type varbinary

-- Only what Trino lacks too is not found.
SELECT url_extract_host(1);
--> Query failed (FUNCTION_NOT_FOUND): line 1:8: Unexpected parameters (integer) for function url_extract_host. Expected: url_extract_host(varchar(x))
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

-- A zone that joinlab lacks is refused by name.
SELECT TIMESTAMP '2011-07-04 12:00:00 +03:00';
--> Query failed (NOT_SUPPORTED): line 1:8: Time zones other than UTC are not supported: +03:00
