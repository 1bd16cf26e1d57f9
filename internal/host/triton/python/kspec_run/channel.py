"""The socket to `kspec run`, in the format of package wire."""

from __future__ import annotations

import os
import socket
import struct
import sys
from collections.abc import Sequence
from typing import NamedTuple, Union

Blob = Union[bytes, bytearray, memoryview]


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
        self.ask("triton", [os.fsencode(sys.executable)], [os.getpid()])

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def ask(self, name: str, blobs: Sequence[Blob], words: Sequence[int] = ()) -> Message:
        self._send(name.encode(), words, blobs)
        while (answer := self._receive()).name == "print":
            stream = sys.stdout if answer.words[0] == 1 else sys.stderr
            stream.write(answer.blobs[0].decode(errors="replace"))
        return answer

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
