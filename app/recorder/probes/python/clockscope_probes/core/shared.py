"""What the probes of several processes tell each other, since their library does not. Each fact is a small file."""

from __future__ import annotations

import os
from zlib import adler32, crc32

from .. import FOLDER, is_the_programs


def path(kind: str, name: str) -> str:
    encoded = name.encode(errors="replace")
    return os.path.join(FOLDER, "shared", f"{kind}-{encoded[:60].hex()}-{crc32(encoded):x}-{adler32(encoded):x}")


def state(kind: str, name: str, text: str = "yes", *, is_added: bool = False) -> None:
    try:
        with open(path(kind, name), "a" if is_added else "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        # The recorder has gone, and so nobody will ask.
        if is_the_programs(error):
            raise


def stated(kind: str, name: str) -> str | None:
    try:
        with open(path(kind, name), encoding="utf-8") as file:
            return file.read() or None
    except OSError as error:
        if is_the_programs(error):
            raise
        return None
