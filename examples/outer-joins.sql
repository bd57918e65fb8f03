-- en: Outer joins: what a forced BROADCAST copies, and when it is ignored
-- ru: Внешние соединения: что копирует принудительный BROADCAST и когда он не действует
-- lesson-format 2

-- en: We want all 1,500 customers, with their 15,000 orders where they have any. It is tempting to
-- force BROADCAST, since customer is small.
-- ru: Нужны все 1 500 клиентов и их 15 000 заказов — у кого заказы есть. Хочется задать BROADCAST:
-- ведь customer мала.
USE tpch.tiny;
SET SESSION join_distribution_type = 'BROADCAST';
-- predict build
EXPLAIN WHY SELECT count(*), max(c.name), sum(o.totalprice)
FROM customer c LEFT JOIN orders o ON o.custkey = c.custkey;

-- en: It copies the large table. A LEFT JOIN must return the customers that have no orders. If
-- customer were broadcast, each worker would see only its own share of orders, and could not tell a
-- customer with no orders from one whose orders are on another worker. So the side whose rows are
-- all kept can never be the one that is copied.
-- ru: Копируется большая таблица. LEFT JOIN обязан вернуть и клиентов без заказов. Если разослать
-- customer, каждый воркер увидит лишь свою долю orders и не отличит клиента без заказов от клиента,
-- чьи заказы лежат на другом воркере. Поэтому сторону, все строки которой сохраняются, рассылать
-- нельзя.
-- predict lower network_bytes
COMPARE SELECT count(*), max(c.name), sum(o.totalprice)
FROM customer c LEFT JOIN orders o ON o.custkey = c.custkey;

-- en: Forcing sends 1.03MB instead of 311.19kB, and every worker holds all of orders. Left
-- alone, AUTOMATIC turns the join around into a partitioned RIGHT JOIN, so that the small table
-- builds after all.
--
-- A FULL JOIN keeps the rows of both sides. BROADCAST is still forced.
-- ru: Из-за настройки по сети уходит 1.03MB вместо 311.19kB, а каждый воркер держит orders
-- целиком. Без неё AUTOMATIC разворачивает соединение в RIGHT JOIN с PARTITIONED, и build-стороной
-- всё-таки становится маленькая таблица.
--
-- FULL JOIN сохраняет строки обеих сторон. BROADCAST по-прежнему задан.
-- predict distribution
EXPLAIN WHY SELECT count(*), max(c.name), sum(o.totalprice)
FROM orders o FULL JOIN customer c ON o.custkey = c.custkey;

-- en: Neither side may be copied, so the setting is ignored, and Trino does not warn you. It works
-- the other way too: a join with no equality has no key to partition by.
-- ru: Копировать нельзя ни одну из сторон, поэтому настройка игнорируется, и Trino об этом не
-- предупреждает. Бывает и наоборот: у соединения без равенства нет ключа для разбиения.
SET SESSION join_distribution_type = 'PARTITIONED';
-- predict distribution
EXPLAIN WHY SELECT count(*), max(n.name), max(r.name)
FROM nation n CROSS JOIN region r;

-- en: join_distribution_type is a request, and it applies to every join of the query. After setting
-- it, read the plan to see what you were given.
-- ru: join_distribution_type — это пожелание, причём сразу для всех соединений запроса. Задав его,
-- посмотрите в плане, что получилось на самом деле.
RESET SESSION join_distribution_type;

-- en: Task. No distribution makes this LEFT JOIN cheap enough. Rewrite it so that it sends less.
-- ru: Задание. Ни при каком распределении этот LEFT JOIN не выходит достаточно дешёвым. Перепишите
-- его так, чтобы он передавал меньше.

-- task-hint
-- en: Every order crosses the network, though the answer needs one sum for each customer.
-- ru: По сети идёт каждый заказ, хотя для ответа хватило бы одной суммы на клиента.

-- task-hint
-- en: Group orders by custkey in a subquery, and join that.
-- ru: Сгруппируйте orders по custkey в подзапросе и соединяйте с ним.

-- task-query grouped
-- expect-that network_bytes < 250kB
SELECT max(c.name), sum(o.totalprice)
FROM customer c LEFT JOIN orders o ON o.custkey = c.custkey;

-- task-solution
-- en: Each worker adds up its own orders before any of them is sent.
-- ru: Каждый воркер суммирует свои заказы ещё до отправки.
SELECT max(c.name), sum(o.total)
FROM customer c
LEFT JOIN (
  SELECT custkey, sum(totalprice) AS total FROM orders GROUP BY custkey) o
  ON o.custkey = c.custkey;
