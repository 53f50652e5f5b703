// Steps three FMUs five times. The upper tank's level is the lower one's inflow. Usage: fmi_master FAST.so SLOW.so
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

#define CALL(library, result, name, ...) ((result(*)())dlsym(library, name))(__VA_ARGS__)

int main(int count, char **arguments) {
  void *fast = dlopen(arguments[1], RTLD_NOW), *slow = dlopen(arguments[2], RTLD_NOW), *none = NULL;
  void *upper = CALL(fast, void *, "fmi2Instantiate", "upper", 1, "", "", none, 0, 7);
  void *lower = CALL(slow, void *, "fmi2Instantiate", "lower", 1, "", "", none, 0, 7);
  char *name = "valve";
  void *valve = CALL(fast, void *, "fmi3InstantiateCoSimulation", name, "", "", 0, 0, 0, 1, none, 0L, none, none, name);
  if (!upper || !lower || !valve || dlsym(fast, "fmi2Reset") || !dlerror()) return 1;

  unsigned inflow = 0, level = 1;
  double value, reached = 0;
  for (int step = 0; step < 5; step++) {
    bool event, ends, early;
    value = 10;
    CALL(fast, int, "fmi2SetReal", upper, &inflow, 1L, &value);
    CALL(fast, int, "fmi2DoStep", upper, step * 0.1, 0.1, 1);
    CALL(fast, int, "fmi2GetReal", upper, &level, 1L, &value);
    CALL(slow, int, "fmi2SetReal", lower, &inflow, 1L, &value);
    CALL(slow, int, "fmi2DoStep", lower, step * 0.1, 0.1, 1);
    CALL(slow, int, "fmi2GetReal", lower, &level, 1L, &value);
    CALL(fast, int, "fmi3DoStep", valve, reached, 0.1, 1, &event, &ends, &early, &reached);
    printf("%.2f %.2f\n", value, reached);
  }
  CALL(fast, void, "fmi2FreeInstance", upper);
  CALL(slow, void, "fmi2FreeInstance", lower);
  CALL(fast, void, "fmi3FreeInstance", valve);
}
