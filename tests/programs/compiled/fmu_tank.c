// An FMU for FMI 2 and 3, with only what fmi_master.c calls. Its level rises by its inflow, and a step takes SLEEP_MS.
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct { double values[2]; } Tank;
enum { INFLOW, LEVEL, OK = 0 };

// The last arguments are on the stack, and must arrive all the same.
void *fmi2Instantiate(char *name, int type, char *guid, char *resources, void *callbacks, int visible, int logging) {
  return logging == 7 ? calloc(1, sizeof(Tank)) : NULL;
}

void *fmi3InstantiateCoSimulation(char *name, char *token, char *resources, bool visible, bool logging, bool events,
                                  bool early, unsigned *required, size_t count, void *environment, void *log, void *update) {
  return early && update == name ? calloc(1, sizeof(Tank)) : NULL;
}

int fmi2SetReal(Tank *tank, unsigned *references, size_t count, double *values) {
  while (count--) tank->values[references[count]] = values[count];
  return OK;
}

int fmi2GetReal(Tank *tank, unsigned *references, size_t count, double *values) {
  while (count--) values[count] = tank->values[references[count]];
  return OK;
}

int fmi2DoStep(Tank *tank, double time, double step, int forgets) {
  usleep(SLEEP_MS * 1000);
  tank->values[LEVEL] += tank->values[INFLOW] * step;
  return OK;
}

// It never passes 0.25 s without stopping there.
int fmi3DoStep(Tank *tank, double time, double step, bool forgets, bool *event, bool *ends, bool *early, double *reached) {
  *early = time < 0.25 && time + step > 0.25;
  *reached = *early ? 0.25 : time + step;
  return fmi2DoStep(tank, time, *reached - time, forgets);
}

void fmi2FreeInstance(Tank *tank) { free(tank); }
void fmi3FreeInstance(Tank *tank) { fmi2FreeInstance(tank); }
