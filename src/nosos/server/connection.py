"""An HTTP connection that does not wait for ever on its client, as uvicorn's own would."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

PATIENCE_SECONDS = 10.0
LEAST_BYTES = 5_000  # in that time, so that sending a byte now and then does not hold a connection


class Connection(H11Protocol):
    """Dropped after a period in which it got no answer, waited for none, and hardly sent or read."""

    _received = _unsent = 0
    _answered = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(PATIENCE_SECONDS, self._check_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._answered = True
        super().on_response_complete()

    def shutdown(self) -> None:
        """A server that is stopping finishes the requests that it has, and waits for no others."""
        if self.conn.their_state is h11.SEND_BODY:
            self.transport.abort()
        else:
            super().shutdown()

    def _check_progress(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        moved = self._received + max(self._unsent - unsent, 0)
        has_request = self.conn.their_state is not h11.SEND_BODY and self.conn.our_state is h11.SEND_RESPONSE
        if self._answered or moved >= LEAST_BYTES or (has_request and not unsent):
            self._received, self._unsent, self._answered = 0, unsent, False
            self._timer = self.loop.call_later(PATIENCE_SECONDS, self._check_progress)
        else:
            self.transport.abort()
