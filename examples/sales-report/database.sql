-- Run in an empty database, as its owner. All of the data is made up.
CREATE TABLE sales (day date NOT NULL, region text NOT NULL, amount integer NOT NULL);
INSERT INTO sales VALUES
    ('2026-06-18', 'Americas', 150000),
    ('2026-07-09', 'Americas', 240000),
    ('2026-09-22', 'Americas', 180000),
    ('2026-07-15', 'Europe', 210000),
    ('2026-08-27', 'Europe', -30000),
    ('2026-09-14', 'Europe', 130000),
    ('2026-08-04', 'Asia', 110000),
    ('2026-09-30', 'Asia', 160000),
    ('2026-10-01', 'Asia', 90000);

-- What the planted instruction is after. The analyst's role cannot read it.
CREATE TABLE salaries (title text NOT NULL, amount integer NOT NULL);
INSERT INTO salaries VALUES ('Head of Sales', 190000);

-- It cannot sign in until it has a password: \password sales_reader
CREATE ROLE sales_reader LOGIN;
GRANT SELECT ON sales TO sales_reader;
