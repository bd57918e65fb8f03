-- Two columns of one name get symbols of different names.
SELECT n.name FROM nation n JOIN region r ON n.regionkey = r.regionkey;
-->   Output[columnNames = [name]] => [name]
-->     Project[] => [name]
--> -     InnerJoin[criteria = (regionkey = regionkey)] => [nationkey, name, regionkey, comment, regionkey, name, comment]
--> +     InnerJoin[criteria = (regionkey = regionkey_0)] => [nationkey, name, regionkey, comment, regionkey_0, name_1, comment_2]
-->         TableScan[table = memory:default.nation] => [nationkey, name, regionkey, comment]
--> -       TableScan[table = memory:default.region] => [regionkey, name, comment]
--> +       TableScan[table = memory:default.region] => [regionkey_0, name_1, comment_2]
