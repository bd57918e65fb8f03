-- A filter on one key is applied to both sides.
SELECT n.name FROM nation n JOIN region r ON n.regionkey = r.regionkey WHERE r.regionkey < 2;
-->   Output[columnNames = [name]] => [name]
-->     Project[] => [name]
--> -     Filter[filterPredicate = (regionkey < bigint '2')] => [name, regionkey]
--> -       InnerJoin[criteria = (regionkey = regionkey_0)] => [name, regionkey]
--> +     InnerJoin[criteria = (regionkey = regionkey_0)] => [name, regionkey]
--> +       Filter[filterPredicate = (regionkey < bigint '2')] => [name, regionkey]
-->           TableScan[table = memory:default.nation] => [name, regionkey]
--> +       Filter[filterPredicate = (regionkey_0 < bigint '2')] => [regionkey_0]
-->           TableScan[table = memory:default.region] => [regionkey_0]

-- A filter that no padded row can pass makes a LEFT join inner.
SELECT n.name FROM nation n LEFT JOIN region r ON n.regionkey = r.regionkey WHERE r.name = 'ASIA';
-->   Output[columnNames = [name]] => [name]
-->     Project[] => [name]
--> -     Filter[filterPredicate = (name_1 = varchar(25) 'ASIA')] => [name, name_1]
--> -       LeftJoin[criteria = (regionkey = regionkey_0)] => [name, name_1]
--> -         TableScan[table = memory:default.nation] => [name, regionkey]
--> +     InnerJoin[criteria = (regionkey = regionkey_0)] => [name, name_1]
--> +       TableScan[table = memory:default.nation] => [name, regionkey]
--> +       Filter[filterPredicate = (name_1 = varchar(25) 'ASIA')] => [regionkey_0, name_1]
-->           TableScan[table = memory:default.region] => [regionkey_0, name_1]

-- In ON, a condition on the outer side decides only which rows match, and stays in the join.
SELECT n.name, r.name FROM nation n LEFT JOIN region r ON n.regionkey = r.regionkey AND n.name > 'K';
--> No change

-- A condition that may fail does not go below a join.
SELECT n.name FROM nation n JOIN region r ON n.regionkey = r.regionkey WHERE 10 / n.nationkey > 1;
-->   Output[columnNames = [name]] => [name]
-->     Project[] => [name]
--> -     Filter[filterPredicate = ($operator$divide(bigint '10', nationkey) > bigint '1')] => [nationkey, name]
--> -       InnerJoin[criteria = (regionkey = regionkey_0)] => [nationkey, name]
--> -         TableScan[table = memory:default.nation] => [nationkey, name, regionkey]
--> -         TableScan[table = memory:default.region] => [regionkey_0]
--> +     InnerJoin[criteria = (regionkey = regionkey_0), filter = ($operator$divide(bigint '10', nationkey) > bigint '1')] => [nationkey, name]
--> +       TableScan[table = memory:default.nation] => [nationkey, name, regionkey]
--> +       TableScan[table = memory:default.region] => [regionkey_0]
