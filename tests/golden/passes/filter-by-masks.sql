-- Without GROUP BY, a row that no aggregate counts is dropped before the aggregation.
SELECT count(*) FILTER (WHERE regionkey > 2) FROM region;
-->   Output[columnNames = [_col0]] => [count]
-->     Aggregate[count := count(*) (mask = expr)] => [count]
--> -     Project[expr := (regionkey > CAST(integer '2' AS bigint))] => [regionkey, name, comment, expr]
--> -       TableScan[table = memory:default.region] => [regionkey, name, comment]
--> +     Filter[filterPredicate = expr] => [regionkey, name, comment, expr]
--> +       Project[expr := (regionkey > CAST(integer '2' AS bigint))] => [regionkey, name, comment, expr]
--> +         TableScan[table = memory:default.region] => [regionkey, name, comment]

-- With GROUP BY, such a row still makes its group, and stays.
SELECT name, count(*) FILTER (WHERE regionkey > 2) FROM region GROUP BY name;
--> No change
