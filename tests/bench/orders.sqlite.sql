-- The benchmark table. {rows} stands for the number of rows, and {spell} for the function that
-- spells the watermark.
CREATE TABLE orders (
  id INTEGER PRIMARY KEY, customer_id INT NOT NULL, status TEXT NOT NULL, amount REAL NOT NULL,
  discount REAL, is_gift BOOLEAN NOT NULL, ship_date DATE, note TEXT,
  created_at DATETIME NOT NULL, updated_at DATETIME NOT NULL);

WITH RECURSIVE numbers (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < {rows})
INSERT INTO orders
SELECT i, (i * 7919) % 100000, json_extract('["new", "paid", "shipped", "returned"]', '$[' || (i % 4) || ']'),
       (i * 104729) % 1000000 / 100.0, iif(i % 5 > 0, i % 30 / 100.0, NULL), i % 11 = 0,
       iif(i % 7 > 0, date(at, '2 days'), NULL), iif(i % 3 > 0, printf('note %032x', i), NULL),
       at, {spell}(at, '1 hour')
FROM (SELECT i, datetime('2024-01-01', ((i - 1) * 63072000 / {rows}) || ' seconds') AS at FROM numbers);

CREATE INDEX by_time ON orders (updated_at);
