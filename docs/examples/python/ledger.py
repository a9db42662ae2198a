"""Usage: ledger.py BROKERS GROUP TOPIC, with the YUNO_* variables below set."""

import json
import os
import sqlite3
import sys
from urllib.request import Request, urlopen

from consume import events

SIGN = {"PURCHASE": "+", "CAPTURE": "+", "REFUND": "-"}

ledger = sqlite3.connect(os.environ.get("LEDGER", "ledger.db"), isolation_level=None)
ledger.execute("CREATE TABLE IF NOT EXISTS postings (transaction_id TEXT PRIMARY KEY, payment TEXT, amount TEXT)")

for event in events(*sys.argv[1:]):
    path, transaction_id = event.get_extension("refetch"), event.get_extension("transactionid")
    if not (path and transaction_id):
        continue
    # The webhook is a hint; the API says what is true now.
    request = Request(os.environ["YUNO_API"] + path)
    request.add_unredirected_header("public-api-key", os.environ["YUNO_PUBLIC_API_KEY"])
    request.add_unredirected_header("private-secret-key", os.environ["YUNO_PRIVATE_SECRET_KEY"])
    with urlopen(request, timeout=30) as answer:
        payment = json.load(answer, parse_float=str, parse_int=str)  # Money is never a float.
    for t in payment["transactions"]:
        if t["id"] == transaction_id and t["status"] == "SUCCEEDED" and t["type"] in SIGN:
            # However many notifications name a transaction, and however often they come, it is posted once.
            row = (t["id"], payment["id"], SIGN[t["type"]] + t["amount"])
            if ledger.execute("INSERT INTO postings VALUES (?, ?, ?) ON CONFLICT DO NOTHING", row).rowcount:
                print("posted", *row, flush=True)
