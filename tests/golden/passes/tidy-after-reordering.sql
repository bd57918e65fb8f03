-- The projection that kept the columns in their old order goes.
USE tpch.sf1;
SELECT c.name, o.clerk FROM customer c JOIN orders o ON c.custkey = o.custkey;
-->   Output[columnNames = [name, clerk]] => [name, clerk]
--> -   Project[] => [name, clerk]
--> -     InnerJoin[criteria = (custkey_1 = custkey), distribution = PARTITIONED] => [clerk, name]
--> -       TableScan[table = tpch:sf1:orders] => [custkey_1, clerk]
--> -       TableScan[table = tpch:sf1:customer] => [custkey, name]
--> +   InnerJoin[criteria = (custkey_1 = custkey), distribution = PARTITIONED] => [clerk, name]
--> +     TableScan[table = tpch:sf1:orders] => [custkey_1, clerk]
--> +     TableScan[table = tpch:sf1:customer] => [custkey, name]
