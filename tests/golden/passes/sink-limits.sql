-- A limit passes a projection that only picks columns.
SELECT name FROM (SELECT name FROM nation WHERE regionkey > 1) LIMIT 3;
-->   Output[columnNames = [name]] => [name]
--> -   Limit[count = 3] => [name]
--> -     Project[] => [name]
--> +   Project[] => [name]
--> +     Limit[count = 3] => [name, regionkey]
-->         Filter[filterPredicate = (regionkey > bigint '1')] => [name, regionkey]
-->           TableScan[table = memory:default.nation] => [name, regionkey]
