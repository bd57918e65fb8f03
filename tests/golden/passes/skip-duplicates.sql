-- Under DISTINCT, one match of a probe row is enough.
SELECT DISTINCT r.name FROM region r JOIN nation n ON n.regionkey = r.regionkey;
-->   Output[columnNames = [name]] => [name]
-->     Aggregate[keys = [name]] => [name]
--> -     InnerJoin[criteria = (regionkey = regionkey_1)] => [name]
--> +     InnerJoin[criteria = (regionkey = regionkey_1), maySkipOutputDuplicates = true] => [name]
-->         TableScan[table = memory:default.region] => [regionkey, name]
-->         TableScan[table = memory:default.nation] => [regionkey_1]
