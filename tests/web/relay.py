"""A relay on loopback, between a browser and a desk under test, that can lose or hold what passes."""

import socket
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread


class DeskRelay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.desk_port = None
        self.cuts_replies = self.swallows_requests = False
        self.has_swallowed = Event()
        self.replies_flow = Event()
        self.replies_flow.set()
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Connection(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.desk_port)) as desk:
            Thread(target=self._pass_requests, args=(desk,), daemon=True).start()
            while (reply := desk.recv(1 << 16)) and not self.server.cuts_replies:
                self.server.replies_flow.wait()
                self.request.sendall(reply)

    def _pass_requests(self, desk):
        with suppress(OSError):
            is_lost = False  # for good, or the end of a request could arrive without its start
            while request := self.request.recv(1 << 16):
                if is_lost := is_lost or self.server.swallows_requests:
                    self.server.has_swallowed.set()
                else:
                    desk.sendall(request)
            desk.shutdown(socket.SHUT_RDWR)
