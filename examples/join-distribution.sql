-- en: BROADCAST or PARTITIONED: three exercises with worked answers
-- ru: BROADCAST или PARTITIONED: три упражнения с разбором

-- en: A hash join builds a table in memory from one input, the build side, and streams the other,
-- the probe side, past it. On a cluster, equal keys must meet on one worker. There are two ways:
-- - BROADCAST, printed in plans as REPLICATED, copies the whole build side to every worker. The
-- probe side stays where it is.
-- - PARTITIONED sends the rows of both sides to the worker that the hash of their key names.
-- ru: Hash join строит в памяти хеш-таблицу по одному входу, build-стороне, и пропускает через неё
-- поток строк второго, probe-стороны. В кластере строки с равными ключами должны встретиться на
-- одном воркере. Добиться этого можно двумя способами:
-- - BROADCAST (в планах — REPLICATED) копирует build-сторону целиком на каждый воркер.
-- Probe-сторона остаётся на месте.
-- - PARTITIONED рассылает строки обеих сторон по воркерам согласно хешу ключа.

-- en: Exercise 1. We join 150,000,000 orders with 150,000 customers on 4 workers. Which
-- distribution does the plan have, which table builds, and why?
-- ru: Упражнение 1. Соединяем 150 000 000 заказов со 150 000 клиентов на 4 воркерах. Какое
-- распределение окажется в плане, какая таблица станет build-стороной и почему?
-- predict distribution
-- predict build
EXPLAIN SELECT o.orderkey, c.name
FROM tpch.sf100.orders o JOIN tpch.sf1.customer c ON o.custkey = c.custkey;

-- en: Find the InnerJoin line: it says REPLICATED. The join's first child is the probe side, a scan
-- of orders in the same fragment, so orders crosses no network. Its second child is the build side:
-- customer, which arrives from fragment 1, whose output partitioning is BROADCAST.
--
-- Trino's plan does not say why. This does:
-- ru: Найдите строку InnerJoin: в ней стоит REPLICATED. Первый потомок JOIN — probe-сторона: скан
-- orders в том же фрагменте, то есть по сети orders не передаётся. Второй потомок — build-сторона:
-- customer приходит из фрагмента 1, у которого Output partitioning равен BROADCAST.
--
-- Причину план Trino не называет. Её покажет EXPLAIN WHY:
EXPLAIN WHY SELECT o.orderkey, c.name
FROM tpch.sf100.orders o JOIN tpch.sf1.customer c ON o.custkey = c.custkey;

-- en: The usual answer is that customer, at 4.58MB, is under join_max_broadcast_table_size (100MB).
-- That is right, but real Trino is subtler: sf100 has no statistics, so no costs were compared at
-- all. A size rule broadcast the one side that is known to be small.
--
-- Exercise 2. Force each distribution in turn. Does the probe side cross the network?
-- ru: Обычно отвечают так: customer занимает 4.58MB, а это меньше join_max_broadcast_table_size
-- (100MB). Ответ верный, но в настоящем Trino всё тоньше: у sf100 нет статистики, поэтому стоимости
-- вообще не сравнивались. Сработало правило размера: рассылается та сторона, про которую известно,
-- что она мала.
--
-- Упражнение 2. Задайте каждое распределение принудительно. Передаётся ли probe-сторона по сети?
SET SESSION join_distribution_type = 'BROADCAST';
EXPLAIN SELECT o.orderkey, c.name
FROM tpch.sf100.orders o JOIN tpch.sf1.customer c ON o.custkey = c.custkey;

-- en: No: this is the plan that AUTOMATIC chose. Now the other way.
-- ru: Нет: это тот же план, который выбрал AUTOMATIC. Теперь второй способ.
SET SESSION join_distribution_type = 'PARTITIONED';
EXPLAIN SELECT o.orderkey, c.name
FROM tpch.sf100.orders o JOIN tpch.sf1.customer c ON o.custkey = c.custkey;

