"""Who a HELICS broker expects, who was turned away, and what HELICS itself has complained of."""

from __future__ import annotations

import os
import re
from typing import Any

from .core import process, shared
from .core.probe import Probe
from .core.stream import stream
from .helics_federate import Federate

MOST_TOLD = 20
LINES_KEPT = 50
_COUNT = re.compile(r"(?:^|\s)(?:-f|--federates|--min_?federates|--minfed)[=\s]*(\d+)", re.IGNORECASE)
_NAME = re.compile(r"(?:^|\s)(?:-n|--name|--identifier)[=\s]+(\S+)")

_told: set[str] = set()


def install(probe: Probe, capi: Any) -> None:
    def creating(type: str, name: str = "", init_string: str = "") -> tuple[str, str]:
        return name, init_string

    def creating_from_words(type: str, name: str, arguments: list[str]) -> tuple[str, str]:
        return name, " ".join(arguments)

    def starting(_popen: object, args: Any, *_args: object) -> tuple[str, str] | None:
        words = [os.fsdecode(word) for word in (args if isinstance(args, (list, tuple)) else [args])]
        program, _, flags = " ".join([os.path.basename(words[0].split(" -")[0]), *words]).partition(" ")
        return ("", flags) if program in ("helics_broker", "helics_broker.exe") else None

    def started(broker: tuple[str, str], _result: object) -> None:
        # pip's `helics_broker` is a script, which starts the real one with the same flags.
        name = str(_expected(*broker))
        if not shared.stated("broker", f"{os.getppid()} {name}"):
            _tell_expected(broker, None)
        shared.state("broker", f"{os.getpid()} {name}")

    probe.wrap(capi, "helicsCreateBroker", creating, _tell_expected)
    probe.wrap(capi, "helicsCreateBrokerFromArgs", creating_from_words, _tell_expected)
    probe.wrap(__import__("subprocess").Popen, "_execute_child", starting, started)


def _expected(name: str, flags: str) -> tuple[str, int] | None:
    count, named = _COUNT.search(flags), _NAME.search(flags)
    return (name or (named[1] if named else ""), int(count[1])) if count else None


def _tell_expected(broker: tuple[str, str], _result: object) -> None:
    expected = _expected(*broker)
    if expected is not None and process.begin():
        stream.tell("expects", name=expected[0], count=expected[1])


def turned_away(name: str, error: BaseException) -> None:
    if type(error).__name__ == "HelicsException" and process.begin():
        stream.tell("refused", name=name, why=str(error)[:500])


def keep_log(federate: Federate) -> None:
    """In a buffer, since a logging callback would take the lines from the program's console and file."""
    size = federate.lib.HELICS_PROPERTY_INT_LOG_BUFFER
    if federate.get("IntegerProperty", size) <= 0:
        federate.lib.helicsFederateSetIntegerProperty(federate.handle, size, LINES_KEPT, federate.ffi.NULL)


def tell_log(federate: Federate) -> None:
    # While it waits, only its waiting thread could answer.
    if federate.lane.is_open and not federate.is_waiting and not federate.has_asked_ahead:
        for line in federate.ask("logs", dict).get("logs", []):
            if 0 <= line["level"] <= federate.lib.HELICS_LOG_LEVEL_WARNING:
                tell_error(federate, line["message"], is_warning=line["level"] > federate.lib.HELICS_LOG_LEVEL_ERROR)


def tell_error(federate: Federate, text: str, *, is_warning: bool = False) -> None:
    if len(_told) < MOST_TOLD and text not in _told:
        _told.add(text)
        federate.lane.tell("error", text=text[:500], is_warning=is_warning)
