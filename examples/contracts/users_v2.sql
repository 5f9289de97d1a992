CREATE TABLE shop.users (
  id      BIGINT NOT NULL,
  email   VARCHAR(80) NOT NULL METADATA ('sensitive_level' = 'high'),
  zip     STRING,
  age     INT,
  country CHAR(2) COMMENT 'ISO 3166',
  CONSTRAINT adult CHECK (age IS NULL OR age >= 18)
) USING iceberg;
