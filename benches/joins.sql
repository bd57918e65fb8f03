-- orders, customer
SELECT count(*) AS n, sum(o.orderkey), max(c.name) FROM orders o JOIN customer c ON o.custkey = c.custkey;
-- grouped by a build column
SELECT c.mktsegment, sum(o.totalprice) FROM orders o JOIN customer c ON o.custkey = c.custkey GROUP BY c.mktsegment;
-- lineitem, part
SELECT count(*) AS n, sum(p.retailprice * l.quantity) FROM lineitem l JOIN part p ON l.partkey = p.partkey;
-- two keys
SELECT sum(ps.supplycost * l.quantity) FROM lineitem l JOIN partsupp ps ON l.partkey = ps.partkey AND l.suppkey = ps.suppkey;
-- string key
SELECT count(*) AS n, sum(b.acctbal) FROM customer a JOIN customer b ON a.phone = b.phone;
-- left join
SELECT count(*) AS n, count(c.name) AS named FROM orders o LEFT JOIN customer c ON o.custkey = c.custkey AND c.acctbal > 0;
-- large build
SELECT count(*) AS n, sum(l.quantity), max(o.orderdate) FROM lineitem l JOIN orders o ON l.orderkey = o.orderkey;
-- selective build
SELECT count(*) AS n, sum(l.extendedprice) FROM lineitem l JOIN part p ON l.partkey = p.partkey WHERE p.size = 7;
-- repeated keys
SELECT count(*) AS n, sum(ps.supplycost) FROM lineitem l JOIN partsupp ps ON l.partkey = ps.partkey;
-- three tables
SELECT n.name, sum(l.quantity) FROM lineitem l JOIN supplier s ON l.suppkey = s.suppkey JOIN nation n ON s.nationkey = n.nationkey GROUP BY n.name;
-- anti join
SELECT count(*) AS n FROM customer c WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.custkey = c.custkey);
-- full join
SELECT count(c.custkey) AS customers, count(o.orderkey) AS orders FROM orders o FULL JOIN customer c ON o.custkey = c.custkey;
