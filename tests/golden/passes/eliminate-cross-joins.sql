-- Each table comes after one with which it has a condition.
SELECT s.name FROM supplier s, region r, nation n WHERE s.nationkey = n.nationkey AND n.regionkey = r.regionkey;
-->   Output[columnNames = [name]] => [name]
--> -   InnerJoin[criteria = (nationkey = nationkey_2) AND (regionkey = regionkey_4)] => [name]
--> -     CrossJoin[] => [name, nationkey, regionkey]
--> -       TableScan[table = memory:default.supplier] => [name, nationkey]
--> +   Project[] => [name]
--> +     InnerJoin[criteria = (regionkey_4 = regionkey)] => [name, nationkey, nationkey_2, regionkey_4, regionkey]
--> +       InnerJoin[criteria = (nationkey = nationkey_2)] => [name, nationkey, nationkey_2, regionkey_4]
--> +         TableScan[table = memory:default.supplier] => [name, nationkey]
--> +         TableScan[table = memory:default.nation] => [nationkey_2, regionkey_4]
-->         TableScan[table = memory:default.region] => [regionkey]
--> -     TableScan[table = memory:default.nation] => [nationkey_2, regionkey_4]

-- With no reordering, the cross join stays.
SET SESSION join_reordering_strategy = 'NONE';
SELECT s.name FROM supplier s, region r, nation n WHERE s.nationkey = n.nationkey AND n.regionkey = r.regionkey;
--> No change
