-- EXCEPT counts each row's copies on both sides, and is no join.
SELECT regionkey FROM region EXCEPT SELECT regionkey FROM nation;
-->   Output[columnNames = [regionkey]] => [regionkey]
--> -   Except[isDistinct = true] => [regionkey]
--> -     TableScan[table = memory:default.region] => [regionkey_0]
--> -     TableScan[table = memory:default.nation] => [regionkey_2]
--> +   Project[] => [regionkey]
--> +     Filter[filterPredicate = ((count >= bigint '1') AND (count_11 = bigint '0'))] => [regionkey, count, count_11]
--> +       Aggregate[keys = [regionkey], count := count(marker), count_11 := count(marker_4)] => [regionkey, count, count_11]
--> +         Union[] => [regionkey, marker, marker_4]
--> +           Project[regionkey_5 := regionkey_0, marker_6 := boolean 'true', marker_7 := null::boolean] => [regionkey_5, marker_6, marker_7]
--> +             TableScan[table = memory:default.region] => [regionkey_0]
--> +           Project[regionkey_8 := regionkey_2, marker_9 := null::boolean, marker_10 := boolean 'true'] => [regionkey_8, marker_9, marker_10]
--> +             TableScan[table = memory:default.nation] => [regionkey_2]

-- INTERSECT ALL numbers equal rows, and keeps as many as the smaller count.
SELECT regionkey FROM region INTERSECT ALL SELECT regionkey FROM nation;
-->   Output[columnNames = [regionkey]] => [regionkey]
--> -   Intersect[] => [regionkey]
--> -     TableScan[table = memory:default.region] => [regionkey_0]
--> -     TableScan[table = memory:default.nation] => [regionkey_2]
--> +   Project[] => [regionkey]
--> +     Filter[filterPredicate = (row_number <= least(count, count_11))] => [regionkey, marker, marker_4, count, count_11, row_number]
--> +       Window[partitionBy = [regionkey], count := count(marker) ROWS UNBOUNDED_PRECEDING UNBOUNDED_FOLLOWING, count_11 := count(marker_4) ROWS UNBOUNDED_PRECEDING UNBOUNDED_FOLLOWING, row_number := row_number() ROWS UNBOUNDED_PRECEDING UNBOUNDED_FOLLOWING] => [regionkey, marker, marker_4, count, count_11, row_number]
--> +         Union[] => [regionkey, marker, marker_4]
--> +           Project[regionkey_5 := regionkey_0, marker_6 := boolean 'true', marker_7 := null::boolean] => [regionkey_5, marker_6, marker_7]
--> +             TableScan[table = memory:default.region] => [regionkey_0]
--> +           Project[regionkey_8 := regionkey_2, marker_9 := null::boolean, marker_10 := boolean 'true'] => [regionkey_8, marker_9, marker_10]
--> +             TableScan[table = memory:default.nation] => [regionkey_2]
