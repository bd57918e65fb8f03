-- en: More workers and wider rows: when a broadcast stops paying
-- ru: Больше воркеров, шире строки: когда BROADCAST перестаёт окупаться

-- en: A broadcast costs one copy of the build side for each worker, in network and in memory.
-- Partitioning costs both tables once, however many workers there are. Here is one join on 2, 8 and
-- 32 workers, which may hold 3MB between them.
-- ru: BROADCAST стоит по одной копии build-стороны на каждый воркер — и в сети, и в памяти.
-- PARTITIONED передаёт обе таблицы по одному разу, сколько бы воркеров ни было. Выполним одно
-- соединение на 2, 8 и 32 воркерах, которым на всех разрешено 3MB.
USE tpch.tiny;
SET SESSION query_max_memory = '3MB';
COMPARE (worker_count IN (2, 8, 32))
SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: Under BROADCAST, the network and the total memory grow with the cluster, while each worker's
-- memory stays the same. On 32 workers the copies together break query_max_memory: the query fails
-- because the cluster grew. Under PARTITIONED, the network stays the same and each worker's memory
-- falls. AUTOMATIC broadcasts on 2 workers, and partitions on 8 and 32.
--
-- Where does it change its mind? Ask about the usual 4 workers.
-- ru: При BROADCAST трафик и суммарная память растут вместе с кластером, а память одного воркера не
-- меняется. На 32 воркерах копии в сумме превышают query_max_memory: запрос падает оттого, что
-- кластер вырос. При PARTITIONED трафик постоянен, а память одного воркера убывает. AUTOMATIC
-- выбирает рассылку на 2 воркерах и разбиение на 8 и 32.
--
-- Где же он меняет решение? Спросим про обычные 4 воркера.
RESET SESSION query_max_memory;
-- predict distribution
EXPLAIN WHY SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: The build side is far below 100MB, yet the broadcast wins only narrowly. With 4 workers the
-- probe side must be about 5 times the build side, and sizes count only the columns that the query
-- uses. So ask for one more column of customer.
-- ru: Build-сторона намного меньше 100MB, но рассылка выигрывает с небольшим отрывом. На 4 воркерах
-- probe-сторона должна быть примерно в 5 раз больше build-стороны, причём в размер входят только
-- столбцы, нужные запросу. Добавим ещё один столбец из customer.
-- predict distribution
EXPLAIN WHY SELECT count(*), sum(o.orderkey), max(c.name), max(c.address)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- en: The same tables and the same rows now give another plan. A plan that was tried on a small
-- cluster, or with a short select list, says little about SELECT * in production.
-- ru: Те же таблицы и те же строки, а план другой. План, проверенный на маленьком кластере или с
-- коротким списком столбцов, мало говорит о том, как поведёт себя SELECT * в продакшене.
