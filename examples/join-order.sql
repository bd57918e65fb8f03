-- en: Join order and dynamic filters: dropping rows before they move
-- ru: Порядок соединений и динамические фильтры: отбросить строки до передачи
-- lesson-format 2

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
-- scan of the probe side, which drops the rows that cannot match before they are shuffled. The tpch
-- connector does not wait for the filter, so we copy the tables to memory, which does. With
-- --server, that replaces the schema memory.joinlab_lesson. Take the customers of 9 nations of 25.
-- ru: В исходном порядке каждый заказ сначала находит своего клиента, и лишь потом отбрасываются
-- остальные страны. После перестановки customer сперва соединяется с nation, и build-стороной для
-- orders становятся только оставшиеся клиенты. При AUTOMATIC трафик падает со 105.79kB до 2.67kB.
-- Перестановка сравнивает стоимости, поэтому ей тоже нужна статистика по всем таблицам.
--
-- Динамический фильтр отбрасывает строки ещё раньше. Когда build-сторона прочитана, её ключи
-- передаются в скан probe-стороны, и тот отсеивает заведомо лишние строки до отправки по сети.
-- Коннектор tpch фильтра не дожидается, поэтому скопируем таблицы в memory: он дожидается. С флагом
-- --server для этого будет пересоздана схема memory.joinlab_lesson. Возьмём клиентов 9 стран из 25.
RESET SESSION enable_dynamic_filtering;
SET SESSION task_concurrency = 1;
DROP SCHEMA IF EXISTS memory.joinlab_lesson CASCADE;
CREATE SCHEMA memory.joinlab_lesson;
USE memory.joinlab_lesson;
CREATE TABLE orders AS SELECT orderkey, custkey FROM tpch.sf1.orders;
CREATE TABLE customer AS SELECT custkey, nationkey FROM tpch.sf1.customer;
COMPARE SELECT count(*), sum(o.orderkey)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE c.nationkey < 9;

-- en: The filter is the exact set of these customers' keys. It removes two orders of three, and
-- PARTITIONED sends 9.73MB. Now add two more nations.
-- ru: Фильтр — это точное множество ключей этих клиентов. Он убирает два заказа из трёх, и при
-- PARTITIONED по сети уходит 9.73MB. Теперь добавим ещё две страны.
COMPARE SELECT count(*), sum(o.orderkey)
FROM orders o JOIN customer c ON o.custkey = c.custkey
WHERE c.nationkey < 11;

-- en: PARTITIONED jumps to 26.32MB. The set has grown too large to send, and the filter keeps only
-- its range. These customers are spread over all the keys, so nearly every order passes. EXPLAIN
-- ANALYZE shows the filter under the scan of orders.
--
-- A partitioned join keeps a set of about 15,000 keys for each thread of each worker, which is why
-- we set task_concurrency to 1. With more threads the limit is higher, but it is always there: a
-- slightly wider condition, and a query that is several times heavier.
-- ru: Трафик PARTITIONED вырос до 26.32MB. Множество стало слишком большим для передачи, и от
-- фильтра остался только диапазон. Эти клиенты разбросаны по всем ключам, поэтому проходят почти
-- все заказы. Сам фильтр виден в EXPLAIN ANALYZE под сканом orders.
--
-- При PARTITIONED в множество помещается около 15 000 ключей на каждый поток каждого воркера —
-- потому мы и задали task_concurrency = 1. Чем больше потоков, тем выше порог, но он есть всегда:
-- условие чуть шире, а запрос в несколько раз тяжелее.
RESET SESSION task_concurrency;

-- en: Task. Suppose that the optimizer cannot help: reordering and dynamic filters are off.
-- ru: Задание. Пусть оптимизатор помочь не может: переупорядочивание и динамические фильтры
-- выключены.
USE tpch.tiny;
SET SESSION join_reordering_strategy = 'NONE';
SET SESSION enable_dynamic_filtering = false;

-- en: Write the joins in an order that sends less.
-- ru: Запишите соединения в таком порядке, чтобы трафик стал меньше.

-- task-hint
-- en: Which two tables leave the fewest rows when they are joined first?
-- ru: Какие две таблицы дадут меньше всего строк, если соединить их первыми?

-- task-hint
-- en: Parentheses make a join one side of another: a JOIN (b JOIN c ON ...) ON ...
-- ru: Скобки делают одно соединение стороной другого: a JOIN (b JOIN c ON ...) ON ...

-- task-query order
-- task-locks join_reordering_strategy, enable_dynamic_filtering
-- expect-that network_bytes < 10kB
SELECT count(*), max(o.totalprice)
FROM orders o
JOIN customer c ON o.custkey = c.custkey
JOIN nation n ON c.nationkey = n.nationkey
WHERE n.name = 'JAPAN';

-- task-solution
-- en: Find the customers of Japan first, and broadcast only those.
-- ru: Сначала найдём клиентов из Японии и разошлём только их.
SET SESSION join_distribution_type = 'BROADCAST';
-- task-solution
SELECT count(*), max(o.totalprice)
FROM orders o
JOIN (customer c JOIN nation n ON c.nationkey = n.nationkey) ON o.custkey = c.custkey
WHERE n.name = 'JAPAN';
