-- en: Partition pruning: rows that are never read
-- ru: Отсечение партиций: строки, которые не нужно читать
-- lesson-format 2

-- en: A Hive table may keep its rows in partitions, one folder for each value of a key. That has
-- nothing to do with a PARTITIONED join. Let us keep 150,000 orders by their year.
--
-- With --server, the lesson replaces the schema hive.joinlab_lesson.
-- ru: Таблица Hive может хранить строки по партициям: по одному каталогу на каждое значение ключа. С
-- распределением PARTITIONED это никак не связано. Разложим 150 000 заказов по годам.
--
-- С флагом --server урок пересоздаст схему hive.joinlab_lesson.
DROP SCHEMA IF EXISTS hive.joinlab_lesson CASCADE;
CREATE SCHEMA hive.joinlab_lesson;
USE hive.joinlab_lesson;
CREATE TABLE customer AS SELECT custkey, name, address FROM tpch."sf0.1".customer;
CREATE TABLE orders WITH (partitioned_by = ARRAY['orderyear']) AS
SELECT custkey, totalprice, orderdate, year(orderdate) AS orderyear FROM tpch."sf0.1".orders;
SELECT * FROM "orders$partitions" ORDER BY orderyear;

-- en: Over all the years there are 10 orders for each customer.
-- ru: За все годы на каждого клиента приходится 10 заказов.
-- predict build
-- show-lines Join 1 of, Probe, Build, Statistics, known, Partitions
EXPLAIN WHY SELECT max(c.name), max(c.address), sum(o.totalprice)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: Now ask for the last year alone, by the partition key.
-- ru: Теперь запросим только последний год — по ключу партиционирования.
-- predict build
-- show-lines Join 1 of, Probe, Build, Statistics, known, Partitions
EXPLAIN WHY SELECT max(c.name), max(c.address), sum(o.totalprice)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE o.orderyear = 1998;

-- en: The connector dropped the other partitions before any row was read, and told the optimizer
-- the size of the one that is left. That is now the smaller side, so it builds.
--
-- The same year can be asked for by the date. Hive does not know that orderyear was made from it.
-- ru: Коннектор отбросил остальные партиции, не прочитав ни строки, и сообщил оптимизатору размер
-- оставшейся. Теперь меньшая сторона — она, и build-стороной становится она же.
--
-- Тот же год можно задать и датой. Но Hive не знает, что orderyear получен из неё.
-- show-lines Join 1 of, Probe, Build, Statistics, known, Partitions
EXPLAIN WHY SELECT max(c.name), max(c.address), sum(o.totalprice)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE o.orderdate >= DATE '1998-01-01';

-- en: The join is much the same, but orders is now filtered and not pruned: every partition is
-- read, and most of its rows are thrown away. Only a condition on the partition key saves reading.
-- Iceberg differs here: it knows which column a partition was made from.
--
-- Task. This query wants one month. Make it read less.
-- ru: Соединение почти не изменилось, но orders теперь фильтруется, а не отсекается: читаются все
-- партиции, и большая часть строк выбрасывается. Сэкономить на чтении позволяет только условие на
-- ключ партиционирования. В Iceberg иначе: он знает, из какого столбца получена партиция.
--
-- Задание. Этому запросу нужен один месяц. Сделайте так, чтобы он читал меньше.

-- task-hint
-- en: A condition that changes no answer may still tell the connector something.
-- ru: Условие, которое не меняет ответа, всё же может кое-что подсказать коннектору.

-- task-query prune
-- expect-that cpu_ms < 7
SELECT max(c.name), sum(o.totalprice)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE o.orderdate BETWEEN DATE '1995-03-01' AND DATE '1995-03-31';

-- task-solution
-- en: Say the year again, by the partition key.
-- ru: Укажем год ещё раз — по ключу партиционирования.
SELECT max(c.name), sum(o.totalprice)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE o.orderdate BETWEEN DATE '1995-03-01' AND DATE '1995-03-31' AND o.orderyear = 1995;
