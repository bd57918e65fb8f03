-- Without statistics, a join is partitioned.
SELECT o.clerk FROM orders o JOIN customer c ON o.custkey = c.custkey;
-->   Output[columnNames = [clerk]] => [clerk]
--> -   InnerJoin[criteria = (custkey = custkey_0)] => [clerk]
--> +   InnerJoin[criteria = (custkey = custkey_0), distribution = PARTITIONED] => [clerk]
-->       TableScan[table = memory:default.orders] => [custkey, clerk]
-->       TableScan[table = memory:default.customer] => [custkey_0]

-- A LEFT join from a small table to a large one changes sides, and then cannot be replicated.
USE tpch.sf1;
SELECT c.name, o.clerk FROM customer c LEFT JOIN orders o ON c.custkey = o.custkey;
-->   Output[columnNames = [name, clerk]] => [name, clerk]
--> -   LeftJoin[criteria = (custkey = custkey_1)] => [name, clerk]
--> +   RightJoin[criteria = (custkey_1 = custkey), distribution = PARTITIONED] => [clerk, name]
--> +     TableScan[table = tpch:sf1:orders] => [custkey_1, clerk]
-->       TableScan[table = tpch:sf1:customer] => [custkey, name]
--> -     TableScan[table = tpch:sf1:orders] => [custkey_1, clerk]
