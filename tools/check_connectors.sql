-- Uses each connector of run_trino.py: joinlab --server 127.0.0.1:8080 -f tools/check_connectors.sql
SELECT count(*) FROM tpcds.tiny.item JOIN tpcds.tiny.promotion ON i_item_sk = p_item_sk;
SHOW STATS FOR tpcds.tiny.reason;

CREATE SCHEMA memory.checked;
CREATE TABLE memory.checked.nation AS TABLE tpch.tiny.nation;

CREATE SCHEMA hive.checked;
CREATE TABLE hive.checked.nation
WITH (partitioned_by = ARRAY['regionkey'], bucketed_by = ARRAY['nationkey'], bucket_count = 4)
AS SELECT nationkey, regionkey FROM tpch.tiny.nation;

CREATE SCHEMA iceberg.checked;
CREATE TABLE iceberg.checked.nation WITH (partitioning = ARRAY['regionkey'])
AS SELECT nationkey, regionkey FROM tpch.tiny.nation;

INSERT INTO memory.checked.nation (nationkey, regionkey) VALUES (25, 0);
INSERT INTO hive.checked.nation VALUES (25, 0);
INSERT INTO iceberg.checked.nation VALUES (25, 0);
ANALYZE hive.checked.nation;
ANALYZE iceberg.checked.nation;

-- Each table has 26 rows, and so has their join.
SHOW STATS FOR memory.checked.nation;
SHOW STATS FOR hive.checked.nation;
SHOW STATS FOR iceberg.checked.nation;
SELECT IF(count(*) = 26, 'OK', fail('The join lost rows'))
FROM memory.checked.nation
JOIN hive.checked.nation USING (nationkey)
JOIN iceberg.checked.nation USING (nationkey);

DROP SCHEMA memory.checked CASCADE;
DROP SCHEMA hive.checked CASCADE;
DROP SCHEMA iceberg.checked CASCADE;
