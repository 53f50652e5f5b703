"""Builds this system's wheel into target/wheels. `try_wheel.py` tries it.

Usage: python .ci/build_wheel.py [PROFILE]. The profile is Cargo's, and is `release` unless it is given.
"""

import os
import subprocess
import sys

from try_wheel import ROOT, environment

TOOLS = ["maturin==1.17.3", "ziglang==0.17.1; sys_platform == 'linux'"]


def main() -> None:
    profile = sys.argv[1] if len(sys.argv) > 1 else "release"
    tools = environment(ROOT / "target" / "wheel-tools", TOOLS)
    # Zig links against glibc 2.17, whichever this machine has.
    old_glibc = ["--zig", "--compatibility", "manylinux2014"] if sys.platform == "linux" else []
    # Python's own copy of Microsoft's C runtime is not where an installed program would look for it.
    own_runtime = {"CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS": "-Ctarget-feature=+crt-static"}
    subprocess.run(
        [tools / "maturin", "build", "--profile", profile, "--out", ROOT / "target" / "wheels", *old_glibc],
        cwd=ROOT / "app" / "wheel",
        env={**own_runtime, **os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )


if __name__ == "__main__":
    main()
