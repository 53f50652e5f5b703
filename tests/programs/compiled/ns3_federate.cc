// ns-3 as a HELICS federate: once a second, an event waits for the federation. The core uses no network.
#include <helics/helics.h>
#include <ns3/core-module.h>

using namespace ns3;

static void KeepUp(HelicsFederate federate) {
  helicsFederateRequestTime(federate, Simulator::Now().GetSeconds() + 1, nullptr);
  Simulator::Schedule(Seconds(1), &KeepUp, federate);
}

int main() {
  HelicsFederateInfo info = helicsCreateFederateInfo();
  helicsFederateInfoSetCoreTypeFromString(info, "inproc", nullptr);
  helicsFederateInfoSetCoreInitString(info, "--autobroker", nullptr);
  HelicsFederate federate = helicsCreateValueFederate("network", info, nullptr);
  helicsFederateEnterExecutingMode(federate, nullptr);
  Simulator::ScheduleWithContext(0, Seconds(0), &KeepUp, federate);
  Simulator::Stop(Seconds(2.5));
  Simulator::Run();
  Simulator::Destroy();
  helicsFederateDestroy(federate);
  helicsCloseLibrary();
}
