"""FMPy: a lane for each FMU, of FMI 1, 2 or 3. One for co-simulation works inside `doStep`."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from . import is_the_programs
from .core.lanes import AT_REST, RESTARTS, Lane
from .core.probe import Probe, call_failed
from .core.process import begin
from .core.values import IS_SET_BY_CALLER, Port

KINDS = ["Real", "Integer", "Boolean", "String", "Binary", "Float32", "Float64"]
KINDS += [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]

# Variables' names, by type and value reference. In FMI 3 a reference is unique by itself, and the type here is empty.
Names = dict[tuple[str, int], str]
# By an FMU's GUID.
_described: dict[str, Names] = {}


class FmuLane(Lane):
    def __init__(self, fmu: Any) -> None:
        super().__init__(str(fmu.instanceName), RESTARTS | AT_REST)
        self._model = str(fmu.unzipDirectory), str(fmu.guid)
        self.has_failed_a_step = False
        # By the function that gets or sets them, and then by value reference.
        self.ports: dict[str, dict[int, Port]] = {}

    def add_port(self, function: str, reference: int) -> Port:
        names, is_output = _described.get(self._model[1]) or _variables(*self._model), function.startswith("get")
        name = names.get((function[3:], reference)) or names.get(("", reference)) or f"#{reference}"
        flags = 0 if is_output else IS_SET_BY_CALLER
        port = self.ports[function][reference] = Port(self, f"{self.name}.{name}", is_output=is_output, flags=flags)
        return port


def _name(names: Names, kind: str, reference: int, name: str, causality: object) -> None:
    key = kind.replace("Enumeration", "Integer"), reference
    # Aliases share a reference, and it is by its input or output that an FMU is coupled.
    if key not in names or causality in ("input", "output"):
        names[key] = name


def learn_names(unzipdir: object, model_description: Any, *_args: object, **_kwargs: object) -> None:
    """`simulate_fmu` unpacks an FMU without its description, so that cannot be read from its folder."""
    if (guid := str(model_description.guid)) not in _described:
        names = _described[guid] = {}
        for variable in model_description.modelVariables:
            kind = "" if model_description.fmiVersion.startswith("3") else variable.type
            _name(names, kind, variable.valueReference, variable.name, variable.causality)


@functools.lru_cache(maxsize=64)
def _variables(folder: str, _guid: str) -> Names:
    from xml.etree import ElementTree

    names: Names = {}
    try:
        for variable in ElementTree.parse(os.path.join(folder, "modelDescription.xml")).iterfind("ModelVariables/*"):
            kind = variable[0].tag if variable.tag == "ScalarVariable" else ""
            reference = int(variable.get("valueReference", -1))
            _name(names, kind, reference, variable.get("name", ""), variable.get("causality"))
    except (OSError, ElementTree.ParseError, IndexError, ValueError) as error:
        # FMPy runs an FMU without its description too. The rest go by their numbers.
        if is_the_programs(error):
            raise
    return names


def _listed(items: Any) -> list[Any] | None:
    """None for a sequence of the program's own making, which cannot be read without running its code."""
    if type(items) is list:
        return items
    if type(items) in (tuple, range):
        return list(items)
    numpy = sys.modules.get("numpy")
    return items.ravel().tolist() if numpy is not None and type(items) is numpy.ndarray else None


@functools.cache
def shared_probe() -> Probe:
    """One for all versions and solvers, so that an FMU has one lane whichever of them meets it."""
    return Probe("fmpy")


def lane_of(fmu: Any) -> FmuLane:
    probe = shared_probe()
    lane: Any = probe.lanes.get(id(fmu))
    if lane is None:
        begin()
        lane = probe.give(fmu, FmuLane(fmu))
    return lane  # type: ignore[no-any-return]


def _tell_values(function: str) -> Callable[[tuple[Any, Any, Any], Any], None]:
    is_get = function.startswith("get")

    def tell(call: tuple[Any, Any, Any], result: Any) -> None:
        fmu, references, given = call
        lane, references, values = lane_of(fmu), _listed(references), result if is_get else _listed(given)
        if references is None or not lane.is_open:
            return
        if values is None or len(values) != len(references):
            # An array of FMI 3 has many values for one reference.
            values = [values] if len(references) == 1 else [None] * len(references)
        ports = lane.ports.get(function) or lane.ports.setdefault(function, {})
        for reference, value in zip(references, values):
            (ports.get(reference) or lane.add_port(function, int(reference))).tell(value)

    return tell


def install(_probe: Probe, fmi: Any) -> None:
    probe, version = shared_probe(), fmi.__name__[-1]

    def before(
        self: Any, currentCommunicationPoint: Any, communicationStepSize: Any, *_args: object, **_kwargs: object
    ) -> Lane | None:
        # A master may pass `ctypes` numbers.
        start = float(getattr(currentCommunicationPoint, "value", currentCommunicationPoint))
        return lane_of(self).call(start, start + float(getattr(communicationStepSize, "value", communicationStepSize)))

    def after_fmi3(lane: Lane, result: Any) -> None:
        _event, _terminate, returned_early, reached = result
        if returned_early:
            lane.come_back_at(reached)
        else:
            lane.come_back()

    def step_failed(lane: FmuLane, error: BaseException) -> None:
        """`simulate_fmu` takes a discarded step for the end of the simulation, and says nothing."""
        if isinstance(error, sys.modules["fmpy.fmi1"].FMICallException) and not lane.has_failed_a_step:
            lane.has_failed_a_step = True
            lane.tell("error", text=str(error))
        call_failed(lane, error)

    def terminate(self: Any) -> None:
        """It leaves, so that one made anew takes up its lane. What is read from it afterwards is not told."""
        if (lane := probe.lanes.get(id(self))) and sys.exc_info()[1] is None:
            lane.leave()

    def restarting(change: Callable[[Lane], None]) -> Callable[..., None]:
        def hook(self: Any, *_args: object, **_kwargs: object) -> None:
            if lane := probe.lanes.get(id(self)):
                change(lane) if lane.is_open else probe.drop_lane(self)

        return hook

    def roll_back(lane: Lane) -> None:
        lane.event("state restored")
        lane.rewind()

    def access(self: Any, vr: object, value: object = None, values: object = None, **_kwargs: object) -> object:
        return self, vr, value if values is None else values

    reset = restarting(lambda lane: lane.rewind(is_reset=True))
    hooks: dict[str, tuple[Any, ...]] = {
        "doStep": (before, after_fmi3 if version == "3" else Lane.come_back, step_failed),
        "terminate": (terminate,),
        "freeInstance": (lambda self: probe.drop_lane(self),),
        "instantiate": (reset,),
        "reset": (reset,),
        "setFMUstate": (restarting(roll_back),),
        "setFMUState": (restarting(roll_back),),
        **{f"{verb}{kind}": (access, _tell_values(f"{verb}{kind}")) for verb in ("get", "set") for kind in KINDS},
    }
    for kind in (f"_FMU{version}", f"FMU{version}Slave", f"FMU{version}Model"):
        for name in hooks.keys() & vars(getattr(fmi, kind)):
            probe.wrap(getattr(fmi, kind), name, *hooks[name])