-- en: Now it does. Both children of the join are a RemoteSource, and each table has a fragment of
-- its own with HASH output partitioning, so every order is sent over the network.
--
-- Return to AUTOMATIC, and measure both ways on the 1,500,000 orders of sf1.
-- ru: Теперь передаётся. Оба потомка JOIN — RemoteSource, и у каждой таблицы свой фрагмент с
-- разбиением HASH: по сети уходит каждый заказ.
--
-- Вернём AUTOMATIC и измерим оба способа на 1 500 000 заказов из sf1.
SET SESSION join_distribution_type = 'AUTOMATIC';
USE tpch.sf1;
-- predict lower network_bytes
-- predict lower peak_worker_bytes
COMPARE SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: Exercise 3. Why is BROADCAST cheap on the network, and yet the one that fails on memory?
--
-- It sends 4 copies of the small table, 18.31MB, where PARTITIONED sends both tables once, 30.33MB.
-- But each worker must hold the whole build side and not a quarter of it, so adding workers never
-- makes it fit. Give each worker 5MB, which is 20MB in all: plenty for one copy of customer.
-- ru: Упражнение 3. Почему BROADCAST экономит сеть, но именно он падает по памяти?
--
-- Он передаёт 4 копии маленькой таблицы, 18.31MB, а PARTITIONED — обе таблицы по одному разу,
-- 30.33MB. Зато каждый воркер держит build-сторону целиком, а не её четверть, и сколько воркеров ни
-- добавляй, легче ему не станет. Дадим каждому воркеру по 5MB, всего 20MB: для одной копии customer
-- этого хватает с запасом.
-- simulator-only
SET SESSION query_max_memory_per_node = '5MB';
-- simulator-only
-- predict outcome
-- expect-error EXCEEDED_LOCAL_MEMORY_LIMIT
SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: The cluster is big enough for the data, and still the join fails. The likely cause:
-- a build side that is too large for one worker was broadcast. The cure has two steps.
-- 1. At once, force PARTITIONED for this query, so that each worker holds only its share.
-- ru: Кластеру памяти хватает, а JOIN всё равно падает. Вероятная причина: разослана
-- build-сторона, которая не помещается на один воркер. Лечится это в два шага.
-- 1. Сразу: задать для этого запроса PARTITIONED, чтобы каждый воркер держал только свою долю.
SET SESSION join_distribution_type = 'PARTITIONED';
-- predict outcome
SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: 2. For good, let AUTOMATIC see the danger, and return to it. Usually that means ANALYZE,
-- because the statistics were stale. Here they are right, and it is the limit on broadcasts that
-- does not suit such small workers, so we lower it.
-- ru: 2. Насовсем: сделать так, чтобы AUTOMATIC видел опасность, и вернуться к нему. Обычно для этого
-- нужен ANALYZE, потому что статистика устарела. Здесь она верна, но порог рассылки слишком велик
-- для таких маленьких воркеров, поэтому снизим его.
SET SESSION join_max_broadcast_table_size = '2MB';
SET SESSION join_distribution_type = 'AUTOMATIC';
-- predict distribution
EXPLAIN WHY SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: Where real Trino is subtler than the short version, and the lesson that shows it:
-- - With no statistics at all, AUTOMATIC does not broadcast. It partitions, and builds on the table
-- written second (analyze).
-- - Bad broadcasts come from stale statistics, from underestimates or from forcing
-- (stale-statistics).
-- - Being under 100MB only allows a broadcast. With 4 workers the probe side must also be about 5
-- times the build side (worker-count).
-- - Forcing is not always obeyed: RIGHT and FULL joins partition, and cross joins replicate
-- (outer-joins).
-- - A real worker also holds buffers for the rows that it sends and receives, so on tables this
-- small PARTITIONED saves less memory there than here, or none.
-- ru: В чём настоящий Trino тоньше краткой версии и в каком уроке это увидеть:
-- - Если статистики нет совсем, AUTOMATIC ничего не рассылает. Он выбирает PARTITIONED, а
-- build-стороной делает таблицу, записанную второй (analyze).
-- - Неудачный BROADCAST получается из-за устаревшей статистики, заниженной оценки или
-- принудительной настройки (stale-statistics).
-- - Размер меньше 100MB лишь разрешает рассылку. На 4 воркерах probe-сторона должна быть ещё и
-- примерно в 5 раз больше build-стороны (worker-count).
-- - Настройка действует не всегда: RIGHT и FULL JOIN всегда PARTITIONED, а CROSS JOIN всегда
-- REPLICATED (outer-joins).
-- - Настоящий воркер держит ещё и сетевые буферы, поэтому на таких маленьких таблицах PARTITIONED
-- экономит там меньше памяти, чем здесь, или не экономит вовсе.
