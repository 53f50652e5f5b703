"""Builds this system's wheel into target/wheels, and tries it in a fresh environment away from the checkout.

Usage: python .ci/build_wheel.py [PROFILE]. The profile is Cargo's, and is `release` unless it is given.
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WHEELS = ROOT / "target" / "wheels"
TOOLS = ["maturin==1.17.3", "ziglang==0.17.1; sys_platform == 'linux'"]

PLANT = """
def step(t):
    pass


for second in range(1, 21):
    step(second)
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


def build(profile: str) -> Path:
    tools = environment(ROOT / "target" / "wheel-tools", TOOLS)
    # Zig links against glibc 2.17, whichever this machine has.
    old_glibc = ["--zig", "--compatibility", "manylinux2014"] if sys.platform == "linux" else []
    subprocess.run(
        [tools / "maturin", "build", "--profile", profile, "--out", WHEELS, *old_glibc],
        cwd=ROOT / "app" / "wheel",
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )
    return max(WHEELS.glob("*.whl"), key=lambda wheel: wheel.stat().st_mtime)


def try_out(wheel: Path, folder: Path) -> None:
    programs = environment(folder / "venv", ["--no-index", str(wheel)])
    clockscope, python = programs / "clockscope", programs / "python"

    (folder / "plant.py").write_text(PLANT)
    flags = ["--json", "--step", "plant:step", "--strict", "on", "--at", "5s:snapshot"]
    report = json.loads(subprocess.check_output([clockscope, "record", *flags, "--", python, "plant.py"], cwd=folder))
    assert (report["outcome"], report["sim_ns"], len(report["snapshots"])) == ("finished", 20 * 10**9, 1), report

    serve = [str(clockscope), "serve", "--listen", "127.0.0.1:0", "--json"]
    with subprocess.Popen(serve, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            address = server.stderr.readline().split()[-1]
            subprocess.run([python, "-c", CLIENT, address], cwd=folder, check=True)
            report = json.loads(server.communicate(timeout=60)[0])
        finally:
            server.kill()
    assert (report["outcome"], report["sim_ns"]) == ("finished", 50 * 10**6), report


def main() -> None:
    wheel = build(sys.argv[1] if len(sys.argv) > 1 else "release")
    with tempfile.TemporaryDirectory() as folder:
        try_out(wheel, Path(folder))
    print(f"{wheel} records and holds a program, and its client attaches one")


if __name__ == "__main__":
    main()
