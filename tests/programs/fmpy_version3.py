"""Instances of an FMI 3 FMU in C. One steps itself and returns early once, and FMPy's two solvers step the others."""

import os
import subprocess

from fmpy import fmi3, platform_tuple, sharedLibraryExtension, simulation, sundials

SOURCE = """
#include <stdbool.h>
#include <unistd.h>

static int instance;
void *fmi3InstantiateCoSimulation(void) { return &instance; }
void *fmi3InstantiateModelExchange(void) { return &instance; }

int fmi3DoStep(void *self, double now, double size, bool final, bool *event, bool *stop, bool *early, double *reached) {
    const double bounce = 0.75;
    usleep(100000);
    *stop = false;
    *event = *early = now < bounce && bounce < now + size;
    *reached = *early ? bounce : now + size;
    return 0;
}

int fmi3GetContinuousStates(void *self, double *states) { return *states = 0; }
int fmi3GetContinuousStateDerivatives(void *self, double *derivatives) { return *derivatives = 0; }
int fmi3GetNominalsOfContinuousStates(void *self, double *nominals) { return !(*nominals = 1); }
"""
# FMPy wants every function to be there.
others = [name for name in dir(fmi3.FMU3Slave) if name.startswith("fmi3") and f"{name}(" not in SOURCE]
source = SOURCE + "".join(f"int {name}(void) {{ return 0; }}\n" for name in others)
binaries = os.path.join("ball", "binaries", platform_tuple)
os.makedirs(binaries, exist_ok=True)
compiler = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", f"{binaries}/ball{sharedLibraryExtension}"]
subprocess.run(compiler, input=source, text=True, check=True)
files = dict(guid="", modelIdentifier="ball", unzipDirectory=os.path.abspath("ball"))


class NoInput:
    def apply(self, *args, **kwargs):
        pass


def solved(name):
    fmu = fmi3.FMU3Model(instanceName=name, **files)
    fmu.instantiate()
    states = dict(get_x=fmu.getContinuousStates, set_x=fmu.setContinuousStates)
    return fmu, dict(nx=1, nz=0, get_dx=fmu.getContinuousStateDerivatives, get_z=fmu.getEventIndicators, **states)


euler = simulation.ForwardEuler(input=NoInput(), **solved("euler")[1])
fmu, calls = solved("cvode")
nominals = fmu.getNominalsOfContinuousStates
cvode = sundials.CVodeSolver(input=NoInput(), get_nominals=nominals, set_time=fmu.setTime, startTime=0, **calls)
stepped = fmi3.FMU3Slave(instanceName="stepped", **files)
stepped.instantiate(earlyReturnAllowed=True)

now = 0.0
while now < 2:
    before, now = now, stepped.doStep(now, 0.5 - now % 0.5)[3]
    print(now, euler.step(before, now)[2], cvode.step(before, now)[2])
