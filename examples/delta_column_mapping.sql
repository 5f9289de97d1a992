-- Column mapping lets a Delta table rename and drop columns without rewriting its files.
--   build/bin/sandur --warehouse "$(mktemp -d)" -f examples/delta_column_mapping.sql

CREATE TABLE people (id INT, name STRING, phone STRING) USING delta;
INSERT INTO people VALUES (1, 'Ada', '555-0101'), (2, 'Björn', '555-0102');
SHOW TBLPROPERTIES people;

-- Mapping raises the protocol, which shuts out readers that do not know it.
ALTER TABLE people SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
SHOW TBLPROPERTIES people;

ALTER TABLE people RENAME COLUMN name TO full_name;
ALTER TABLE people DROP COLUMN phone;
INSERT INTO people VALUES (3, 'Chandra');
SELECT * FROM people ORDER BY id;

-- Old and new files alike store the column under its physical name.
DESCRIBE MAPPING people;

-- Turning mapping off copies the files under the logical names, without the dropped column.
ALTER TABLE people SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none');
DESCRIBE MAPPING people;
SELECT * FROM people ORDER BY id;
