-- The tpch connector applies a condition on the order status itself.
SELECT clerk FROM tpch.tiny.orders WHERE orderstatus = 'F' AND custkey < 9;
-->   Output[columnNames = [clerk]] => [clerk]
-->     Project[] => [clerk]
--> -     Filter[filterPredicate = ((orderstatus = varchar(1) 'F') AND (custkey < bigint '9'))] => [custkey, orderstatus, clerk]
--> -       TableScan[table = tpch:tiny:orders] => [custkey, orderstatus, clerk]
--> +     Filter[filterPredicate = (custkey < bigint '9')] => [custkey, clerk]
--> +       TableScan[table = tpch:tiny:orders, (orderstatus = varchar(1) 'F')] => [custkey, clerk]

-- A status that no order has leaves no scan.
SELECT clerk FROM tpch.tiny.orders WHERE orderstatus = 'X';
-->   Output[columnNames = [clerk]] => [clerk]
--> -   Project[] => [clerk]
--> -     Filter[filterPredicate = (orderstatus = varchar(1) 'X')] => [orderstatus, clerk]
--> -       TableScan[table = tpch:tiny:orders] => [orderstatus, clerk]
--> +   Values[] => [clerk]
