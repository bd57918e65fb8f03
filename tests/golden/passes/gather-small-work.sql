-- One thread builds a table that is known to be small.
USE tpch.sf1;
SELECT c.name FROM customer c JOIN nation n ON c.nationkey = n.nationkey;
-->   Output[columnNames = [name]] => [name]
-->     InnerJoin[criteria = (nationkey = nationkey_1), distribution = REPLICATED, dynamicFilterAssignments = {nationkey_1 -> #df_1}] => [name]
-->       Filter[dynamicFilters = {nationkey = #df_1}] => [name, nationkey]
-->         TableScan[table = tpch:sf1:customer] => [name, nationkey]
--> -     LocalExchange[partitioning = HASH, arguments = [nationkey_1::bigint]] => [nationkey_1]
--> +     LocalExchange[partitioning = SINGLE] => [nationkey_1]
-->         RemoteExchange[type = REPLICATE] => [nationkey_1]
-->           TableScan[table = tpch:sf1:nation] => [nationkey_1]
