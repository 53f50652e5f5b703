// Node 0 sends five packets to node 1, which is slow to take each. Usage: ns3_relay [twice|realtime|hard|throw|abort|hang|fork|ms]
#include <ns3/core-module.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <iostream>
#include <thread>

using namespace ns3;

static void Say(const char* what) { std::cout << Simulator::Now().GetMilliSeconds() << ' ' << what << std::endl; }

struct Device : SimpleRefCount<Device> {
  virtual ~Device() = default;
  virtual void Receive() = 0;
};

struct Router : Device {
  void Receive() override {
    Say("receive");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
};

struct Radio {
  void Poll() { std::this_thread::sleep_for(std::chrono::hours(1)); }
};

struct Source {
  Ptr<Device> peer = Create<Router>();
  void Send(int left) {
    Say("send");
    Simulator::ScheduleWithContext(1, MilliSeconds(2), &Device::Receive, peer);
    if (left > 1) Simulator::Schedule(MilliSeconds(10), &Source::Send, this, left - 1);
  }
};

static void TimeOut() { Say("time out"); }
static void Packet() { Say("packet"); }
static void Fail() { throw std::runtime_error("no route"); }

static void Simulate(const std::string& how) {
  Source source;
  Radio radio;
  std::thread outside;
  Simulator::ScheduleWithContext(0, MilliSeconds(10), &Source::Send, &source, 5);
  EventId timeout = Simulator::Schedule(MilliSeconds(30), &TimeOut);
  Simulator::Schedule(MilliSeconds(5), [&] {
    timeout.Cancel();
    if (how != "realtime") return;
    outside = std::thread([] { Simulator::ScheduleWithContext(2, Seconds(0), &Packet); });
    outside.join();
  });
  if (how == "throw") Simulator::Schedule(MilliSeconds(25), &Fail);
  if (how == "hang") Simulator::ScheduleWithContext(3, MilliSeconds(25), &Radio::Poll, &radio);
  if (how == "abort") Simulator::ScheduleWithContext(3, MilliSeconds(25), [] { NS_FATAL_ERROR("no route"); });
  if (how == "realtime" || how == "hard") Simulator::Schedule(MilliSeconds(60), [] { Simulator::Stop(MilliSeconds(2000)); });
  try {
    Simulator::Run();
  } catch (const std::exception& error) {
    Say(error.what());
    Simulator::Run();
  }
  Simulator::Destroy();
}

int main(int count, char** arguments) {
  std::string how = count > 1 ? arguments[1] : "";
  if (how == "realtime" || how == "hard") {
    GlobalValue::Bind("SimulatorImplementationType", StringValue("ns3::RealtimeSimulatorImpl"));
  }
  if (how == "hard") {
    Config::SetDefault("ns3::RealtimeSimulatorImpl::SynchronizationMode", StringValue("HardLimit"));
    Config::SetDefault("ns3::RealtimeSimulatorImpl::HardLimit", TimeValue(Seconds(2)));
  }
  if (how == "ms") Time::SetResolution(Time::MS);
  Simulate(how);
  if (how == "twice" || (how == "fork" && fork() == 0)) Simulate(how);
  wait(nullptr);
}
