-- en: Join order and dynamic filters: dropping rows before they move
-- ru: Порядок соединений и динамические фильтры: отбросить строки до передачи

-- en: This query wants the orders of one nation's customers, and names the largest table first.
-- With reordering off, the joins run as they are written. Dynamic filters are off for now.
-- ru: Этот запрос выбирает заказы клиентов одной страны, и самая большая таблица в нём записана
-- первой. Без переупорядочивания соединения выполняются в порядке записи. Динамические фильтры пока
-- выключим.
USE tpch.tiny;
SET SESSION enable_dynamic_filtering = false;
COMPARE (join_reordering_strategy IN ('NONE', 'AUTOMATIC'))
SELECT count(*), max(o.totalprice)
FROM orders o
JOIN customer c ON o.custkey = c.custkey
JOIN nation n ON c.nationkey = n.nationkey
WHERE n.name = 'JAPAN';

-- en: As written, every order meets its customer, and only then are the other nations dropped.
-- Reordered, customer meets nation first, and only the customers that are left become the build
-- side for orders. Under AUTOMATIC the network falls from 105.79kB to 2.67kB. Reordering compares
-- costs, so it too needs statistics on every table.
--
-- A dynamic filter drops rows sooner still. Once the build side is read, its keys are sent to the
-- scan of the probe side, which drops the rows that cannot match before they are shuffled. Take the
-- customers of 8 nations out of 25, in sf1.
-- ru: В исходном порядке каждый заказ сначала находит своего клиента, и лишь потом отбрасываются
-- остальные страны. После перестановки customer сперва соединяется с nation, и build-стороной для
-- orders становятся только оставшиеся клиенты. При AUTOMATIC трафик падает со 105.79kB до 2.67kB.
-- Перестановка сравнивает стоимости, поэтому ей тоже нужна статистика по всем таблицам.
--
-- Динамический фильтр отбрасывает строки ещё раньше. Когда build-сторона прочитана, её ключи
-- передаются в скан probe-стороны, и тот отсеивает заведомо лишние строки до отправки по сети.
-- Возьмём в sf1 клиентов 8 стран из 25.
RESET SESSION enable_dynamic_filtering;
SET SESSION scans_wait_for_dynamic_filters = true;
SET SESSION task_concurrency = 1;
SET SESSION join_distribution_type = 'PARTITIONED';
USE tpch.sf1;
EXPLAIN ANALYZE SELECT count(*), sum(o.orderkey)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE c.nationkey < 8;

-- en: Under the scan of orders, the filter is an exact set of 47,874 keys. It removes 68% of the
-- rows, and orders sends 8.24MB instead of 25.75MB. Now add three more nations.
-- ru: Под сканом orders видно, что фильтр — точное множество из 47 874 ключей. Он убирает 68% строк,
-- и из orders по сети уходит 8.24MB вместо 25.75MB. Теперь добавим ещё три страны.
EXPLAIN ANALYZE SELECT count(*), sum(o.orderkey)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE c.nationkey < 11;

-- en: With 66,086 keys the set is too large to send, and the filter keeps only their range. These
-- customers are spread over all the keys, so it removes nothing, and the whole shuffle is back.
--
-- Each thread of a worker collects a set of up to 15,359 such keys, then a range of up to 30,000
-- build rows, and past that the filter accepts everything. It is a cliff: a slightly wider
-- condition, and a query that is several times heavier.
-- ru: Множество из 66 086 ключей слишком велико для передачи, и от фильтра остаётся только диапазон.
-- Эти клиенты разбросаны по всем ключам, поэтому он ничего не убирает, и по сети снова идёт всё.
--
-- Каждый поток воркера собирает множество до 15 359 таких ключей, затем диапазон до 30 000 строк
-- build-стороны, а дальше фильтр пропускает всё. Это обрыв: условие чуть шире, а запрос в несколько
-- раз тяжелее.
RESET SESSION scans_wait_for_dynamic_filters;
RESET SESSION task_concurrency;
RESET SESSION join_distribution_type;
