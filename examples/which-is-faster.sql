-- en: Which is faster: what each distribution pays for
-- ru: Что быстрее: за что платит каждое распределение
-- lesson-format 2
-- simulator-only

-- en: PARTITIONED pays for sending the probe side. BROADCAST pays for building the whole table on
-- every worker, however many there are. cluster_ms weighs the two by a model: trust it on which is
-- faster, more than on how long either takes. FORECAST works it out from statistics, and runs
-- nothing.
--
-- Here are 150,000 orders and 15,000 customers, on a slow network.
-- ru: PARTITIONED платит за передачу probe-стороны. BROADCAST платит за построение всей хеш-таблицы
-- на каждом воркере, сколько бы их ни было. Столбец cluster_ms взвешивает то и другое по модели: ей
-- стоит верить скорее в том, что быстрее, чем в том, сколько это займёт. FORECAST считает его по
-- статистике, ничего не запуская.
--
-- Возьмём 150 000 заказов, 15 000 клиентов и медленную сеть.
CREATE SCHEMA memory.speed;
USE memory.speed;
CREATE TABLE orders AS SELECT custkey, totalprice FROM tpch."sf0.1".orders;
CREATE TABLE customer AS SELECT custkey, name FROM tpch."sf0.1".customer;
ANALYZE orders;
ANALYZE customer;
SET SESSION worker_network_bandwidth = '1MB';
-- predict lower cluster_ms
FORECAST SELECT count(*), sum(o.totalprice), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: Each worker receives either most of customer, or its share of both tables. On 4 workers the
-- first is less. But a share shrinks as the cluster grows, and a copy does not.
-- ru: Каждый воркер получает либо почти всю customer, либо свою долю обеих таблиц. На 4 воркерах
-- первое меньше. Но с ростом кластера доля уменьшается, а копия — нет.
SET SESSION worker_count = 32;
-- predict lower cluster_ms
FORECAST SELECT count(*), sum(o.totalprice), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: More workers made the partitioned join several times faster, and the broadcast slower.
-- (Trino spreads a join over so many workers only when its tables are large.)
--
-- Statistics do not show a hot key, so for that the rows must run. Let nine orders in ten belong to
-- one customer.
-- ru: С новыми воркерами PARTITIONED ускорился в несколько раз, а рассылка замедлилась.
-- (На столько воркеров Trino распределяет соединение, только если таблицы велики.)
--
-- Горячий ключ в статистике не виден, так что здесь придётся выполнить запрос. Пусть девять заказов
-- из десяти принадлежат одному клиенту.
CREATE TABLE sales AS SELECT IF(custkey % 10 = 0, custkey, 1) AS custkey, totalprice FROM orders;
ANALYZE sales;
-- predict lower cluster_ms
COMPARE SELECT count(*), sum(s.totalprice), max(c.name)
FROM sales s JOIN customer c ON s.custkey = c.custkey;

-- en: One worker receives nearly all of sales, and the other 31 wait for it. So a broadcast is
-- faster when the build side is smaller than a worker's share of the probe side, or when the probe
-- side is skewed. AUTOMATIC knows the first of these, and not the second.
--
-- Task. Beat both distributions: rewrite the query so that it is faster than either.
-- ru: Один воркер получает почти всю sales, а остальные 31 ждут его. Итак, рассылка быстрее, когда
-- build-сторона меньше доли probe-стороны, приходящейся на воркер, или когда в probe-стороне есть
-- перекос. О первом AUTOMATIC знает, о втором — нет.
--
-- Задание. Обгоните оба распределения: перепишите запрос так, чтобы он стал быстрее любого из них.

-- task-hint
-- en: The hot customer's rows need not travel one by one.
-- ru: Строкам горячего клиента не обязательно ехать по одной.

-- task-hint
-- en: Group sales by custkey before the join, and add the groups up after it.
-- ru: Сгруппируйте sales по custkey до соединения, а после него сложите группы.

-- task-query faster
-- expect-that cluster_ms < 100
SELECT count(*), sum(s.totalprice), max(c.name)
FROM sales s JOIN customer c ON s.custkey = c.custkey;

-- task-solution
-- en: Each worker sends one row for the hot customer, and then partitioning is the cheaper again.
-- ru: Каждый воркер отправляет по горячему клиенту одну строку, и PARTITIONED снова дешевле.
SET SESSION join_distribution_type = 'PARTITIONED';
-- task-solution
SELECT sum(s.sales), sum(s.total), max(c.name)
FROM (SELECT custkey, count(*) AS sales, sum(totalprice) AS total FROM sales GROUP BY custkey) s
JOIN customer c ON s.custkey = c.custkey;
