// A meter sums two panels, and one's values also go to its endpoint. Each core has the name of its federate.
// At last the meter asks for nearly the end of time, which overflows as HELICS rounds it up to the period.
#include <helics/helics.h>
#include <pthread.h>
#include <stdio.h>

static HelicsFederate join(const char *name) {
  HelicsFederateInfo info = helicsCreateFederateInfo();
  helicsFederateInfoSetCoreTypeFromString(info, "inproc", NULL);
  helicsFederateInfoSetCoreName(info, name, NULL);
  helicsFederateInfoSetCoreInitString(info, "--federates=1 --broker=hub", NULL);
  helicsFederateInfoSetTimeProperty(info, HELICS_PROPERTY_TIME_PERIOD, 60, NULL);
  helicsFederateInfoSetFlagOption(info, HELICS_FLAG_UNINTERRUPTIBLE, HELICS_TRUE, NULL);
  return helicsCreateCombinationFederate(name, info, NULL);
}

static void *run_panel(void *panel) {
  HelicsPublication watts = helicsFederateRegisterPublication(panel, "watts", HELICS_DATA_TYPE_DOUBLE, "", NULL);
  helicsFederateEnterExecutingMode(panel, NULL);
  for (int minute = 1; minute <= 3; minute++) {
    helicsFederateRequestTime(panel, 60 * minute, NULL);
    helicsPublicationPublishDouble(watts, minute, NULL);
  }
  helicsFederateDisconnect(panel, NULL);
  return NULL;
}

int main(void) {
  helicsCreateBroker("inproc", "hub", "--federates=3", NULL);
  HelicsFederate panels[] = {join("east"), join("south")}, meter = join("meter");
  HelicsEndpoint log = helicsFederateRegisterGlobalTargetedEndpoint(meter, "log", "", NULL);
  helicsEndpointSubscribe(log, "east/watts", NULL);
  HelicsInput total = helicsFederateRegisterGlobalInput(meter, "total", HELICS_DATA_TYPE_DOUBLE, "", NULL);
  helicsInputAddTarget(total, "east/watts", NULL);
  helicsInputAddTarget(total, "south/watts", NULL);
  helicsInputSetOption(total, HELICS_HANDLE_OPTION_MULTI_INPUT_HANDLING_METHOD, HELICS_MULTI_INPUT_SUM_OPERATION, NULL);
  pthread_t threads[2];
  for (int index = 0; index < 2; index++) pthread_create(&threads[index], NULL, run_panel, panels[index]);
  helicsFederateEnterExecutingMode(meter, NULL);
  for (int minute = 1; minute <= 4; minute++) {
    helicsFederateRequestTime(meter, 60 * minute, NULL);
    if (minute > 1) printf("%g W\n", helicsInputGetDouble(total, NULL));
    while (helicsEndpointHasMessage(log)) puts(helicsMessageIsValid(helicsEndpointGetMessage(log)) ? "logged" : "lost");
  }
  for (int index = 0; index < 2; index++) pthread_join(threads[index], NULL);
  helicsFederateRequestTime(meter, HELICS_TIME_MAXTIME - 1, NULL);
  helicsFederateDisconnect(meter, NULL);
  helicsCloseLibrary();
}
