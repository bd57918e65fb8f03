-- A LIMIT too large for Trino's TopN is answered, with a notice.
SELECT name FROM region WHERE regionkey < 2 ORDER BY name LIMIT 3000000000;
-->   name
--> ---------
-->  AFRICA
-->  AMERICA
--> (2 rows)
--> Trino 481 would refuse this query: after ORDER BY, its LIMIT and OFFSET may add up to 2147483647 at most.

-- So is a DISTINCT that is ordered by an expression over its own columns.
SELECT DISTINCT regionkey, regionkey + 1 FROM region WHERE regionkey < 2 ORDER BY regionkey + 1;
-->  regionkey | _col1
--> -----------+-------
-->          0 |     1
-->          1 |     2
--> (2 rows)
--> Trino 481 would refuse this query: after SELECT DISTINCT, ORDER BY cannot compute from a column of the select list. Order by position.

-- Trino takes that expression if its column is not selected, and there is no notice.
SELECT DISTINCT regionkey + 1 FROM region WHERE regionkey < 2 ORDER BY regionkey + 1;
-->  _col0
--> -------
-->      1
-->      2
--> (2 rows)

-- A FULL join to a LATERAL subquery that stands alone is an ordinary join.
SELECT count(*) FROM region r FULL JOIN LATERAL (SELECT 3 AS k) s ON r.regionkey = s.k;
-->  _col0
--> -------
-->      5
--> (1 row)
--> Trino 481 would refuse this query, as it cannot turn one of its subqueries into a join.

-- A grouping above a correlated inequality moves above the join.
SELECT count(*) FROM region r WHERE EXISTS (SELECT 1 FROM nation n WHERE n.nationkey + n.regionkey < r.regionkey GROUP BY n.name);
-->  _col0
--> -------
-->      4
--> (1 row)
--> Trino 481 would refuse this query, as it cannot turn one of its subqueries into a join.

-- WITH TIES is ranked for each outer row.
SELECT min((SELECT n.name FROM nation n WHERE n.regionkey = r.regionkey ORDER BY n.name FETCH FIRST 1 ROW WITH TIES)) FROM region r;
-->   _col0
--> ---------
-->  ALGERIA
--> (1 row)
--> Trino 481 would refuse this query, as it cannot turn one of its subqueries into a join.

-- An aggregate with FILTER reads the outer row's array.
SELECT (SELECT sum(e) FILTER (WHERE e > 1) FROM UNNEST(ks) k (e)) FROM (SELECT array_agg(regionkey) AS ks FROM region);
-->  _col0
--> -------
-->      9
--> (1 row)
--> Trino 481 would refuse this query, as it cannot turn one of its subqueries into a join.

-- A write gets the notice too, and the next statement does not.
CREATE TABLE sums AS SELECT (SELECT sum(n.nationkey + r.regionkey) FROM nation n) AS s FROM region r;
--> CREATE TABLE: 5 rows
--> Trino 481 would refuse this query, as it cannot turn one of its subqueries into a join.
SELECT min(s) FROM sums;
-->  _col0
--> -------
-->    300
--> (1 row)

-- VALUES may hold a subquery.
VALUES (SELECT max(regionkey) FROM region), 2;
-->  _col0
--> -------
-->      4
-->      2
--> (2 rows)
--> Trino 481 would refuse this query, as VALUES holds a subquery.
