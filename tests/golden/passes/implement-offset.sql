-- OFFSET numbers the rows and drops the first.
SELECT name FROM region OFFSET 2;
-->   Output[columnNames = [name]] => [name]
--> -   Offset[count = 2] => [name]
--> -     TableScan[table = memory:default.region] => [name]
--> +   Project[] => [name]
--> +     Filter[filterPredicate = (row_number > bigint '2')] => [name, row_number]
--> +       RowNumber[row_number := row_number()] => [name, row_number]
--> +         TableScan[table = memory:default.region] => [name]
