-- The values that the connector lists for one key are a filter on the other.
SELECT clerk FROM tpch.tiny.orders o JOIN tpch.tiny.lineitem l ON o.orderstatus = l.linestatus;
-->   Output[columnNames = [clerk]] => [clerk]
-->     InnerJoin[criteria = (orderstatus = linestatus)] => [clerk]
-->       TableScan[table = tpch:tiny:orders] => [orderstatus, clerk]
--> -     TableScan[table = tpch:tiny:lineitem] => [linestatus]
--> +     Filter[filterPredicate = (linestatus IN (varchar(1) 'F', varchar(1) 'O', varchar(1) 'P'))] => [linestatus]
--> +       TableScan[table = tpch:tiny:lineitem] => [linestatus]
