package clockscope.probe;

import static clockscope.probe.Hooks.LOCK;
import static clockscope.probe.Hooks.get;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The phases of jACT-R's movements.
 *
 * <p>Preparation and initiation each have a planned end, but that is queued only once the actuator has answered. A
 * model that asks for a later time before then has extended the phase. Execution lasts as long as the actuator likes.
 */
final class Movements {
    /** CommonReality rounds every time up to a tenth of a millisecond, and may do so twice. */
    private static final double ROUNDING = 2.5e-4;

    private static final class Phase {
        int id;
        Object movement;
        Lane lane;
        String name;
        double start, end;
        boolean isAnswered;
        /** It had no answer when its model last asked for a time. */
        boolean isLate;
    }

    private final Stream stream;
    private final List<Phase> phases = new ArrayList<>();
    private int count;

    Movements(Stream stream) {
        this.stream = stream;
    }

    /** {@code timing} is the start and the planned length. */
    void plan(Object movement, double[] timing, Lane lane) throws Exception {
        if (timing == null || timing.length < 2 || lane == null) {
            return;
        }
        boolean isPrepared = "PREPARED".equals(String.valueOf(get(movement, "getState")));
        String actuator = String.valueOf(get(movement, "getMuscleIdentifier", "getSensor", "getName"));
        synchronized (LOCK) {
            Phase phase = begin(movement, lane, isPrepared ? "initiation" : "preparation", timing[1]);
            stream.note("phase", "lane", lane.id, "id", phase.id, "name", phase.name, "planned", timing[1], "peer", actuator);
        }
    }

    private Phase begin(Object movement, Lane lane, String name, double planned) {
        Phase phase = new Phase();
        phase.id = ++count;
        phase.movement = movement;
        phase.lane = lane;
        phase.name = name;
        phase.start = lane.now;
        phase.end = lane.now + planned;
        phases.add(phase);
        return phase;
    }

    void answer(Object command, String how) throws Exception {
        Phase[] open;
        synchronized (LOCK) {
            open = phases.toArray(new Phase[0]);
        }
        for (Phase phase : open) {
            boolean fits = how.equals("commandRejected") || how.equals("commandRunning") == phase.name.equals("initiation");
            if (fits && command.equals(get(phase.movement, "getCommandIdentifier"))) {
                synchronized (LOCK) {
                    if (!phase.isAnswered) {
                        stream.note("answer", "id", phase.id, "rejects", how.equals("commandRejected"));
                    }
                    phase.isAnswered = true;
                }
            }
        }
    }

    void enter(Object movement, String state) throws IOException {
        if (state.equals("PREPARING") || state.equals("PROCESSING") || state.equals("ABORTING")) {
            return;
        }
        synchronized (LOCK) {
            for (Phase phase : phases.toArray(new Phase[0])) {
                if (phase.movement == movement) {
                    phases.remove(phase);
                    end(phase, state.equals("FAILED"));
                    if (state.equals("EXECUTING")) {
                        begin(movement, phase.lane, "execution", 0).isAnswered = true;
                    }
                }
            }
        }
    }

    private void end(Phase phase, boolean hasFailed) throws IOException {
        if (phase.name.equals("execution")) {
            stream.note("phase", "lane", phase.lane.id, "id", phase.id, "name", phase.name, "began", phase.start);
        }
        stream.note("done", "id", phase.id, "failed", hasFailed);
    }

    void goingTo(Lane lane, double time) throws IOException {
        for (Phase phase : phases) {
            phase.isLate = phase.lane == lane ? !phase.isAnswered : phase.isLate;
        }
        extend(lane, time);
    }

    /** A model that does not own the clock may be granted a later time than it asked for. */
    void reached(Lane lane) throws IOException {
        extend(lane, lane.now);
    }

    private void extend(Lane lane, double time) throws IOException {
        for (Phase phase : phases) {
            if (phase.lane == lane && phase.isLate && time - phase.end > ROUNDING) {
                stream.note("extend", "id", phase.id, "by", time - phase.end);
                phase.end = time;
            }
        }
    }

    void forget(Lane lane) {
        phases.removeIf(phase -> phase.lane == lane);
    }
}
