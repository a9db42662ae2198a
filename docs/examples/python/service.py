"""Keeps each payment's status, behind `hookbus forward`. Usage: WEBHOOK_SECRET=… service.py PORT"""

import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cloudevents.core.base import BaseCloudEvent
from cloudevents.core.bindings.http import HTTPMessage, from_http_event
from standardwebhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["WEBHOOK_SECRET"])
statuses: dict[str, str] = {}  # Your database.


def handle(event: BaseCloudEvent) -> None:
    payment, attribute = event.get_subject(), event.get_extension
    if attribute("stale") or not (payment and attribute("status")):
        return  # A later event has already set the status.
    # Where the order is unknown, only the provider can say which status is current.
    statuses[payment] = "ASK_PROVIDER" if attribute("unknownorder") else attribute("status")
    # The amount is exact text: give it to decimal.Decimal, never to float.
    print(f"{payment} {statuses[payment]} {attribute('amount')} {attribute('currency')}\n", end="", flush=True)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        headers, body = dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))
        try:
            webhook.verify(body, headers)
        except WebhookVerificationError:
            self.send_error(401)
            return
        handle(from_http_event(HTTPMessage(headers, body)))
        self.send_response_only(204)  # Only after the work is done.
        self.end_headers()


ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
