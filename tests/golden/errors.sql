-- An error points where Trino's does. Columns count characters, not bytes.
USE tpch.tiny;
SELECT name,
  nothing FROM nation;
--> Query failed (COLUMN_NOT_FOUND): line 2:3: Column 'nothing' cannot be resolved
SELECT 'я', nothing
FROM nation;
--> Query failed (COLUMN_NOT_FOUND): line 1:13: Column 'nothing' cannot be resolved
SELECT * FROM tpch.tiny.nothing;
--> Query failed (TABLE_NOT_FOUND): line 1:15: Table 'tpch.tiny.nothing' does not exist
SELECT 1 + nothing(name) FROM nation;
--> Query failed (FUNCTION_NOT_FOUND): line 1:12: Function 'nothing' not registered
SELECT name FROM nation WHERE (nationkey)   = '1';
--> Query failed (TYPE_MISMATCH): line 1:45: Cannot apply operator: bigint = varchar(1)
SELECT 1, CAST(1 AS date);
--> Query failed (TYPE_MISMATCH): line 1:11: Cannot cast integer to date
SELECT count(*), name FROM nation;
--> Query failed (EXPRESSION_NOT_AGGREGATE): line 1:18: 'name' must be an aggregate expression or appear in GROUP BY clause
SELECT name FROM nation ORDER BY 2;
--> Query failed (INVALID_COLUMN_REFERENCE): line 1:34: ORDER BY position 2 is not in select list
SELECT * FROM (SELECT * FROM (SELECT name, FROM nation));
--> Query failed (SYNTAX_ERROR): line 1:44: mismatched input 'FROM'. Expecting: an expression
SELECT 1 IN (SELECT 1 +);
--> Query failed (SYNTAX_ERROR): line 1:24: mismatched input ')'. Expecting: an expression
SELECT 1 +;
--> Query failed (SYNTAX_ERROR): line 1:11: mismatched input '<EOF>'. Expecting: an expression

-- A misspelt name gets the nearest one.
USE tpch.tiny;
SELECT natoinkey FROM nation;
--> Query failed (COLUMN_NOT_FOUND): line 1:8: Column 'natoinkey' cannot be resolved. Did you mean 'nationkey'?
SELECT n.nmae FROM nation n;
--> Query failed (COLUMN_NOT_FOUND): line 1:8: Column 'n.nmae' cannot be resolved. Did you mean 'n.name'?
SELECT x.name FROM nation n;
--> Query failed (COLUMN_NOT_FOUND): line 1:8: Column 'x.name' cannot be resolved. Did you mean 'n.name'?
SELECT * FROM natoin;
--> Query failed (TABLE_NOT_FOUND): line 1:15: Table 'tpch.tiny.natoin' does not exist. Did you mean 'nation'?
WITH totals AS (SELECT 1) SELECT * FROM total;
--> Query failed (TABLE_NOT_FOUND): line 1:41: Table 'tpch.tiny.total' does not exist. Did you mean 'totals'?
SELECT lenght(name) FROM nation;
--> Query failed (FUNCTION_NOT_FOUND): line 1:8: Function 'lenght' not registered. Did you mean 'length'?
SELECT coalesec(1, 2);
--> Query failed (FUNCTION_NOT_FOUND): line 1:8: Function 'coalesec' not registered. Did you mean 'coalesce'?
SELECT CAST(1 AS varchr);
--> Query failed (TYPE_MISMATCH): line 1:8: Unknown type: varchr. Did you mean 'varchar'?
SELECT * FROM nation JOIN region USING (regionky);
--> Query failed (COLUMN_NOT_FOUND): line 1:41: Column 'regionky' is missing from left side of join. Did you mean 'regionkey'?

