-- Above an inner join, the probe's key stands for the build's, which then need not be output.
SELECT r.regionkey FROM nation n JOIN region r ON n.regionkey = r.regionkey;
--> - Output[columnNames = [regionkey]] => [regionkey_0]
--> -   InnerJoin[criteria = (regionkey = regionkey_0)] => [regionkey_0]
--> + Output[columnNames = [regionkey]] => [regionkey]
--> +   InnerJoin[criteria = (regionkey = regionkey_0)] => [regionkey]
-->       TableScan[table = memory:default.nation] => [regionkey]
-->       TableScan[table = memory:default.region] => [regionkey_0]
