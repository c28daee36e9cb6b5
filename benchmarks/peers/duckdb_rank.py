"""Ten iterations of classic PageRank in SQL. Arguments: links|edges INPUT OUTPUT."""

import sys

import duckdb

kind, source, target = sys.argv[1:]
db = duckdb.connect()
db.execute("SET preserve_insertion_order = false")
read = "read_csv($1, delim = '\t', header = false, quote = '', columns = {{'a': '{0}', 'b': '{0}'}})"
if kind == "links":
    named = f"SELECT a, unnest(string_split(b, ',')) AS b FROM {read.format('VARCHAR')}"
    db.execute(f"CREATE TABLE named AS {named}", [source])
    db.execute("""
        CREATE TABLE pages AS
        SELECT name, row_number() OVER ()::INT AS id
        FROM (SELECT a AS name FROM named UNION SELECT b FROM named);
        CREATE TABLE links AS
        SELECT s.id AS a, t.id AS b FROM named JOIN pages s ON a = s.name JOIN pages t ON b = t.name;
        DROP TABLE named
    """)
else:
    db.execute(f"CREATE TABLE links AS FROM {read.format('INT')}", [source])
    db.execute("CREATE TABLE pages AS SELECT a AS name, a AS id FROM links UNION SELECT b, b FROM links")
db.execute("""
    CREATE TABLE ranks AS
    SELECT id, degree, 1::DOUBLE AS rank
    FROM pages LEFT JOIN (SELECT a AS id, count(*) AS degree FROM links GROUP BY a) USING (id)
""")
for _ in range(10):
    db.execute("""
        CREATE OR REPLACE TABLE ranks AS
        WITH shares AS (SELECT id AS a, rank / degree AS share FROM ranks),
             sums AS (SELECT b AS id, sum(share) AS incoming FROM links JOIN shares USING (a) GROUP BY b)
        SELECT id, degree, 0.85 * coalesce(incoming, 0) + 0.15 AS rank FROM ranks LEFT JOIN sums USING (id)
    """)
result = db.sql("SELECT name, rank FROM ranks JOIN pages USING (id) ORDER BY rank DESC")
db.execute("SET preserve_insertion_order = true")
result.write_csv(target, sep="\t", header=False)
