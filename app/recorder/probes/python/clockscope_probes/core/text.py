"""JSON and tracebacks as text. Importing `json` and `traceback` would double what the probes add to a short run."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), *b'"\\')}
_sources: dict[str, list[bytes]] = {}


def as_json(value: object) -> bytes:
    if isinstance(value, str):
        return b'"%b"' % value.translate(_ESCAPES).encode(errors="replace")
    if isinstance(value, dict):
        return b"{%b}" % b",".join(as_json(str(key)) + b":" + as_json(item) for key, item in value.items())
    if isinstance(value, list):
        return b"[%b]" % b",".join(map(as_json, value))
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, int):
        return b"%d" % value
    # JSON has no infinity and no NaN, and those alone give no zero here.
    return b"%a" % float(value) if isinstance(value, float) and value - value == 0 else b"null"


def frame_text(code: CodeType, line: int) -> str:
    """As in a traceback."""
    if code.co_filename not in _sources:
        try:
            with open(code.co_filename, "rb") as source:
                _sources[code.co_filename] = source.read().splitlines()
        except OSError:
            _sources[code.co_filename] = []
    shown = b"".join(_sources[code.co_filename][line - 1 : line]).decode(errors="replace").strip()
    return f'  File "{code.co_filename}", line {line}, in {code.co_name}' + (f"\n    {shown}" if shown else "")
