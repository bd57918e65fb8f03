-- A partitioned join shuffles both sides on their keys.
SELECT o.clerk FROM orders o JOIN customer c ON o.custkey = c.custkey;
-->   Output[columnNames = [clerk]] => [clerk]
-->     InnerJoin[criteria = (custkey = custkey_0), distribution = PARTITIONED] => [clerk]
--> -     TableScan[table = memory:default.orders] => [custkey, clerk]
--> -     TableScan[table = memory:default.customer] => [custkey_0]
--> +     RemoteExchange[type = REPARTITION, by custkey] => [custkey, clerk]
--> +       TableScan[table = memory:default.orders] => [custkey, clerk]
--> +     RemoteExchange[type = REPARTITION, by custkey_0] => [custkey_0]
--> +       TableScan[table = memory:default.customer] => [custkey_0]

-- A replicated one moves only its build.
SET SESSION join_distribution_type = 'BROADCAST';
SELECT o.clerk FROM orders o JOIN customer c ON o.custkey = c.custkey;
-->   Output[columnNames = [clerk]] => [clerk]
-->     InnerJoin[criteria = (custkey = custkey_0), distribution = REPLICATED] => [clerk]
-->       TableScan[table = memory:default.orders] => [custkey, clerk]
--> -     TableScan[table = memory:default.customer] => [custkey_0]
--> +     RemoteExchange[type = REPLICATE] => [custkey_0]
--> +       TableScan[table = memory:default.customer] => [custkey_0]

-- A grouping on the join's key needs no exchange of its own.
SELECT o.custkey, count(*) FROM orders o JOIN customer c ON o.custkey = c.custkey GROUP BY o.custkey;
-->   Output[columnNames = [custkey, _col1]] => [custkey, count]
-->     Aggregate[keys = [custkey], count := count(*)] => [custkey, count]
-->       InnerJoin[criteria = (custkey = custkey_0), distribution = PARTITIONED] => [custkey]
--> -       TableScan[table = memory:default.orders] => [custkey]
--> -       TableScan[table = memory:default.customer] => [custkey_0]
--> +       RemoteExchange[type = REPARTITION, by custkey] => [custkey]
--> +         TableScan[table = memory:default.orders] => [custkey]
--> +       RemoteExchange[type = REPARTITION, by custkey_0] => [custkey_0]
--> +         TableScan[table = memory:default.customer] => [custkey_0]
