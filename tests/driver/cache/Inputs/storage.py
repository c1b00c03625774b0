"""Runs a command while a small HTTP store listens on loopback. Its address is in $STORE."""
import http.server
import os
import subprocess
import sys
import threading

stored = {}


class Store(http.server.BaseHTTPRequestHandler):
    def do_PUT(self):
        stored[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(201, b"")

    def do_HEAD(self):
        self.answer(200 if self.path in stored else 404, b"")

    def do_GET(self):
        self.answer(200 if self.path in stored else 404, stored.get(self.path, b""))

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Store)
threading.Thread(target=server.serve_forever, daemon=True).start()
address = f"http://127.0.0.1:{server.server_port}|connect-timeout=20000|operation-timeout=20000"
sys.exit(subprocess.run(sys.argv[1:], env={**os.environ, "STORE": address}).returncode)