-- A habit from a word processor or from another dialect is named.
USE tpch.tiny;
SELECT ‘ASIA’;
--> Query failed (SYNTAX_ERROR): line 1:8: ‘ is a typographic quote; write 'text' and "names" with straight quotes
SELECT “name” FROM region;
--> Query failed (SYNTAX_ERROR): line 1:8: “ is a typographic quote; write 'text' and "names" with straight quotes
SELECT 'ASIA’ FROM region;
--> Query failed (SYNTAX_ERROR): line 1:8: Unterminated string literal. ’ is a typographic quote; write 'text' and "names" with straight quotes
SELECT name AS страна FROM nation;
--> Query failed (SYNTAX_ERROR): line 1:16: mismatched input 'с'. A name with letters outside A-Z needs double quotes
SELECT 1 FROM region WHERE name = "ASIA";
--> Query failed (COLUMN_NOT_FOUND): line 1:35: Column 'asia' cannot be resolved. Double quotes make a name; text goes in single quotes
SELECT 1::bigint;
--> Query failed (SYNTAX_ERROR): line 1:9: Trino has no '::'; write CAST(value AS type)
SELECT 1 LIMIT 1 OFFSET 1;
--> Query failed (SYNTAX_ERROR): line 1:18: mismatched input 'OFFSET'. In Trino, OFFSET comes before LIMIT
SELECT regionkey + 1 AS k FROM nation GROUP BY k;
--> Query failed (COLUMN_NOT_FOUND): line 1:48: Column 'k' cannot be resolved. GROUP BY cannot use an alias; repeat its expression, or write its position, 1
SELECT 1 FROM nation JOIN region;
--> Query failed (SYNTAX_ERROR): line 1:27: JOIN needs ON or USING; without a condition, write CROSS JOIN

-- What only Trino has is refused by name.
USE tpch.tiny;
SELECT * FROM region MATCH_RECOGNIZE (PATTERN (a{2,3} | b) DEFINE a AS true);
--> Query failed (NOT_SUPPORTED): line 1:22: MATCH_RECOGNIZE is not supported
WITH FUNCTION f(x bigint) RETURNS bigint RETURN x SELECT f(1);
--> Query failed (NOT_SUPPORTED): line 1:1: WITH FUNCTION is not supported
SELECT * FROM TABLE(sequence(start => 1, stop => 3));
--> Query failed (NOT_SUPPORTED): line 1:1: A table function is not supported
SELECT * FROM JSON_TABLE('[]', 'lax $' COLUMNS (a bigint));
--> Query failed (NOT_SUPPORTED): line 1:15: JSON_TABLE is not supported
SELECT * FROM region FOR VERSION AS OF 1;
--> Query failed (NOT_SUPPORTED): line 1:22: FOR VERSION AS OF or FOR TIMESTAMP AS OF is not supported
SELECT TIMESTAMP '2020-01-01 00:00:00.123456789';
--> Query failed (NOT_SUPPORTED): line 1:8: A timestamp with more than 6 fractional digits is not supported
SELECT json_value('{"a": 1}', 'lax $.a' RETURNING bigint DEFAULT 0 ON EMPTY);
--> Query failed (NOT_SUPPORTED): Trino has json_value(varchar(8), varchar(7), integer), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work
SELECT json_object(KEY 'a' VALUE 1, 'b' : 2 ABSENT ON NULL);
--> Query failed (NOT_SUPPORTED): Trino has json_object(varchar(1), integer, varchar(1), integer), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work
SELECT reduce_agg(regionkey, 0, (s, x) -> s + x, (a, b) -> a + b) FROM region;
--> Query failed (NOT_SUPPORTED): Trino has reduce_agg(bigint, bigint, function(bigint,bigint,bigint), function(bigint,bigint,bigint)), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work
SELECT IPADDRESS '10.0.0.1';
--> Query failed (NOT_SUPPORTED): line 1:8: Trino has the type ipaddress, but joinlab has no values of it

-- A correlation that no join can express is refused.
SELECT (SELECT count(*) FROM region r FULL JOIN nation m ON m.regionkey = n.regionkey) FROM nation n;
--> Query failed (NOT_SUPPORTED): line 1:9: Given correlated subquery is not supported
