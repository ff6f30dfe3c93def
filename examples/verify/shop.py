"""A shop that tells its price, and pretends to take ten orders a second."""

import os
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

started = time.time()


def metrics():
    orders = int((time.time() - started) * 10)
    failed = int(orders * float(os.environ["FAILURE_RATE"]))
    # The label lets a query tell the canary from the allocations of the old version.
    label = 'alloc_id="%s"' % os.environ["NOMAD_ALLOC_ID"]
    return "shop_orders_total{%s} %d\nshop_orders_failed_total{%s} %d\n" % (label, orders, label, failed)


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write((metrics() if self.path == "/metrics" else os.environ["PRICE"]).encode())


HTTPServer((os.environ["NOMAD_IP_http"], int(os.environ["NOMAD_PORT_http"])), Shop).serve_forever()
