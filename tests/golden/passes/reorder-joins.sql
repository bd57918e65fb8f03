-- With statistics, the largest table probes and the small ones are replicated.
USE tpch.sf1;
SELECT o.clerk FROM nation n JOIN customer c ON n.nationkey = c.nationkey JOIN orders o ON c.custkey = o.custkey;
-->   Output[columnNames = [clerk]] => [clerk]
--> -   InnerJoin[criteria = (custkey = custkey_5)] => [clerk]
--> -     InnerJoin[criteria = (nationkey = nationkey_2)] => [custkey]
--> +   InnerJoin[criteria = (custkey_5 = custkey), distribution = REPLICATED] => [clerk]
--> +     TableScan[table = tpch:sf1:orders] => [custkey_5, clerk]
--> +     InnerJoin[criteria = (nationkey_2 = nationkey), distribution = REPLICATED] => [custkey]
--> +       TableScan[table = tpch:sf1:customer] => [custkey, nationkey_2]
-->         TableScan[table = tpch:sf1:nation] => [nationkey]
--> -       TableScan[table = tpch:sf1:customer] => [custkey, nationkey_2]
--> -     TableScan[table = tpch:sf1:orders] => [custkey_5, clerk]

-- Without them, the order stays as it is written.
SELECT o.clerk FROM nation n JOIN customer c ON n.nationkey = c.nationkey JOIN orders o ON c.custkey = o.custkey;
--> No change
