-- Trino refuses a subquery that outputs a column of the outer row. Here it becomes a join.
SELECT (SELECT sum(n.nationkey + r.regionkey) FROM nation n) FROM region r;
-->   Output[columnNames = [_col0]] => [sum]
-->     Project[] => [sum]
--> -     CorrelatedJoin[] => [regionkey, sum]
--> -       TableScan[table = memory:default.region] => [regionkey]
--> -       Aggregate[sum := sum(expr)] => [sum]
--> -         Project[expr := $operator$add(nationkey, regionkey)] => [expr]
--> -           TableScan[table = memory:default.nation] => [nationkey]
--> +     Project[] => [regionkey, sum]
--> +       Aggregate[keys = [regionkey, unique], sum := sum(expr) (mask = non_null)] => [regionkey, unique, sum]
--> +         Project[expr := (CASE WHEN non_null THEN $operator$add(nationkey, regionkey) ELSE null::bigint END)] => [regionkey, unique, nationkey, non_null, expr]
--> +           LeftJoin[] => [regionkey, unique, nationkey, non_null]
--> +             AssignUniqueId[] => [regionkey, unique]
--> +               TableScan[table = memory:default.region] => [regionkey]
--> +             Project[non_null := boolean 'true'] => [nationkey, non_null]
--> +               TableScan[table = memory:default.nation] => [nationkey]

-- What no join can express is refused.
SELECT (SELECT count(*) FROM region r FULL JOIN nation m ON m.regionkey = n.regionkey) FROM nation n;
--> Query failed (NOT_SUPPORTED): line 1:9: Given correlated subquery is not supported
