"""A web server for the tests of ports. It answers with the request that it got, and echoes on a WebSocket."""
import base64
import hashlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if self.headers["Upgrade"]:
            return self.echo_frames()
        body = f"{self.requestline}\n{self.headers}".encode() + self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.send_response(302 if self.path == "/moved" else 200)
        self.send_header("Location", "http://localhost:8000/there")
        self.send_header("Set-Cookie", "theirs=1; Domain=localhost; Path=/")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def echo_frames(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(hashlib.sha1(key.encode()).digest()).decode())
        self.end_headers()
        while head := self.rfile.read(6):  # short frames only: kind, length and mask
            data = bytes(byte ^ head[2 + i % 4] for i, byte in enumerate(self.rfile.read(head[1] & 127)))
            self.wfile.write(bytes([head[0], len(data)]) + data)


server = ThreadingHTTPServer(("127.0.0.1", 8000), Echo)
print("serving on", server.server_port, flush=True)
server.serve_forever()
