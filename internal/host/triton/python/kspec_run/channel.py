"""The socket to `kspec run`, in the format of package wire."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Blob = bytes | bytearray | memoryview


class Message(NamedTuple):
    name: str
    words: Sequence[int]
    blobs: list[bytearray]


class Channel:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(None)
        self._socket.connect(os.environ["KSPEC_SOCKET"])
        self._reader = self._socket.makefile("rb")
        self._is_waiting = False
        self.ask("triton", [os.fsencode(sys.executable)], [os.getpid()])

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def ask(self, name: str, blobs: Sequence[Blob], words: Sequence[int] = ()) -> Message:
        # A signal's handler, such as pytest-timeout's, may have raised while we waited for the last answer.
        if self._is_waiting:
            self._answer()
        with self._whole():
            self._send(name.encode(), words, blobs)
        self._is_waiting = True
        return self._answer()

    def _answer(self) -> Message:
        while True:
            self._reader.peek(1)
            with self._whole():
                message = self._receive()
            if message.name != "print":
                self._is_waiting = False
                return message
            sys.stdout.write(message.blobs[0].decode(errors="replace"))

    @contextlib.contextmanager
    def _whole(self) -> Iterator[None]:
        """Nothing can follow a part of a message."""
        try:
            yield
        except BaseException:
            self.close()
            raise

    def _send(self, name: bytes, words: Sequence[int], blobs: Sequence[Blob]) -> None:
        self._socket.sendall(struct.pack(f"<3I{len(name)}s{len(words)}Q", len(name), len(words), len(blobs), name, *words))
        for blob in blobs:
            self._socket.sendall(struct.pack("<Q", len(blob)))
            self._socket.sendall(blob)

    def _receive(self) -> Message:
        name_length, word_count, blob_count = self._unpack("<3I")
        name = self._read(name_length).decode()
        words = self._unpack(f"<{word_count}Q")
        return Message(name, words, [self._read(*self._unpack("<Q")) for _ in range(blob_count)])

    def _unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._read(struct.calcsize(layout)))

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        if self._reader.readinto(data) != size:
            raise ConnectionError("kspec run has ended")
        return data
