-- A filter that reaches a scan is kept.
SELECT o.clerk FROM orders o JOIN customer c ON o.custkey = c.custkey;
-->   Output[columnNames = [clerk]] => [clerk]
-->     InnerJoin[criteria = (custkey = custkey_0), distribution = PARTITIONED, dynamicFilterAssignments = {custkey_0 -> #df_1}] => [clerk]
-->       RemoteExchange[type = REPARTITION, by custkey] => [custkey, clerk]
--> -       Filter[filterPredicate = $dynamic_filter(custkey)] => [custkey, clerk]
--> +       Filter[dynamicFilters = {custkey = #df_1}] => [custkey, clerk]
-->           TableScan[table = memory:default.orders] => [custkey, clerk]
-->       RemoteExchange[type = REPARTITION, by custkey_0] => [custkey_0]
-->         TableScan[table = memory:default.customer] => [custkey_0]

-- One on an aggregate's result reaches none, and the join stops publishing it.
SELECT r.name FROM (SELECT count(*) AS n FROM nation GROUP BY regionkey) t JOIN region r ON t.n = r.regionkey;
-->   Output[columnNames = [name]] => [name_1]
--> -   InnerJoin[criteria = (count = regionkey_0), distribution = PARTITIONED, dynamicFilterAssignments = {regionkey_0 -> #df_1}] => [name_1]
--> +   InnerJoin[criteria = (count = regionkey_0), distribution = PARTITIONED] => [name_1]
-->       RemoteExchange[type = REPARTITION, by count] => [count]
-->         Project[] => [count]
--> -         Filter[filterPredicate = $dynamic_filter(count)] => [regionkey, count]
--> -           Aggregate[keys = [regionkey], count := count(*)] => [regionkey, count]
--> -             RemoteExchange[type = REPARTITION, by regionkey] => [regionkey]
--> -               TableScan[table = memory:default.nation] => [regionkey]
--> +         Aggregate[keys = [regionkey], count := count(*)] => [regionkey, count]
--> +           RemoteExchange[type = REPARTITION, by regionkey] => [regionkey]
--> +             TableScan[table = memory:default.nation] => [regionkey]
-->       RemoteExchange[type = REPARTITION, by regionkey_0] => [regionkey_0, name_1]
-->         TableScan[table = memory:default.region] => [regionkey_0, name_1]
