CREATE TABLE shop.users (
  id      BIGINT NOT NULL,
  email   VARCHAR(40) NOT NULL METADATA ('sensitive_level' = 'high'),
  zip     STRING,
  age     INT,
  CONSTRAINT adult CHECK (age IS NULL OR age >= 18)
) USING iceberg;
