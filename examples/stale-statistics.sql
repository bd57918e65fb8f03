-- en: Stale statistics: a table that has grown is still broadcast
-- ru: Устаревшая статистика: таблица выросла, а её всё ещё рассылают
-- simulator-only

-- en: A table of refunds starts small, and is analyzed while it is small. Each worker has 1MB.
-- ru: Таблица возвратов поначалу мала, и статистику по ней собирают именно тогда. У каждого воркера
-- есть 1MB.
SET SESSION query_max_memory_per_node = '1MB';
CREATE SCHEMA memory.shop;
USE memory.shop;
CREATE TABLE items AS SELECT orderkey, quantity FROM tpch.tiny.lineitem;
ANALYZE items;
CREATE TABLE refunds AS
SELECT orderkey, clerk, orderpriority FROM tpch.tiny.orders WHERE orderkey <= 100;
ANALYZE refunds;
-- predict distribution
EXPLAIN WHY SELECT count(*), max(r.clerk), max(r.orderpriority), sum(i.quantity)
FROM items i JOIN refunds r ON i.orderkey = r.orderkey;

-- en: Broadcasting 28 rows is the right choice. Then the table is loaded. INSERT does not touch the
-- statistics.
-- ru: Разослать 28 строк — правильное решение. Затем в таблицу загружают данные. Статистику INSERT
-- не обновляет.
INSERT INTO refunds
SELECT orderkey, clerk, orderpriority FROM tpch.tiny.orders WHERE orderkey > 100;
-- predict outcome
-- expect-error EXCEEDED_LOCAL_MEMORY_LIMIT
SELECT count(*), max(r.clerk), max(r.orderpriority), sum(i.quantity)
FROM items i JOIN refunds r ON i.orderkey = r.orderkey;

-- en: The optimizer still believes in 28 rows, and there are 15,000. Nobody changed the query or
-- the settings, which is why this failure is so puzzling in production. On a real cluster, compare
-- row_count in SHOW STATS with count(*). The cure is to tell the optimizer the truth.
-- ru: Оптимизатор по-прежнему верит в 28 строк, а их уже 15 000. Ни запрос, ни настройки никто не
-- менял, поэтому в продакшене такое падение и ставит в тупик. На настоящем кластере сравните
-- row_count из SHOW STATS с count(*). Чтобы это исправить, нужно сказать оптимизатору правду.
ANALYZE refunds;
-- predict distribution
EXPLAIN WHY SELECT count(*), max(r.clerk), max(r.orderpriority), sum(i.quantity)
FROM items i JOIN refunds r ON i.orderkey = r.orderkey;
-- predict outcome
SELECT count(*), max(r.clerk), max(r.orderpriority), sum(i.quantity)
FROM items i JOIN refunds r ON i.orderkey = r.orderkey;

-- en: The worst case is a staging table that was analyzed while it was empty.
-- ru: Худший случай — промежуточная таблица, по которой статистику собрали, пока она была пуста.
CREATE TABLE staging AS SELECT * FROM refunds WITH NO DATA;
ANALYZE staging;
INSERT INTO staging SELECT * FROM refunds;
-- predict distribution
EXPLAIN WHY SELECT count(*), max(s.clerk), max(s.orderpriority), sum(i.quantity)
FROM items i JOIN staging s ON i.orderkey = s.orderkey;

-- en: A row count of 0 is a figure like any other, and a table of 0 bytes is free to broadcast. An
-- unknown count is quite another thing. Drop the statistics and see.
-- ru: Число строк 0 — такая же оценка, как любая другая, а разослать таблицу в 0 байт ничего не
-- стоит. Неизвестное число строк — совсем другое дело. Удалим статистику и посмотрим.
CALL system.drop_stats('shop', 'staging');
-- predict build
EXPLAIN WHY SELECT count(*), max(s.clerk), max(s.orderpriority), sum(i.quantity)
FROM items i JOIN staging s ON i.orderkey = s.orderkey;

-- en: A table of unknown size is never broadcast by AUTOMATIC. That does not make the plan good:
-- now items is the only side known to be under 100MB, so it is copied in its place. Only true
-- statistics are safe. Make ANALYZE the last step of every load.
-- ru: Таблицу неизвестного размера AUTOMATIC не рассылает никогда. Но хорошим план от этого не стал:
-- теперь только про items известно, что она меньше 100MB, и вместо staging копируется она.
-- Надёжна лишь верная статистика. Заканчивайте каждую загрузку командой ANALYZE.
