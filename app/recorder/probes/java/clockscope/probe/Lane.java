package clockscope.probe;

import java.util.HashSet;
import java.util.Set;

/** A model, a sensor, or a thread that follows a clock. */
final class Lane {
    final int id;
    final String name;
    final Gate gate;
    /** The owners that the recorder has been told it waits for. */
    final Set<String> owners = new HashSet<>();
    /** On the shared clock, in seconds. */
    double now;
    /** How far its own time is ahead of that. */
    double shift;
    /** What it waits for, unless it is at work. */
    Wait wait;
    boolean hasLeft;

    Lane(int id, String name, Stream stream) {
        this.id = id;
        this.name = name;
        gate = new Gate(stream, id);
    }
}
