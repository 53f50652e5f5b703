// Two nodes tick, and say so on both outputs.
#include <iostream>

#include "ns3/core-module.h"

void Tick(int left) {
    std::cerr << "ticks left: " << left;
    if (left > 0) ns3::Simulator::Schedule(ns3::Seconds(1), &Tick, left - 1);
    std::cerr << "\n";
    std::cout << "at " << ns3::Simulator::Now().GetSeconds() << "\n";
}

int main() {
    ns3::Simulator::ScheduleWithContext(0, ns3::Seconds(1), &Tick, 2);
    ns3::Simulator::ScheduleWithContext(1, ns3::Seconds(1), &Tick, 4);
    ns3::Simulator::Run();
    ns3::Simulator::Destroy();
}
