-- A DISTINCT aggregate beside a plain one is computed in two groupings.
SELECT count(DISTINCT regionkey), sum(nationkey) FROM nation;
-->   Output[columnNames = [_col0, _col1]] => [count, sum]
--> -   Aggregate[count := count(DISTINCT regionkey), sum := sum(nationkey)] => [count, sum]
--> -     TableScan[table = memory:default.nation] => [nationkey, regionkey]
--> +   Aggregate[count := count(regionkey) (mask = gid_filter), sum := any_value(inner) (mask = non_distinct_gid_filter)] => [count, sum]
--> +     Filter[filterPredicate = (gid_filter OR non_distinct_gid_filter)] => [non_distinct_gid_filter, gid_filter, regionkey, group, inner]
--> +       Project[non_distinct_gid_filter := (group = bigint '0'), gid_filter := (group = bigint '1')] => [non_distinct_gid_filter, gid_filter, regionkey, group, inner]
--> +         Aggregate[keys = [regionkey, group], inner := sum(nationkey)] => [regionkey, group, inner]
--> +           GroupId[symbols = [[nationkey], [regionkey]], regionkey := regionkey, nationkey := nationkey] => [regionkey, nationkey, group]
--> +             TableScan[table = memory:default.nation] => [nationkey, regionkey]

-- On request, the first row of each value is marked instead.
SET SESSION distinct_aggregations_strategy = 'MARK_DISTINCT';
SELECT count(DISTINCT regionkey), sum(nationkey) FROM nation;
-->   Output[columnNames = [_col0, _col1]] => [count, sum]
--> -   Aggregate[count := count(DISTINCT regionkey), sum := sum(nationkey)] => [count, sum]
--> -     TableScan[table = memory:default.nation] => [nationkey, regionkey]
--> +   Aggregate[count := count(regionkey) (mask = regionkey_distinct), sum := sum(nationkey)] => [count, sum]
--> +     MarkDistinct[distinct = [regionkey:bigint], marker = regionkey_distinct] => [nationkey, regionkey, regionkey_distinct]
--> +       TableScan[table = memory:default.nation] => [nationkey, regionkey]

-- A correlated aggregate is computed below its join, once for each key.
SELECT (SELECT max(name) FROM nation n WHERE n.regionkey = r.regionkey) FROM region r;
-->   Output[columnNames = [_col0]] => [max]
-->     Project[] => [max]
--> -     Aggregate[keys = [regionkey, unique], max := max(name_0) (mask = non_null)] => [regionkey, unique, max]
--> -       LeftJoin[criteria = (regionkey = regionkey_1)] => [regionkey, unique, name_0, non_null]
--> -         AssignUniqueId[] => [regionkey, unique]
--> -           TableScan[table = memory:default.region] => [regionkey]
--> -         Project[non_null := boolean 'true'] => [name_0, regionkey_1, non_null]
--> -           TableScan[table = memory:default.nation] => [name_0, regionkey_1]
--> +     Project[max := COALESCE(max, max_5)] => [regionkey, unique, max]
--> +       CrossJoin[] => [regionkey, unique, max, max_5]
--> +         LeftJoin[criteria = (regionkey = regionkey_1)] => [regionkey, unique, max]
--> +           AssignUniqueId[] => [regionkey, unique]
--> +             TableScan[table = memory:default.region] => [regionkey]
--> +           Aggregate[keys = [regionkey_1], max := max(name_0) (mask = non_null)] => [regionkey_1, max]
--> +             Project[non_null := boolean 'true'] => [name_0, regionkey_1, non_null]
--> +               TableScan[table = memory:default.nation] => [name_0, regionkey_1]
--> +         Aggregate[max_5 := max(null) (mask = null_4)] => [max_5]
--> +           Values[(null::varchar(25), null::bigint, null::boolean)] => [null, null_3, null_4]
