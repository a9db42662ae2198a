"""Posts each of Yuno's movements of money once.

Usage: ledger.py BROKERS GROUP TOPIC, with YUNO_API, YUNO_PUBLIC_API_KEY and YUNO_PRIVATE_SECRET_KEY set.
"""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from urllib.request import Request, urlopen

from consume import events

# The transactions that move money, by type and status. An authorization, a 3-D Secure
# check and a dispute that is open or won move none.
SIGN = {
    ("PURCHASE", "SUCCEEDED"): 1, ("CAPTURE", "SUCCEEDED"): 1, ("REFUND", "SUCCEEDED"): -1,
    ("CHARGEBACK", "LOST"): -1, ("CHARGEBACK", "PREVENTED"): -1, ("CHARGEBACK", "SUCCEEDED"): -1,
}


def fetch(path: str) -> Any:
    request = Request(os.environ["YUNO_API"] + path)
    request.add_unredirected_header("public-api-key", os.environ["YUNO_PUBLIC_API_KEY"])
    request.add_unredirected_header("private-secret-key", os.environ["YUNO_PRIVATE_SECRET_KEY"])
    with urlopen(request, timeout=30) as answer:
        return json.load(answer, parse_float=Decimal, parse_int=Decimal)  # Money is never a float.


def movements(path: str) -> Iterator[tuple[str, str, Decimal, str]]:
    """Yields a transaction's id, its resource's id, its amount and its currency."""
    # The webhook is a hint; the API says what is true now.
    if path.startswith("/v1/payments/"):
        answer = fetch(path)
        payment = answer.get("payment", answer)  # Yuno's older answer has no wrapper.
        for t in payment["transactions"] or []:
            if sign := SIGN.get((t["type"], t["status"])):
                yield t["id"], payment["id"], sign * Decimal(t["amount"]), payment["amount"]["currency"]
    elif path.startswith("/v1/unreferenced-refunds/") and (refund := fetch(path))["status"] == "SUCCEEDED":
        yield refund["id"], refund["id"], -Decimal(refund["amount"]["value"]), refund["amount"]["currency"]


if __name__ == "__main__":
    ledger = sqlite3.connect(os.environ.get("LEDGER", "ledger.db"), isolation_level=None)
    ledger.execute("CREATE TABLE IF NOT EXISTS postings (id TEXT PRIMARY KEY, resource TEXT, amount TEXT, currency TEXT)")
    for event in events(*sys.argv[1:]):
        for transaction, resource, amount, currency in movements(event.get_extension("refetch") or ""):
            # However many notifications name a transaction, and however often they come, it is posted once.
            row = (transaction, resource, f"{amount:+f}", currency)
            if ledger.execute("INSERT INTO postings VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", row).rowcount:
                print("posted", *row, flush=True)
