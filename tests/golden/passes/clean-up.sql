-- A sort under a limit becomes a TopN, a filter that always holds goes, and so do unused columns.
SELECT name FROM region WHERE 1 = 1 ORDER BY name LIMIT 3;
-->   Output[columnNames = [name]] => [name]
--> -   Project[] => [name]
--> -     Limit[count = 3] => [regionkey, name, comment]
--> -       Sort[orderBy = [name ASC NULLS LAST]] => [regionkey, name, comment]
--> -         Filter[filterPredicate = (integer '1' = integer '1')] => [regionkey, name, comment]
--> -           TableScan[table = memory:default.region] => [regionkey, name, comment]
--> +   TopN[count = 3, orderBy = [name ASC NULLS LAST]] => [name]
--> +     TableScan[table = memory:default.region] => [name]

-- An inner join to no rows is no rows.
SELECT n.name FROM nation n JOIN (SELECT * FROM region WHERE false) r ON n.regionkey = r.regionkey;
-->   Output[columnNames = [name]] => [name]
--> -   Project[] => [name]
--> -     InnerJoin[criteria = (regionkey = regionkey_0)] => [nationkey, name, regionkey, comment, regionkey_0, name_1, comment_2]
--> -       TableScan[table = memory:default.nation] => [nationkey, name, regionkey, comment]
--> -       Filter[filterPredicate = boolean 'false'] => [regionkey_0, name_1, comment_2]
--> -         TableScan[table = memory:default.region] => [regionkey_0, name_1, comment_2]
--> +   Values[] => [name]

-- A lone DISTINCT aggregate becomes two groupings.
SELECT count(DISTINCT regionkey) FROM nation;
-->   Output[columnNames = [_col0]] => [count]
--> -   Aggregate[count := count(DISTINCT regionkey)] => [count]
--> -     TableScan[table = memory:default.nation] => [nationkey, name, regionkey, comment]
--> +   Aggregate[count := count(regionkey)] => [count]
--> +     Aggregate[keys = [regionkey]] => [regionkey]
--> +       TableScan[table = memory:default.nation] => [regionkey]
