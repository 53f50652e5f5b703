package org.jactr.modules.pm.motor.managers;

/** Our own stand-in, with only the names that the probe looks for. */
public class MotorCommandManager {
    public void commandAccepted(Movement command) {}
}
