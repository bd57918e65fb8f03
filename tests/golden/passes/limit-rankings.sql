-- The first row of each partition is kept without sorting the rest.
SELECT * FROM (SELECT name, regionkey, row_number() OVER (PARTITION BY regionkey ORDER BY name) AS n FROM nation) WHERE n = 1;
-->   Output[columnNames = [name, regionkey, n]] => [name, regionkey, row_number]
--> -   Filter[filterPredicate = (row_number = bigint '1')] => [name, regionkey, row_number]
--> -     Window[partitionBy = [regionkey], orderBy = [name ASC NULLS LAST], row_number := row_number() RANGE UNBOUNDED_PRECEDING CURRENT_ROW] => [name, regionkey, row_number]
--> -       TableScan[table = memory:default.nation] => [name, regionkey]
--> +   TopNRanking[partitionBy = [regionkey], orderBy = [name ASC NULLS LAST], limit = 1, row_number := ROW_NUMBER] => [name, regionkey, row_number]
--> +     TableScan[table = memory:default.nation] => [name, regionkey]

-- Without ORDER BY, rows are numbered as they arrive.
SELECT row_number() OVER (PARTITION BY regionkey) FROM nation;
-->   Output[columnNames = [_col0]] => [row_number]
-->     Project[] => [row_number]
--> -     Window[partitionBy = [regionkey], row_number := row_number() RANGE UNBOUNDED_PRECEDING CURRENT_ROW] => [regionkey, row_number]
--> +     RowNumber[partitionBy = [regionkey], row_number := row_number()] => [regionkey, row_number]
-->         TableScan[table = memory:default.nation] => [regionkey]
