-- A join to one row of constants is a projection.
SELECT name, c FROM region CROSS JOIN (VALUES 5) t (c);
-->   Output[columnNames = [name, c]] => [name, field]
--> -   CrossJoin[] => [name, field]
--> +   Project[field := integer '5'] => [name, field]
-->       TableScan[table = memory:default.region] => [name]
--> -     Values[(integer '5')] => [field]

-- So is a subquery without FROM.
SELECT (SELECT regionkey + 1) FROM region;
-->   Output[columnNames = [_col0]] => [expr]
--> -   Project[] => [expr]
--> -     CorrelatedJoin[] => [regionkey, expr]
--> -       TableScan[table = memory:default.region] => [regionkey]
--> -       Project[expr := $operator$add(regionkey, bigint '1')] => [expr]
--> -         Values[()] => []
--> +   Project[expr := $operator$add(regionkey, bigint '1')] => [expr]
--> +     TableScan[table = memory:default.region] => [regionkey]
