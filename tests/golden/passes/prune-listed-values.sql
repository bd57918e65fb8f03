-- LIKE is tried on each value that the connector lists.
SELECT name FROM tpch.tiny.part WHERE container LIKE '%M BOX';
-->   Output[columnNames = [name]] => [name]
-->     Project[] => [name]
-->       Filter[filterPredicate = $like(container, LikePattern '[%M BOX]')] => [name, container]
--> -       TableScan[table = tpch:tiny:part] => [name, container]
--> +       TableScan[table = tpch:tiny:part, (container = varchar(10) 'SM BOX')] => [name, container]
