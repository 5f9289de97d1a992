-- An Iceberg table changes its columns and its partitioning, and no data file is rewritten.
--   build/bin/sandur --warehouse "$(mktemp -d)" -f examples/iceberg_evolution.sql

CREATE TABLE readings (
  id INT NOT NULL,
  taken TIMESTAMP,
  temp FLOAT,
  place STRUCT<lat: DOUBLE, lon: DOUBLE>,
  note STRING
) USING iceberg PARTITIONED BY (months(taken));

INSERT INTO readings VALUES
  (1, TIMESTAMP '2025-01-15 06:00:00', -4.5, named_struct('lat', 63.9, 'lon', -17.2), 'wind'),
  (2, TIMESTAMP '2025-02-15 06:00:00', 0.25, named_struct('lat', 64.0, 'lon', -16.9), 'calm');

-- Columns are known by id, so old files follow a rename, a move and a wider type.
ALTER TABLE readings RENAME COLUMN temp TO celsius;
ALTER TABLE readings ALTER COLUMN celsius TYPE DOUBLE;
ALTER TABLE readings ALTER COLUMN celsius AFTER id;
ALTER TABLE readings ALTER COLUMN id TYPE BIGINT;
ALTER TABLE readings ADD COLUMN place.height INT COMMENT 'metres';

-- A name that is dropped and added again is a new, empty column.
ALTER TABLE readings DROP COLUMN note;
ALTER TABLE readings ADD COLUMN note STRING;

-- New rows go into daily partitions, and old ones stay in monthly ones.
ALTER TABLE readings REPLACE PARTITION FIELD months(taken) WITH days(taken);
INSERT INTO readings VALUES (5000000000, 3.5, TIMESTAMP '2025-03-01 06:00:00',
  named_struct('lat', 63.8, 'lon', -17.0, 'height', 40), 'thaw');

SELECT id, celsius, taken, place.height, note FROM readings ORDER BY id;
DESCRIBE MAPPING readings;
