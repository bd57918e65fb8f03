-- Within a worker, each group goes to one thread.
SELECT regionkey, count(*) FROM nation GROUP BY regionkey;
-->   Output[columnNames = [regionkey, _col1]] => [regionkey, count]
-->     Aggregate[keys = [regionkey], count := count(*)] => [regionkey, count]
--> -     RemoteExchange[type = REPARTITION, by regionkey] => [regionkey]
--> -       TableScan[table = memory:default.nation] => [regionkey]
--> +     LocalExchange[partitioning = HASH, arguments = [regionkey::bigint]] => [regionkey]
--> +       RemoteExchange[type = REPARTITION, by regionkey] => [regionkey]
--> +         TableScan[table = memory:default.nation] => [regionkey]
