"""Stands between spile and an object store, to count its requests and to break them."""

import socket

from support.front import Front, Handler, Reply

# What a script may return, besides a `Reply` to send in the store's place.
DROP_REQUEST, DROP_REPLY, CUT_REPLY = "drop the request", "drop the reply", "cut the reply"


class StoreProxy(Front):
    def __init__(self, behind, tls=None):
        super().__init__(behind, tls=tls, handler=_BreakingHandler)

    def take_fetches(self):
        """The bytes fetched of each data file, by its name, since this was last asked."""
        fetched = {}
        seen, self.seen = self.seen, []
        for request in seen:
            if request.method == "GET" and request.path.endswith(".parquet"):
                name = request.path.rpartition("/")[2]
                fetched[name] = fetched.get(name, 0) + request.reply_bytes
        return fetched


class _BreakingHandler(Handler):
    def answer(self, request, scripted):
        if not scripted or isinstance(scripted, Reply):
            super().answer(request, scripted)
            return
        if scripted != DROP_REQUEST:
            reply = self.forward(request)
            if scripted == CUT_REPLY:
                self.send(Reply(reply.status, reply.body[: len(reply.body) // 2], reply.headers))
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)
