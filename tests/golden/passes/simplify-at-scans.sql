-- The filter that a join has passed to a scan is offered to the connector.
SELECT b.clerk FROM tpch.tiny.orders a JOIN tpch.tiny.orders b ON a.orderstatus = b.orderstatus;
-->   Output[columnNames = [clerk]] => [clerk_7]
-->     InnerJoin[criteria = (orderstatus = orderstatus_3)] => [clerk_7]
--> -     Filter[filterPredicate = (orderstatus IN (varchar(1) 'F', varchar(1) 'O', varchar(1) 'P'))] => [orderstatus]
--> -       TableScan[table = tpch:tiny:orders] => [orderstatus]
--> -     Filter[filterPredicate = (orderstatus_3 IN (varchar(1) 'F', varchar(1) 'O', varchar(1) 'P'))] => [orderstatus_3, clerk_7]
--> -       TableScan[table = tpch:tiny:orders] => [orderstatus_3, clerk_7]
--> +     TableScan[table = tpch:tiny:orders, (orderstatus IN (varchar(1) 'F', varchar(1) 'O', varchar(1) 'P'))] => [orderstatus]
--> +     TableScan[table = tpch:tiny:orders, (orderstatus_3 IN (varchar(1) 'F', varchar(1) 'O', varchar(1) 'P'))] => [orderstatus_3, clerk_7]
