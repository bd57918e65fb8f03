-- A constant that has come out of a subquery is worked into the expression that reads it.
SELECT c + 1 FROM region CROSS JOIN (VALUES 5) t (c);
-->   Output[columnNames = [_col0]] => [expr]
--> -   Project[expr := $operator$add(integer '5', integer '1')] => [expr]
--> +   Project[expr := integer '6'] => [expr]
-->       TableScan[table = memory:default.region] => []
