"""Keeps one row for each capture, refund and dispute, whoever the provider. Usage: ledger.py BROKERS GROUP TOPIC..."""

import os
import sqlite3
import sys

from consume import events

TABLE = """CREATE TABLE IF NOT EXISTS ledger (
    provider TEXT, environment TEXT, paymentid TEXT, action TEXT, transactionid TEXT,
    result TEXT, transactionamount TEXT, currency TEXT, scope TEXT, time TEXT,
    PRIMARY KEY (scope, environment, action, transactionid))"""

# The later report wins. At equal times a final result beats a pending one, and one that undoes beats the other.
LATER = """(excluded.time, excluded.result != 'pending', excluded.result IN ('failed', 'won'))
    > (time, result != 'pending', result IN ('failed', 'won'))"""

# Some reports, such as the reversal of a chargeback, do not name their payment.
KEEP = f"""INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    paymentid = max(paymentid, excluded.paymentid),
    result = iif({LATER}, excluded.result, result),
    transactionamount = iif({LATER}, excluded.transactionamount, transactionamount),
    time = max(time, excluded.time)
    RETURNING provider, environment, paymentid, action, transactionid, result, transactionamount, currency"""

COLUMNS = ("provider", "environment", "paymentid", "action", "transactionid", "result", "transactionamount", "currency", "scope")

if __name__ == "__main__":
    ledger = sqlite3.connect(os.environ.get("LEDGER", "ledger.db"), isolation_level=None)
    ledger.execute(TABLE)
    for event in events(*sys.argv[1:]):
        if event.get_extension("result") and event.get_extension("transactionid"):
            report = [event.get_extension(name) or "" for name in COLUMNS]  # The amount stays exact text.
            for row in ledger.execute(KEEP, [*report, f"{event.get_time():%Y-%m-%dT%H:%M:%S.%f}"]).fetchall():
                print(*row, flush=True)
