-- The tables that generated queries read: few distinct keys, with repeats and NULLs.
-- Each INSERT adds a split, so that the rows lie on several workers.
CREATE TABLE keyed (a bigint, b bigint, c integer);
INSERT INTO keyed VALUES (0, 1, 1), (1, 1, 2);
INSERT INTO keyed VALUES (2, 0, 2), (3, 2, 0);
INSERT INTO keyed VALUES (4, 3, 1);
CREATE TABLE repeated (a bigint, b bigint, c integer);
INSERT INTO repeated VALUES (1, 1, 1), (1, 2, NULL), (2, 0, 3);
INSERT INTO repeated VALUES (1, 1, 1), (NULL, 2, 0);
INSERT INTO repeated VALUES (2, NULL, 2), (3, 3, 1);
INSERT INTO repeated VALUES (-1, 2, 7);
CREATE TABLE sparse (a bigint, b bigint, c integer);
INSERT INTO sparse VALUES (NULL, NULL, NULL), (2, NULL, 1);
INSERT INTO sparse VALUES (NULL, 1, NULL), (7, 2, 2);
INSERT INTO sparse VALUES (NULL, NULL, NULL), (0, 1, NULL);
CREATE TABLE single (a bigint, b bigint, c integer);
INSERT INTO single VALUES (1, 2, NULL);
CREATE TABLE vacant (a bigint, b bigint, c integer);
-- These two are bucketed alike, on `a`.
CREATE VIEW ord AS
SELECT orderkey AS a, custkey % 4 AS b, shippriority AS c FROM tpch."sf0.0001".orders WHERE orderkey < 6;
CREATE VIEW line AS
SELECT orderkey AS a, partkey % 3 AS b, linenumber AS c FROM tpch."sf0.0001".lineitem
WHERE orderkey < 5 AND linenumber < 4;
