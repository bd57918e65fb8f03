-- If only matches are kept, a semi join is an inner join to the distinct keys.
SELECT name FROM nation WHERE regionkey IN (SELECT regionkey FROM region);
-->   Output[columnNames = [name]] => [name]
-->     Project[] => [name]
-->       Project[] => [name, expr]
--> -       Filter[filterPredicate = expr] => [name, regionkey, expr]
--> -         SemiJoin[criteria = regionkey = regionkey_1] => [name, regionkey, expr]
--> +       Project[expr := boolean 'true'] => [name, regionkey, expr]
--> +         InnerJoin[criteria = (regionkey = regionkey_1)] => [name, regionkey]
-->             TableScan[table = memory:default.nation] => [name, regionkey]
--> -           TableScan[table = memory:default.region] => [regionkey_1]
--> +           Aggregate[keys = [regionkey_1]] => [regionkey_1]
--> +             TableScan[table = memory:default.region] => [regionkey_1]

-- NOT IN stays a semi join.
SELECT name FROM nation WHERE regionkey NOT IN (SELECT regionkey FROM region);
--> No change
