// Its loop has `<=` for `<`, so it never ends: no time is later than the end of time.
#include <helics/helics.h>
#include <unistd.h>

int main(void) {
  helicsCreateBroker("inproc", "hub", "--federates=1", NULL);
  HelicsFederateInfo info = helicsCreateFederateInfo();
  helicsFederateInfoSetCoreTypeFromString(info, "inproc", NULL);
  helicsFederateInfoSetCoreInitString(info, "--federates=1 --broker=hub", NULL);
  HelicsFederate listener = helicsCreateValueFederate("listener", info, NULL);
  helicsFederateEnterExecutingMode(listener, NULL);
  HelicsTime granted = helicsFederateRequestTime(listener, 4, NULL);
  while (granted <= HELICS_TIME_MAXTIME) {
    granted = helicsFederateRequestTime(listener, HELICS_TIME_MAXTIME, NULL);
    usleep(100);
  }
}
