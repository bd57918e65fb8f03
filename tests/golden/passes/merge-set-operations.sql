-- Under a UNION, a branch needs no DISTINCT of its own.
SELECT name FROM region UNION (SELECT DISTINCT name FROM nation);
-->   Output[columnNames = [name]] => [name]
-->     Aggregate[keys = [name]] => [name]
-->       Union[] => [name]
-->         TableScan[table = memory:default.region] => [name_0]
--> -       Aggregate[keys = [name_1]] => [name_1]
--> -         TableScan[table = memory:default.nation] => [name_1]
--> +       TableScan[table = memory:default.nation] => [name_1]

-- A chain of EXCEPTs is one operation.
SELECT name FROM region EXCEPT SELECT name FROM nation EXCEPT SELECT name FROM supplier;
-->   Output[columnNames = [name]] => [name]
-->     Except[isDistinct = true] => [name]
--> -     Except[isDistinct = true] => [name_0]
--> -       TableScan[table = memory:default.region] => [name_1]
--> -       TableScan[table = memory:default.nation] => [name_2]
--> +     TableScan[table = memory:default.region] => [name_1]
--> +     TableScan[table = memory:default.nation] => [name_2]
-->       TableScan[table = memory:default.supplier] => [name_5]
