-- A projection that passes on every column does nothing.
SELECT regionkey AS k, count(*) FROM nation GROUP BY regionkey;
-->   Output[columnNames = [k, _col1]] => [regionkey, count]
-->     Aggregate[keys = [regionkey], count := count(*)] => [regionkey, count]
--> -     Project[] => [regionkey]
--> -       TableScan[table = memory:default.nation] => [regionkey]
--> +     TableScan[table = memory:default.nation] => [regionkey]
