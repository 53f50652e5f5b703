// Two federates in one process, on a core that uses no network. The grid is slow, and the house reads its voltage.
// With `mail`, the grid also sends a message at each step.
#include <helics/helics.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static HelicsFederate grid, house;
static HelicsPublication voltage;
static HelicsEndpoint outbox, inbox;

static void *run_grid(void *unused) {
  helicsFederateEnterExecutingMode(grid, NULL);
  for (int second = 1; second <= 4; second++) {
    usleep(100000);
    helicsPublicationPublishDouble(voltage, 230 + second, NULL);
    if (outbox) helicsEndpointSendStringTo(outbox, "bill", "inbox", NULL);
    helicsFederateRequestTime(grid, second, NULL);
  }
  helicsFederateDisconnect(grid, NULL);
  return NULL;
}

int main(int has_mail, char **arguments) {
  HelicsFederateInfo info = helicsCreateFederateInfo();
  helicsFederateInfoSetCoreTypeFromString(info, "inproc", NULL);
  helicsFederateInfoSetCoreInitString(info, "--federates=2 --autobroker", NULL);
  helicsFederateInfoSetTimeProperty(info, HELICS_PROPERTY_TIME_PERIOD, 1, NULL);
  grid = helicsCreateCombinationFederate("grid", info, NULL);
  house = helicsCreateCombinationFederate("house", info, NULL);
  voltage = helicsFederateRegisterGlobalPublication(grid, "voltage", HELICS_DATA_TYPE_DOUBLE, "V", NULL);
  HelicsInput meter = helicsFederateRegisterSubscription(house, "voltage", "V", NULL);
  if (has_mail > 1) {
    outbox = helicsFederateRegisterGlobalEndpoint(grid, "outbox", "", NULL);
    inbox = helicsFederateRegisterGlobalEndpoint(house, "inbox", "", NULL);
  }
  pthread_t thread;
  pthread_create(&thread, NULL, run_grid, NULL);
  helicsFederateEnterExecutingMode(house, NULL);
  for (int second = 1; second <= 4; second++) {
    double time = helicsFederateRequestNextStep(house, NULL);
    printf("%g s: %g V\n", time, helicsInputGetDouble(meter, NULL));
    while (inbox && helicsEndpointHasMessage(inbox)) puts(helicsMessageGetString(helicsEndpointGetMessage(inbox)));
  }
  helicsFederateDestroy(house);
  pthread_join(thread, NULL);
  helicsCloseLibrary();
}
