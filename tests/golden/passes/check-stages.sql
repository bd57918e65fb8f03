-- A query that joins 256 tables is refused before their order is searched for.
SELECT * FROM (WITH
  a AS (SELECT x.name FROM region w, region x, region y, region z),
  b AS (SELECT x.name FROM a w, a x, a y, a z),
  c AS (SELECT x.name FROM b w, b x, b y, b z)
  SELECT x.name FROM c w, c x, c y, c z);
--> Query failed (QUERY_HAS_TOO_MANY_STAGES): Number of stages in the query (at least 256) exceeds the allowed maximum (150)

-- A small one passes.
SELECT n.name FROM nation n, region r;
--> No change
