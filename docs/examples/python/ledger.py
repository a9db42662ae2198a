"""Keeps one row for each capture, refund and dispute, whoever the provider. Usage: ledger.py BROKERS GROUP TOPIC..."""

import os
import sqlite3
import sys

from consume import events

SCHEMA = """
CREATE TABLE IF NOT EXISTS reports (
    id TEXT PRIMARY KEY, time TEXT, provider TEXT, scope TEXT, environment TEXT, paymentid TEXT, action TEXT,
    transactionid TEXT, result TEXT, transactionamount TEXT, currency TEXT, stage INTEGER, reparsed TEXT);
CREATE INDEX IF NOT EXISTS by_transaction ON reports (transactionid);

CREATE VIEW IF NOT EXISTS ledger AS
SELECT provider, system AS environment, payment AS paymentid, action, transactionid, result, transactionamount, currency FROM (
    SELECT *, coalesce(environment, 'live') AS system,
        max(paymentid) OVER same AS payment, -- Not every report names it.
        row_number() OVER (same ORDER BY time DESC, result != 'pending' DESC,
            coalesce(stage, iif(result IN ('failed', 'won'), 1e9, 0)) DESC, result IN ('failed', 'won') DESC,
            CAST(transactionamount AS REAL) DESC) AS place
    FROM reports WHERE result NOT NULL AND transactionid NOT NULL
    WINDOW same AS (PARTITION BY transactionid, scope, coalesce(environment, 'live'), action)
) WHERE place = 1;
"""

# A copy changes nothing, unless it was parsed again after a declaration was corrected.
KEEP = """INSERT OR REPLACE INTO reports SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13
    WHERE NOT EXISTS (SELECT 1 FROM reports WHERE id = ?1 AND coalesce(reparsed, '') >= coalesce(?13, ''))"""

ATTRIBUTES = "provider scope environment paymentid action transactionid result transactionamount currency stage reparsed".split()

if __name__ == "__main__":
    db = sqlite3.connect(os.environ.get("LEDGER", "ledger.db"), isolation_level=None)
    db.executescript(SCHEMA)
    for event in events(*sys.argv[1:]):
        time = f"{event.get_time():%Y-%m-%dT%H:%M:%S.%f}" if event.get_extension("timesource") == "payload" else None
        db.execute(KEEP, [event.get_id(), time, *map(event.get_extension, ATTRIBUTES)])  # The amount stays exact text.
        for row in db.execute("SELECT * FROM ledger WHERE transactionid = ?", [event.get_extension("transactionid")]):
            print(*(cell or "" for cell in row), flush=True)
