-- en: Skew: one hot key keeps one worker busy
-- ru: Перекос данных: один горячий ключ загружает один воркер
-- lesson-format 2

-- en: Two thirds of our 15,000 orders were placed by guests, and are all recorded under customer 1.
-- PARTITIONED sends equal keys to one worker.
-- ru: Две трети из наших 15 000 заказов сделаны гостями, и все они записаны на клиента 1.
-- PARTITIONED отправляет равные ключи на один воркер.
USE tpch.tiny;
-- predict lower skew
COMPARE
WITH sales AS (SELECT orderkey, IF(orderkey % 3 = 0, custkey, 1) AS custkey FROM orders)
SELECT count(*), sum(s.orderkey), max(c.name)
FROM sales s JOIN customer c ON s.custkey = c.custkey;

-- en: skew is the busiest worker's input to the join over the mean, so that 1.0 is even. Under
-- PARTITIONED one worker does most of the work, and a query is as slow as its busiest worker.
-- EXPLAIN ANALYZE of the query draws a bar for each. Will more workers help?
-- ru: В столбце skew вход JOIN на самом загруженном воркере поделён на средний; 1.0 означает
-- «поровну». При PARTITIONED почти всю работу делает один воркер, а запрос ждёт именно его.
-- Нагрузку на каждый воркер нарисует EXPLAIN ANALYZE этого запроса. Поможет ли добавить воркеров?
COMPARE (worker_count IN (16))
WITH sales AS (SELECT orderkey, IF(orderkey % 3 = 0, custkey, 1) AS custkey FROM orders)
SELECT count(*), sum(s.orderkey), max(c.name)
FROM sales s JOIN customer c ON s.custkey = c.custkey;

-- en: No. The 10,000 guest orders still go to one worker, and the others only have less to do.
-- BROADCAST does help, because the probe rows stay where they were read.
--
-- NULL is a key like any other to the exchange. Record the guests as NULL, and keep their orders
-- with a LEFT JOIN.
-- ru: Нет. Все 10 000 гостевых заказов по-прежнему попадают на один воркер, а у остальных просто
-- становится меньше дел. Зато помогает BROADCAST: строки probe-стороны остаются там, где их прочли.
--
-- При разбиении NULL — такой же ключ, как любой другой. Запишем гостей как NULL и сохраним их
-- заказы с помощью LEFT JOIN.
-- predict lower skew
COMPARE
WITH sales AS (SELECT orderkey, IF(orderkey % 3 = 0, custkey) AS custkey FROM orders)
SELECT count(*), sum(s.orderkey), max(c.name)
FROM sales s LEFT JOIN customer c ON s.custkey = c.custkey;

-- en: The NULL keys match nothing, and still they all travel to one worker.
--
-- When the build side is too large to broadcast, salt the hot key. Give each guest order one of 100
-- salts, repeat customer 1 once for each salt, and join on both the key and the salt.
-- ru: Ключи NULL ни с чем не совпадают, но всё равно все едут на один воркер.
--
-- Если build-сторона слишком велика для рассылки, горячий ключ «солят». Дадим каждому гостевому
-- заказу одно из 100 значений соли, повторим клиента 1 с каждым значением и соединим таблицы и по
-- ключу, и по соли.
COMPARE
WITH sales AS (SELECT orderkey, IF(orderkey % 3 = 0, custkey, 1) AS custkey FROM orders),
  salted AS (
    SELECT custkey, name, salt
    FROM customer CROSS JOIN UNNEST(sequence(0, IF(custkey = 1, 99, 0))) t (salt))
SELECT count(*), sum(s.orderkey), max(c.name)
FROM sales s JOIN salted c
  ON s.custkey = c.custkey AND IF(s.custkey = 1, s.orderkey % 100, 0) = c.salt;

-- en: Under PARTITIONED the skew falls from 2.81 to 1.15, at the price of one more column on the
-- network. Force PARTITIONED for such a query: the optimizer has no estimate for UNNEST, so
-- AUTOMATIC broadcasts orders. Statistics say nothing of hot keys, and it is for you to find them.
-- ru: При PARTITIONED перекос падает с 2.81 до 1.15 ценой ещё одного столбца, идущего по сети. Для
-- такого запроса задайте PARTITIONED явно: оценки для UNNEST у оптимизатора нет, и AUTOMATIC
-- рассылает orders. О горячих ключах статистика молчит, так что искать их придётся самим.

-- en: Task. Suppose that customer is too large to broadcast.
-- ru: Задание. Пусть customer слишком велика для рассылки.
SET SESSION join_distribution_type = 'PARTITIONED';

-- en: Spread the guests, whose key is NULL, over the workers, and still keep their orders.
-- ru: Распределите гостей, у которых ключ равен NULL, по воркерам, не потеряв их заказов.

-- task-hint
-- en: A guest's key must match no customer. It need not be NULL.
-- ru: Ключ гостя не должен совпасть ни с одним клиентом. Быть NULL он при этом не обязан.

-- task-hint
-- en: No customer has a negative key, and each order has its own orderkey.
-- ru: Отрицательных ключей у клиентов нет, а orderkey у каждого заказа свой.

-- task-query guests
-- expect-that distribution = PARTITIONED
-- expect-that skew < 1.2
WITH sales AS (SELECT orderkey, IF(orderkey % 3 = 0, custkey) AS custkey FROM orders)
SELECT count(*), sum(s.orderkey), max(c.name)
FROM sales s LEFT JOIN customer c ON s.custkey = c.custkey;

-- task-solution
-- en: Each guest gets a key that is unlike any other, and matches nothing.
-- ru: Каждый гость получает собственный ключ, который ни с чем не совпадает.
WITH sales AS (SELECT orderkey, IF(orderkey % 3 = 0, custkey) AS custkey FROM orders)
SELECT count(*), sum(s.orderkey), max(c.name)
FROM sales s LEFT JOIN customer c ON coalesce(s.custkey, -s.orderkey) = c.custkey;
