-- The build's keys filter the probe's scan.
SELECT o.clerk FROM orders o JOIN customer c ON o.custkey = c.custkey;
-->   Output[columnNames = [clerk]] => [clerk]
--> -   InnerJoin[criteria = (custkey = custkey_0), distribution = PARTITIONED] => [clerk]
--> +   InnerJoin[criteria = (custkey = custkey_0), distribution = PARTITIONED, dynamicFilterAssignments = {custkey_0 -> #df_1}] => [clerk]
-->       RemoteExchange[type = REPARTITION, by custkey] => [custkey, clerk]
--> -       TableScan[table = memory:default.orders] => [custkey, clerk]
--> +       Filter[filterPredicate = $dynamic_filter(custkey)] => [custkey, clerk]
--> +         TableScan[table = memory:default.orders] => [custkey, clerk]
-->       RemoteExchange[type = REPARTITION, by custkey_0] => [custkey_0]
-->         TableScan[table = memory:default.customer] => [custkey_0]

-- A LEFT join keeps every probe row, and publishes nothing.
SELECT o.clerk FROM orders o LEFT JOIN customer c ON o.custkey = c.custkey;
--> No change
