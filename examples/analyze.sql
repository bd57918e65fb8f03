-- en: Before and after ANALYZE, and statistics on one side only
-- ru: До и после ANALYZE; статистика только с одной стороны
-- lesson-format 2

-- en: The optimizer never looks at rows. All it knows is the statistics. Hive and Iceberg gather
-- them when Trino writes a table, but files that another program wrote may have none. We make two
-- tables and drop their statistics, to get the same effect.
--
-- With --server, name a Hive catalog in --catalog: the lesson replaces its schema joinlab_lesson.
-- ru: Оптимизатор не заглядывает в строки: он знает только статистику. Hive и Iceberg собирают её,
-- когда в таблицу пишет сам Trino, а у файлов, которые записала другая программа, её может не быть.
-- Чтобы получить такой случай, создадим две таблицы и удалим их статистику.
--
-- С флагом --server укажите в --catalog каталог Hive: урок пересоздаст в нём схему joinlab_lesson.
DROP SCHEMA IF EXISTS joinlab_lesson CASCADE;
CREATE SCHEMA joinlab_lesson;
USE joinlab_lesson;
CREATE TABLE orders AS SELECT orderkey, custkey FROM tpch.tiny.orders;
CREATE TABLE customer AS SELECT custkey, name FROM tpch.tiny.customer;
CALL system.drop_stats('joinlab_lesson', 'orders');
CALL system.drop_stats('joinlab_lesson', 'customer');
SHOW STATS FOR customer;

-- en: NULL means unknown. There are 10 orders for each customer, and this query names the large
-- table second.
-- ru: NULL означает «неизвестно». На каждого клиента приходится 10 заказов, и большая таблица в
-- этом запросе записана второй.
-- predict distribution
-- predict build
EXPLAIN WHY SELECT count(*), sum(o.orderkey), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- en: Knowing nothing, AUTOMATIC plays safe: it partitions, and leaves the sides as they were
-- written. So without statistics, write the smaller table second.
--
-- Now analyze only the large table, as a nightly job might.
-- ru: Ничего не зная, AUTOMATIC осторожничает: выбирает PARTITIONED и оставляет стороны в том
-- порядке, в каком они записаны. Поэтому без статистики меньшую таблицу пишите второй.
--
-- Теперь соберём статистику только по большой таблице, как это могло бы сделать ночное задание.
ANALYZE orders;
-- predict distribution
-- predict build
EXPLAIN WHY SELECT count(*), sum(o.orderkey), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- en: Costs still cannot be compared, but orders is now known to be under 100MB, while customer
-- could be any size. So the large table is copied to every worker. See what that costs:
-- ru: Сравнить стоимости по-прежнему нельзя, зато известно, что orders меньше 100MB, а customer
-- может оказаться любого размера. В итоге на каждый воркер копируется большая таблица. Вот чего это
-- стоит:
COMPARE SELECT count(*), sum(o.orderkey), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- en: Each worker holds all of orders, 812.84kB, where a quarter would do. And AUTOMATIC sends
-- 1.03MB, more than three times what it sent knowing nothing. Half of the statistics can be worse
-- than none. Analyze the other table too.
-- ru: Каждый воркер держит orders целиком, 812.84kB, хотя хватило бы и четверти. А по сети AUTOMATIC
-- передаёт 1.03MB — втрое с лишним больше, чем когда не знал ничего. Половина статистики бывает
-- хуже, чем её отсутствие. Соберём её и по второй таблице.
ANALYZE customer;
SHOW STATS FOR customer;
-- predict distribution
-- predict build
EXPLAIN WHY SELECT count(*), sum(o.orderkey), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- en: Now all the candidates have a cost, and the order in which the tables are written no longer
-- matters.
-- ru: Теперь у каждого варианта есть стоимость, и порядок таблиц в запросе больше не важен.
COMPARE SELECT count(*), sum(o.orderkey), max(c.name)
FROM customer c JOIN orders o ON o.custkey = c.custkey;

-- en: The network falls to 188.14kB, and the query has not changed by a letter. Analyze every table
-- of a join, not only the large ones.
-- ru: Трафик упал до 188.14kB, а в запросе не изменилось ни буквы. Собирайте статистику по всем
-- таблицам соединения, а не только по большим.

-- en: Task. Two more tables have arrived.
-- ru: Задание. Появились ещё две таблицы.
CREATE TABLE lineitem AS SELECT partkey, quantity FROM tpch.tiny.lineitem;
CREATE TABLE part AS SELECT partkey, name FROM tpch.tiny.part;
ANALYZE lineitem;
CALL system.drop_stats('joinlab_lesson', 'part');

-- en: This query sends megabytes. Make it send less, and leave the distribution to the optimizer.
-- ru: Этот запрос передаёт мегабайты. Сократите трафик, оставив выбор распределения оптимизатору.

-- task-hint
-- en: Put EXPLAIN WHY before the query, and read the lines on statistics.
-- ru: Поставьте перед запросом EXPLAIN WHY и прочитайте строки о статистике.

-- task-query statistics
-- task-locks join_distribution_type
-- expect-that network_bytes < 500kB
SELECT count(*), sum(l.quantity), max(p.name)
FROM part p JOIN lineitem l ON l.partkey = p.partkey;

-- task-solution
-- en: The optimizer knew the size of the large table alone.
-- ru: Оптимизатор знал размер только большой таблицы.
ANALYZE part;
-- task-solution
SELECT count(*), sum(l.quantity), max(p.name)
FROM part p JOIN lineitem l ON l.partkey = p.partkey;
