-- The lesson's: orders, customer
SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- Wide build
SELECT max(c.name), max(c.address), max(c.phone), max(c.comment), sum(c.acctbal)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- Build of keys alone
SELECT count(*) FROM partsupp ps JOIN part p ON ps.partkey = p.partkey;

-- Small build
SELECT sum(ps.supplycost), max(s.name) FROM partsupp ps JOIN supplier s ON ps.suppkey = s.suppkey;

-- Large build, repeated keys
SELECT max(c.name), sum(o.totalprice), max(o.orderdate)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- Filtered build
SELECT max(c.name), max(o.clerk) FROM customer c JOIN orders o ON o.custkey = c.custkey
WHERE o.orderdate < DATE '1994-01-01';

-- Two keys
SELECT sum(b.supplycost), sum(a.availqty)
FROM partsupp a JOIN partsupp b ON a.partkey = b.partkey AND a.suppkey = b.suppkey;

-- Varchar key
SELECT count(*), sum(b.retailprice) FROM part a JOIN part b ON a.name = b.name;

-- Left join
SELECT count(*), max(ps.availqty), sum(ps.supplycost)
FROM supplier s LEFT JOIN partsupp ps ON s.suppkey = ps.suppkey;

-- Full join
SELECT count(*), max(p.name), max(c.comment) FROM part p FULL JOIN customer c ON p.partkey = c.custkey;

-- NOT IN
SELECT count(*) FROM part WHERE partkey NOT IN (SELECT orderkey FROM orders);

-- Three tables
SELECT max(p.name), max(p.type), max(s.address)
FROM partsupp ps JOIN part p ON ps.partkey = p.partkey JOIN supplier s ON ps.suppkey = s.suppkey;
