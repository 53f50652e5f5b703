"""Tries a wheel as a user would: by `pip install` and by `uvx`, in fresh environments away from the checkout.

Usage: python .ci/try_wheel.py WHEEL. On Linux it needs a C compiler, xdotool and a display, as `xvfb-run` gives.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import venv
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COMPILED = ROOT / "tests" / "programs" / "compiled"
OLDEST_GLIBC = 17
PATIENCE = 120

PLANT = """
import simpy

def pump(env):
    with open("steps", "w") as steps:
        while env.now < 20:
            print(env.now, file=steps, flush=True)
            yield env.timeout(1)

env = simpy.Environment()
env.process(pump(env))
env.run()
"""

CLIENT = """
import sys

from clockscope import MS, Client

with Client("arm", sys.argv[1]) as clock:
    clock.wait_for(50 * MS)
"""


def environment(folder: Path, packages: list[str]) -> Path:
    """Makes a virtual environment with these in it, and returns the folder of its programs."""
    venv.create(folder, with_pip=True)
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([programs / "pip", "install", "--quiet", "--disable-pip-version-check", *packages], check=True)
    return programs


def eventually(what: str, is_so: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)


def record(clockscope: list[str], *arguments: str) -> Any:
    return json.loads(subprocess.check_output([*clockscope, "record", "--json", *arguments], timeout=PATIENCE))


def records_and_holds(clockscope: list[str]) -> None:
    report = record(clockscope, "--strict", "on", "--at", "5s:snapshot", "--", "python", "plant.py")
    assert (report["outcome"], report["sim_ns"], len(report["snapshots"])) == ("finished", 20 * 10**9, 1), report


def records_a_compiled_program(clockscope: list[str]) -> None:
    subprocess.run(["cc", "-shared", "-fPIC", "-DSLEEP_MS=0", COMPILED / "fmu_tank.c", "-o", "tank.so"], check=True)
    subprocess.run(["cc", "-std=gnu17", COMPILED / "fmi_master.c", "-ldl", "-o", "master"], check=True)
    report = record(clockscope, "--", "./master", "./tank.so", "./tank.so")
    steps = {lane["name"]: lane["grants"] for lane in report["participants"]}
    assert (steps["upper"], steps["lower"], steps["valve"]) == (5, 5, 5), report


def steps_in_the_window(clockscope: list[str]) -> None:
    def xdotool(*arguments: str) -> str:
        return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()

    def held_after(made: int) -> None:
        eventually(f"it has made {made} steps", lambda: steps.exists() and len(steps.read_text().split()) >= made)
        time.sleep(2)
        assert len(steps.read_text().split()) == made, steps.read_text()

    steps = Path("steps")
    steps.unlink()
    with subprocess.Popen([*clockscope, "record", "--window", "--break", "3s", "--", "python", "plant.py"]) as window:
        try:
            held_after(3)
            xdotool("windowfocus", "--sync", xdotool("search", "--sync", "--onlyvisible", "--name", "Clockscope"))
            for made in (4, 5):
                xdotool("key", "Right")
                held_after(made)
            xdotool("key", "space")
            held_after(20)
            xdotool("key", "ctrl+q")
            assert window.wait(PATIENCE) == 0
        finally:
            window.terminate()


def attaches_a_client(clockscope: list[str]) -> None:
    serve = [*clockscope, "serve", "--listen", "127.0.0.1:0", "--json"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            address = server.stderr.readline().split()[-1]
            subprocess.run([Path(clockscope[0]).with_name("python"), "-c", CLIENT, address], check=True)
            report = json.loads(server.communicate(timeout=PATIENCE)[0])
        finally:
            server.kill()
    assert (report["outcome"], report["sim_ns"]) == ("finished", 50 * 10**6), report


def needs_only_old_glibc(wheel: Path) -> None:
    """maturin checks the program, but not the two libraries inside it. The first is loaded into every process."""
    with zipfile.ZipFile(wheel) as archive:
        program = archive.read(next(name for name in archive.namelist() if name.endswith("scripts/clockscope")))
    newest = max(int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", program))
    assert newest <= OLDEST_GLIBC, f"something in it needs glibc 2.{newest}"


def try_out(wheel: Path) -> None:
    """In the working folder."""
    Path("plant.py").write_text(PLANT)
    own = environment(Path("own").resolve(), ["simpy", "uv"])
    os.environ.update(PATH=f"{own}{os.pathsep}{os.environ['PATH']}", UV_CACHE_DIR=os.path.abspath("uv"))
    os.environ.update(XDG_CACHE_HOME=os.path.abspath("cache"), XDG_DATA_HOME=os.path.abspath("data"))
    by_uvx = [str(own / "uvx"), "--offline", "--from", str(wheel), "clockscope"]
    by_pip = [str(environment(Path("installed").resolve(), ["--no-index", str(wheel)]) / "clockscope")]

    trials = [records_and_holds]
    if sys.platform == "linux":
        needs_only_old_glibc(wheel)
        trials += [records_a_compiled_program, steps_in_the_window]
    for how, clockscope, more in [("uvx", by_uvx, []), ("pip", by_pip, [attaches_a_client])]:
        for trial in trials + more:
            trial(clockscope)
            print(f"By {how}, it {trial.__name__.replace('_', ' ')}.", flush=True)


def main() -> None:
    wheel, here = Path(sys.argv[1]).resolve(), Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            try_out(wheel)
        finally:
            os.chdir(here)


if __name__ == "__main__":
    main()
