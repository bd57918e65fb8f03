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
-- side for orders. Under AUTOMATIC the network falls from 105.57kB to 2.46kB. Reordering compares
-- costs, so it too needs statistics on every table.
--
-- A dynamic filter drops rows sooner still. Once the build side is read, its keys are sent to the
-- scan of the probe side, which drops the rows that cannot match before they are shuffled. Take the
-- customers of 8 nations out of 25, in sf1.
-- ru: В исходном порядке каждый заказ сначала находит своего клиента, и лишь потом отбрасываются
-- остальные страны. После перестановки customer сперва соединяется с nation, и build-стороной для
-- orders становятся только оставшиеся клиенты. При AUTOMATIC трафик падает со 105.57kB до 2.46kB.
-- Перестановка сравнивает стоимости, поэтому ей тоже нужна статистика по всем таблицам.
--
-- Динамический фильтр отбрасывает строки ещё раньше. Когда build-сторона прочитана, её ключи
-- передаются в скан probe-стороны, и тот отсеивает заведомо лишние строки до отправки по сети.
-- Возьмём в sf1 клиентов 8 стран из 25.
RESET SESSION enable_dynamic_filtering;
SET SESSION join_distribution_type = 'PARTITIONED';
USE tpch.sf1;
EXPLAIN ANALYZE SELECT count(*), sum(o.orderkey)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE c.nationkey < 8;

-- en: Under the scan of orders, the filter is an exact set of 47,874 keys. It removes 68% of the
-- rows, and orders sends 8.24MB instead of 25.75MB. Now add just one more nation.
-- ru: Под сканом orders видно, что фильтр — точное множество из 47 874 ключей. Он убирает 68% строк,
-- и из orders по сети уходит 8.24MB вместо 25.75MB. Теперь добавим всего одну страну.
EXPLAIN ANALYZE SELECT count(*), sum(o.orderkey)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE c.nationkey < 9;

-- en: With 53,916 keys the set is too large to send, and the filter keeps only their range. These
-- customers are spread over all the keys, so it removes 13 rows, and the whole shuffle is back.
--
-- Here a filter is exact up to 50,000 keys and a range up to 100,000 build rows, and past that it
-- accepts everything. Trino's own thresholds differ from release to release, but the cliff is the
-- same: a slightly wider condition, and a query that is several times heavier.
-- ru: Множество из 53 916 ключей слишком велико для передачи, и от фильтра остаётся только диапазон.
-- Эти клиенты разбросаны по всем ключам, поэтому он убирает 13 строк, и по сети снова идёт всё.
--
-- Здесь фильтр точен до 50 000 ключей, остаётся диапазоном до 100 000 строк build-стороны, а дальше
-- пропускает всё. В самом Trino пороги меняются от версии к версии, но обрыв тот же: условие чуть
-- шире, а запрос в несколько раз тяжелее.
RESET SESSION join_distribution_type;
