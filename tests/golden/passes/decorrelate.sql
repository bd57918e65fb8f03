-- IN with a subquery that stands alone is a semi join.
SELECT name FROM nation WHERE regionkey IN (SELECT regionkey FROM region);
-->   Output[columnNames = [name]] => [name]
-->     Project[] => [name]
-->       Filter[filterPredicate = expr] => [name, expr]
-->         Project[] => [name, expr]
--> -         Apply[] => [name, regionkey, expr]
--> +         SemiJoin[criteria = regionkey = regionkey_1] => [name, regionkey, expr]
-->             TableScan[table = memory:default.nation] => [name, regionkey]
-->             TableScan[table = memory:default.region] => [regionkey_1]

-- A correlated condition becomes the join's.
SELECT r.name, n.name FROM region r, LATERAL (SELECT name FROM nation WHERE regionkey = r.regionkey) n;
-->   Output[columnNames = [name, name]] => [name, name_0]
-->     Project[] => [name, name_0]
--> -     CorrelatedJoin[] => [regionkey, name, name_0]
--> +     InnerJoin[filter = (regionkey_1 = regionkey)] => [regionkey, name, name_0]
-->         TableScan[table = memory:default.region] => [regionkey, name]
--> -       Project[] => [name_0]
--> -         Filter[filterPredicate = (regionkey_1 = regionkey)] => [name_0, regionkey_1]
--> -           TableScan[table = memory:default.nation] => [name_0, regionkey_1]
--> +       Project[] => [name_0, regionkey_1]
--> +         TableScan[table = memory:default.nation] => [name_0, regionkey_1]

-- An aggregate moves above the join, and groups by the outer row.
SELECT (SELECT count(*) FROM nation n WHERE n.regionkey = r.regionkey) FROM region r;
-->   Output[columnNames = [_col0]] => [count]
-->     Project[] => [count]
--> -     CorrelatedJoin[] => [regionkey, count]
--> -       TableScan[table = memory:default.region] => [regionkey]
--> -       Aggregate[count := count(*)] => [count]
--> -         Project[] => []
--> -           Filter[filterPredicate = (regionkey_1 = regionkey)] => [regionkey_1]
--> -             TableScan[table = memory:default.nation] => [regionkey_1]
--> +     Project[] => [regionkey, count]
--> +       Aggregate[keys = [regionkey, unique], count := count(*) (mask = non_null)] => [regionkey, unique, count]
--> +         LeftJoin[filter = (regionkey_1 = regionkey)] => [regionkey, unique, regionkey_1, non_null]
--> +           AssignUniqueId[] => [regionkey, unique]
--> +             TableScan[table = memory:default.region] => [regionkey]
--> +           Project[non_null := boolean 'true'] => [regionkey_1, non_null]
--> +             Project[] => [regionkey_1]
--> +               TableScan[table = memory:default.nation] => [regionkey_1]
