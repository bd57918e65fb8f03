-- en: Stale statistics: a table that has grown is still broadcast
-- ru: Устаревшая статистика: таблица выросла, а её всё ещё рассылают
-- simulator-only
-- lesson-format 2

-- en: When Trino itself writes to Hive or Iceberg, it keeps the statistics up. They go stale when
-- another program adds files to a Hive table. A server cannot play that program, so this lesson
-- runs in the simulator, where a write to the memory catalog counts as such a load.
--
-- A table of orders starts small, and is analyzed while it is small. Each worker has 80MB.
-- ru: Когда в Hive или Iceberg пишет сам Trino, он обновляет и статистику. Устаревает она, когда
-- файлы в таблицу Hive добавляет другая программа. Сервер за такую программу сыграть не может,
-- поэтому урок идёт на симуляторе: здесь запись в каталог memory считается загрузкой со стороны.
--
-- Таблица заказов поначалу мала, и статистику по ней собирают именно тогда. У каждого воркера есть
-- 80MB.
SET SESSION query_max_memory_per_node = '80MB';
CREATE SCHEMA memory.shop;
USE memory.shop;
CREATE TABLE customer AS SELECT custkey, name FROM tpch.sf1.customer;
ANALYZE customer;
CREATE TABLE orders AS
SELECT custkey, clerk, orderpriority FROM tpch.sf1.orders WHERE orderkey <= 100;
ANALYZE orders;
-- predict build
EXPLAIN WHY SELECT count(*), max(o.clerk), max(o.orderpriority), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- en: Broadcasting 28 rows is the right choice. Then the rest is loaded, behind Trino's back.
-- ru: Разослать 28 строк — правильное решение. Затем в обход Trino загружают всё остальное.
INSERT INTO orders
SELECT custkey, clerk, orderpriority FROM tpch.sf1.orders WHERE orderkey > 100;
-- predict outcome
-- expect-error EXCEEDED_LOCAL_MEMORY_LIMIT
SELECT count(*), max(o.clerk), max(o.orderpriority), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- en: The optimizer still believes in 28 rows, and there are 1,500,000. Nobody changed the query or
-- the settings, which is why this failure is so puzzling in production. On a real cluster, compare
-- row_count in SHOW STATS with count(*). The cure is to tell the optimizer the truth.
-- ru: Оптимизатор по-прежнему верит в 28 строк, а их уже 1 500 000. Ни запрос, ни настройки никто
-- не менял, поэтому в продакшене такое падение и ставит в тупик. На настоящем кластере сравните
-- row_count из SHOW STATS с count(*). Чтобы это исправить, нужно сказать оптимизатору правду.
ANALYZE orders;
-- predict build
-- predict outcome
SELECT count(*), max(o.clerk), max(o.orderpriority), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- en: Now customer is the side that is copied. The worst case is a staging table that was analyzed
-- while it was empty.
-- ru: Теперь рассылается customer. Худший случай — промежуточная таблица, по которой статистику
-- собрали, пока она была пуста.
CREATE TABLE staging AS SELECT * FROM orders WITH NO DATA;
ANALYZE staging;
INSERT INTO staging SELECT * FROM orders;
-- predict build
EXPLAIN WHY SELECT count(*), max(o.clerk), max(o.orderpriority), max(c.name)
FROM customer c JOIN staging o ON o.custkey = c.custkey;

-- en: A row count of 0 is a figure like any other, and a table of 0 bytes is free to broadcast. An
-- unknown count is quite another thing. Drop the statistics and see.
-- ru: Число строк 0 — такая же оценка, как любая другая, а разослать таблицу в 0 байт ничего не
-- стоит. Неизвестное число строк — совсем другое дело. Удалим статистику и посмотрим.
CALL system.drop_stats('shop', 'staging');
-- predict build
EXPLAIN WHY SELECT count(*), max(o.clerk), max(o.orderpriority), max(c.name)
FROM customer c JOIN staging o ON o.custkey = c.custkey;

-- en: AUTOMATIC never broadcasts a table of unknown size. It copies the side that is known to be
-- under 100MB, and this time that happens to be the smaller one; in the lesson analyze it is not.
-- Only true statistics are safe. Make ANALYZE the last step of every load from outside.
-- ru: Таблицу неизвестного размера AUTOMATIC не рассылает никогда. Он копирует ту сторону, про
-- которую известно, что она меньше 100MB. На этот раз она и вправду меньше, а в уроке analyze —
-- нет. Надёжна лишь верная статистика: заканчивайте каждую загрузку со стороны командой ANALYZE.

-- en: Task. Overnight, something has happened to the statistics of one of the tables.
-- ru: Задание. За ночь со статистикой одной из таблиц что-то случилось.
CALL system.set_stats('shop', 'customer', 2e9);

-- en: The query now builds on the larger table. Find out why, and have the smaller one broadcast.
-- ru: Теперь build-стороной стала большая таблица. Выясните почему и добейтесь рассылки меньшей.

-- task-hint
-- en: Compare row_count in SHOW STATS with count(*), for both tables.
-- ru: Сравните row_count из SHOW STATS с count(*) для обеих таблиц.

-- task-query truth
-- task-locks join_distribution_type
-- expect-that distribution = REPLICATED
-- expect-that peak_worker_bytes < 20MB
SELECT count(*), max(o.clerk), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- task-solution
-- en: Too high a count misleads as much as too low a one.
-- ru: Завышенное число строк вредит не меньше заниженного.
ANALYZE customer;
-- task-solution
SELECT count(*), max(o.clerk), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;
