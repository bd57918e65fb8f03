-- en: More workers and wider rows: when a broadcast stops paying
-- ru: Больше воркеров, шире строки: когда BROADCAST перестаёт окупаться
-- lesson-format 2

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
-- falls. AUTOMATIC broadcasts on 2 workers, and partitions on 8 and 32. (Trino would keep a
-- partitioned join this small on 4 of the 32. joinlab uses them all, as Trino does for large tables.)
--
-- Where does it change its mind? Ask about the usual 4 workers.
-- ru: При BROADCAST трафик и суммарная память растут вместе с кластером, а память одного воркера не
-- меняется. На 32 воркерах копии в сумме превышают query_max_memory: запрос падает оттого, что
-- кластер вырос. При PARTITIONED трафик постоянен, а память одного воркера убывает. AUTOMATIC
-- выбирает рассылку на 2 воркерах и разбиение на 8 и 32. (Такое маленькое соединение Trino
-- оставил бы на 4 воркерах из 32. joinlab занимает все, как Trino на больших таблицах.)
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

-- en: Task. Here you may change worker_count. Keep each worker's memory low, and the total too.
-- ru: Задание. Здесь можно менять worker_count. Уложитесь и в память одного воркера, и в общую.

-- task-hint
-- en: Under which distribution does a worker's memory fall as the cluster grows?
-- ru: При каком распределении память воркера убывает с ростом кластера?

-- task-query cluster
-- task-allows worker_count
-- expect-that peak_worker_bytes < 20kB
-- expect-that total_memory_bytes < 200kB
SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;

-- task-solution
-- en: On 8 workers AUTOMATIC partitions, and each holds an eighth of customer.
-- ru: На 8 воркерах AUTOMATIC выбирает PARTITIONED, и каждый держит восьмую часть customer.
SET SESSION worker_count = 8;
-- task-solution
SELECT count(*), sum(o.orderkey), max(c.name)
FROM orders o JOIN customer c ON o.custkey = c.custkey;
