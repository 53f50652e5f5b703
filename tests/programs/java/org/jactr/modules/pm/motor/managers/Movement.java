package org.jactr.modules.pm.motor.managers;

/** Our own stand-in, with only the names that the probe looks for. It is its own command, muscle and actuator. */
public class Movement {
    private String state;

    public void setTimingInfo(double[] startAndLength) {}

    public void setState(String state, boolean atOnce) {
        this.state = state;
    }

    public String getState() { return state; }
    public Object getIdentifier() { return this; }
    public Object getCommandIdentifier() { return this; }
    public Object getMuscleIdentifier() { return this; }
    public Object getSensor() { return this; }
    public String getName() { return "keyboard"; }
}
