-- en: BROADCAST or PARTITIONED: three exercises with worked answers
-- ru: BROADCAST или PARTITIONED: три упражнения с разбором
-- lesson-format 2

-- en: A hash join builds a table in memory from one input, the build side, and streams the other,
-- the probe side, past it. On a cluster, equal keys must meet on one worker. There are two ways:
-- - BROADCAST, printed in plans as REPLICATED, copies the whole build side to every worker. The
-- probe side stays where it is.
-- - PARTITIONED sends the rows of both sides to the worker that the hash of their key names.
--
-- joinlab plans as Trino 481 does. Another release may print or choose differently.
-- ru: Hash join строит в памяти хеш-таблицу по одному входу, build-стороне, и пропускает через неё
-- поток строк второго, probe-стороны. В кластере строки с равными ключами должны встретиться на
-- одном воркере. Добиться этого можно двумя способами:
-- - BROADCAST (в планах — REPLICATED) копирует build-сторону целиком на каждый воркер.
-- Probe-сторона остаётся на месте.
-- - PARTITIONED рассылает строки обеих сторон по воркерам согласно хешу ключа.
--
-- joinlab строит планы так же, как Trino 481. В другой версии план может выглядеть иначе.

-- en: Exercise 1. We join 150,000,000 orders with 150,000 customers on 4 workers. Which
-- distribution does the plan have, which table builds, and why?
-- ru: Упражнение 1. Соединяем 150 000 000 заказов со 150 000 клиентов на 4 воркерах. Какое
-- распределение окажется в плане, какая таблица станет build-стороной и почему?
-- predict distribution
-- predict build
-- show-lines Fragment, Output partitioning, Join[, Scan, RemoteSource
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
-- That is right, but it is not all: sf100 has no statistics, so no costs were compared. A size rule
-- broadcast the one side that is known to be small.
--
-- Exercise 2. Force each distribution in turn. Does the probe side cross the network? BROADCAST
-- gives the plan that you have just read, where it does not. Now the other way.
-- ru: Обычно отвечают так: customer занимает 4.58MB, а это меньше join_max_broadcast_table_size
-- (100MB). Ответ верный, но неполный: у sf100 нет статистики, поэтому стоимости вообще не
-- сравнивались. Сработало правило размера: рассылается та сторона, про которую известно, что она
-- мала.
--
-- Упражнение 2. Задайте каждое распределение принудительно. Передаётся ли probe-сторона по сети?
-- BROADCAST даёт уже знакомый вам план, и в нём она не передаётся. Попробуем второй способ.
SET SESSION join_distribution_type = 'PARTITIONED';
-- show-lines Fragment, Output partitioning, Join[, Scan, RemoteSource
EXPLAIN SELECT o.orderkey, c.name
FROM tpch.sf100.orders o JOIN tpch.sf1.customer c ON o.custkey = c.custkey;

-- en: Now it does. Both inputs of the join come from a RemoteSource, and each table has a fragment
-- of its own with HASH output partitioning.
--
-- But must every order be sent? The scan of orders has dynamicFilters: once customer is read, its
-- keys are passed to that scan, which may then drop the orders that cannot match. Here that is 99%
-- of them. Take both tables 100 times smaller, and measure with the filter off and on.
-- ru: Теперь передаётся. Оба входа JOIN приходят из RemoteSource, и у каждой таблицы свой фрагмент
-- с разбиением HASH.
--
-- Но обязательно ли отправлять каждый заказ? У скана orders есть dynamicFilters: когда customer
-- прочитана, её ключи передаются в этот скан, и он может отбросить заказы, у которых заведомо нет
-- пары. Здесь таких 99%. Уменьшим обе таблицы в 100 раз и измерим трафик без фильтра и с ним.
-- predict lower network_bytes
COMPARE (enable_dynamic_filtering IN (false, true))
SELECT count(*), sum(o.orderkey), max(c.name)
FROM tpch.sf1.orders o JOIN tpch.tiny.customer c ON o.custkey = c.custkey;

-- en: The filter changed nothing: PARTITIONED still sends every order. A filter helps only the
-- splits that start after it has arrived, and tpch starts all of its splits at once. So on tpch,
-- the answer to exercise 2 stands. Other connectors can wait for the filter, as memory and Iceberg
-- do. See what tpch would send if it waited.
-- ru: Фильтр ничего не изменил: при PARTITIONED по сети по-прежнему уходит каждый заказ. Фильтр
-- действует только на сплиты, которые начали читать после его прихода, а tpch запускает все сплиты
-- сразу. Так что для tpch ответ на упражнение 2 остаётся в силе. Другие коннекторы, например memory
-- и Iceberg, умеют дожидаться фильтра. Посмотрим, что было бы, если бы его дожидался и tpch.
COMPARE (scans_wait_for_dynamic_filters IN (true))
SELECT count(*), sum(o.orderkey), max(c.name)
FROM tpch.sf1.orders o JOIN tpch.tiny.customer c ON o.custkey = c.custkey;

-- en: The plan is the same, and PARTITIONED sends 309.29kB in place of 25.80MB. A plan says that
-- the probe side is shuffled; only a run says how much of it.
--
-- Exercise 3. Why is BROADCAST cheap on the network, and yet the one that fails on memory?
--
-- It sends 4 copies of the build side and nothing else. But each worker must hold that side whole,
-- not a quarter of it, so adding workers never makes it fit. Let orders of sf1 be the build side:
-- it is under 100MB, and customer of sf10 has no statistics. Give each worker 95MB, which is 380MB
-- in all.
-- ru: План тот же, а PARTITIONED передаёт 309.29kB вместо 25.80MB. Из плана видно, что
-- probe-сторона идёт по сети, но какая её часть — покажет только запуск.
--
-- Упражнение 3. Почему BROADCAST экономит сеть, но именно он падает по памяти?
--
-- По сети идут только 4 копии build-стороны. Зато каждый воркер держит эту сторону целиком, а не её
-- четверть, и сколько воркеров ни добавляй, легче ему не станет. Пусть build-стороной будет orders
-- из sf1: она меньше 100MB, а у customer из sf10 статистики нет. Дадим каждому воркеру по 95MB,
-- всего 380MB.
SET SESSION join_distribution_type = 'AUTOMATIC';
SET SESSION query_max_memory_per_node = '95MB';
-- predict outcome
-- expect-error EXCEEDED_LOCAL_MEMORY_LIMIT
SELECT count(*), max(o.clerk), max(o.orderpriority)
FROM tpch.sf10.customer c JOIN tpch.sf1.orders o ON o.custkey = c.custkey;

-- en: The cluster is big enough for the data, and still the join fails. The optimizer has only an
-- estimate of the rows' size, a hash table takes more room than its rows, and the memory limit
-- plays no part in planning. The cure has two steps.
-- 1. For now, force PARTITIONED for this query, so that each worker holds only its share.
-- ru: Кластеру памяти хватает, а JOIN всё равно падает. Размер строк оптимизатор знает лишь по
-- оценке, хеш-таблица занимает больше места, чем сами строки, а лимит памяти при выборе плана не
-- учитывается. Лечится это в два шага.
-- 1. Быстрое решение: задать для этого запроса PARTITIONED, чтобы каждый воркер держал только свою
-- долю.
SET SESSION join_distribution_type = 'PARTITIONED';
-- predict outcome
SELECT count(*), max(o.clerk), max(o.orderpriority)
FROM tpch.sf10.customer c JOIN tpch.sf1.orders o ON o.custkey = c.custkey;

-- en: 2. For good, let AUTOMATIC see the danger, and return to it. Often that means ANALYZE,
-- because statistics are stale or missing. It can also mean that the limit on broadcasts is too
-- high for such small workers, so here we lower it.
-- ru: 2. Надёжное решение: сделать так, чтобы AUTOMATIC видел опасность, и вернуться к нему. Часто
-- для этого нужен ANALYZE, потому что статистика устарела или её нет. А бывает, что порог рассылки
-- слишком велик для таких маленьких воркеров. Его мы и снизим.
SET SESSION join_max_broadcast_table_size = '20MB';
SET SESSION join_distribution_type = 'AUTOMATIC';
-- predict distribution
EXPLAIN WHY SELECT count(*), max(o.clerk), max(o.orderpriority)
FROM tpch.sf10.customer c JOIN tpch.sf1.orders o ON o.custkey = c.custkey;

-- en: What the short answers leave out, and the lesson that shows it:
-- - With no statistics at all, AUTOMATIC does not broadcast. It partitions, and builds on the table
-- written second (analyze).
-- - Bad broadcasts come from stale statistics, from underestimates or from forcing
-- (stale-statistics).
-- - Being under 100MB only allows a broadcast. When both sizes are known, on 4 workers the probe
-- side must also be about 5 times the build side (worker-count).
-- - Forcing is not always obeyed. A FULL JOIN is always partitioned, and a cross join replicated. A
-- RIGHT JOIN is broadcast only if it is turned around into a LEFT JOIN (outer-joins).
-- - A real worker also holds buffers for the rows that it sends and receives, so on tables of a few
-- megabytes PARTITIONED may save no memory at all.
-- ru: О чём умалчивают короткие ответы и в каком уроке это можно увидеть:
-- - Если статистики нет совсем, AUTOMATIC ничего не рассылает. Он выбирает PARTITIONED, а
-- build-стороной делает таблицу, записанную второй (analyze).
-- - Неудачный BROADCAST получается из-за устаревшей статистики, заниженной оценки или
-- принудительной настройки (stale-statistics).
-- - Размер меньше 100MB лишь разрешает рассылку. Если известны оба размера, на 4 воркерах
-- probe-сторона должна быть ещё и примерно в 5 раз больше build-стороны (worker-count).
-- - Настройка действует не всегда. FULL JOIN всегда получает PARTITIONED, а CROSS JOIN —
-- REPLICATED. Для RIGHT JOIN рассылка возможна, только если оптимизатор развернёт его в LEFT JOIN
-- (outer-joins).
-- - Настоящий воркер держит ещё и сетевые буферы, поэтому на таблицах в несколько мегабайт
-- PARTITIONED может совсем не дать выигрыша в памяти.

-- en: Task. The workers now have 60MB each, and the limit on broadcasts is back at 100MB.
-- ru: Задание. Теперь у каждого воркера по 60MB, а порог рассылки снова равен 100MB.
RESET SESSION join_max_broadcast_table_size;
SET SESSION query_max_memory_per_node = '60MB';

-- en: This query fails. Make it pass on the same cluster.
-- ru: Этот запрос падает. Добейтесь, чтобы он прошёл на том же кластере.

-- task-hint
-- en: Run it, and read which table builds and how it reaches the workers.
-- ru: Запустите его и прочитайте, какая таблица стала build-стороной и как она попадает на воркеры.

-- task-hint
-- en: A quarter of orders would fit. So would the other table, if the optimizer knew its size.
-- ru: Четверть orders поместилась бы. Поместилась бы и вторая таблица, знай оптимизатор её размер.

-- task-query fit
-- expect-that peak_worker_bytes < 60MB
SELECT count(*), max(o.clerk), max(c.nationkey)
FROM tpch.sf2.customer c JOIN tpch.sf1.orders o ON o.custkey = c.custkey;

-- task-solution
-- en: One solution is to partition the join.
-- ru: Одно из решений — задать PARTITIONED.
SET SESSION join_distribution_type = 'PARTITIONED';
-- task-solution
SELECT count(*), max(o.clerk), max(c.nationkey)
FROM tpch.sf2.customer c JOIN tpch.sf1.orders o ON o.custkey = c.custkey;
