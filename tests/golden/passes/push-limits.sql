-- Each row of a LEFT join's probe comes out, so the probe need give no more than the limit.
SELECT n.name, r.name FROM nation n LEFT JOIN region r ON n.regionkey = r.regionkey LIMIT 3;
-->   Output[columnNames = [name, name]] => [name, name_1]
-->     Limit[count = 3] => [name, name_1]
-->       LeftJoin[criteria = (regionkey = regionkey_0)] => [name, name_1]
--> -       TableScan[table = memory:default.nation] => [name, regionkey]
--> +       LimitPartial[count = 3] => [name, regionkey]
--> +         TableScan[table = memory:default.nation] => [name, regionkey]
-->         TableScan[table = memory:default.region] => [regionkey_0, name_1]

-- An inner join may drop rows, so its inputs get no limit.
SELECT n.name, r.name FROM nation n JOIN region r ON n.regionkey = r.regionkey LIMIT 3;
--> No change
