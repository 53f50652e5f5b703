package clockscope.probe;

import static clockscope.probe.Hooks.LOCK;
import static clockscope.probe.Hooks.get;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** CommonReality's participants: who asks for what time, what each is granted, and who owns the clock. */
final class Participants {
    private static final int GOES_BACK = 1;

    private final Stream stream;
    private final Movements movements;
    /** By the participant's own clock, if it has one. Otherwise by its key, or its thread. */
    private final Map<Object, Lane> lanes = new HashMap<>();
    private final Map<Object, Object> participantsByClock = new HashMap<>();
    private final Set<String> owners = new LinkedHashSet<>();
    private final ThreadLocal<Lane> lastToAsk = new ThreadLocal<>();
    private String soleOwner;
    private int count;

    Participants(Stream stream, Movements movements) {
        this.stream = stream;
        this.movements = movements;
    }

    boolean isGateOpen() {
        return stream.gate() == 0;
    }

    Lane ofThisThread() {
        Lane lane = lastToAsk.get();
        return lane == null || lane.hasLeft ? null : lane;
    }

    private static String nameOf(Object key) {
        try {
            return String.valueOf(get(key, "getName"));
        } catch (ReflectiveOperationException hasNoName) {
            return key.toString();
        }
    }

    /** The hub passes on each participant's request under its identifier. That request has been told already. */
    private static boolean isRelayed(Object key) {
        return key != null && key.getClass().getName().startsWith("org.commonreality.identifier.");
    }

    private static double shiftOf(Object authority) throws ReflectiveOperationException {
        return authority == null ? 0 : (Double) get(authority, "getLocalTimeShift");
    }

    Wait request(Object authority, Object key, double time) throws Exception {
        if (isRelayed(key)) {
            return null;
        }
        Object clock = get(authority, "getDelegate"), participant;
        synchronized (LOCK) {
            participant = participantsByClock.get(clock);
        }
        Object who = key != null ? key : participant != null ? participant : Thread.currentThread();
        double shift = shiftOf(authority);
        Wait wait = new Wait(this, clock, time - shift);
        begin(wait, participant != null ? clock : who, nameOf(who), shift);
        return wait;
    }

    Wait follow(Object clock, double time) throws Exception {
        return new Wait(this, clock, time - shiftOf(((Optional<?>) get(clock, "getAuthority")).orElse(null)));
    }

    void block(Wait wait) throws Exception {
        Thread thread = Thread.currentThread();
        Lane asker = ofThisThread();
        Object key = thread;
        synchronized (LOCK) {
            for (Map.Entry<Object, Lane> entry : lanes.entrySet()) {
                key = entry.getValue() == asker ? entry.getKey() : key;
            }
        }
        if (wait.lane == null) {
            begin(wait, key, thread.getName(), shiftOf(((Optional<?>) get(wait.clock, "getAuthority")).orElse(null)));
        }
    }

    private void begin(Wait wait, Object key, String name, double shift) throws Exception {
        double now = (Double) get(wait.clock, "getTime") - shift;
        synchronized (LOCK) {
            Lane lane = lanes.get(key);
            if (lane == null) {
                lanes.put(key, lane = new Lane(++count, name, stream));
                lane.now = now;
                stream.write(Stream.JOIN, GOES_BACK, lane.id, Stream.time(now), stream.word(name), 0);
            }
            tellOfOwners(lane);
            lastToAsk.set(lane);
            lane.shift = shift;
            lane.wait = wait;
            wait.lane = lane;
            movements.goingTo(lane, wait.time);
            stream.write(Stream.REQUEST, 0, lane.id, Stream.time(wait.time));
        }
    }

    /** The clock waits for its owners alone. */
    private void tellOfOwners(Lane lane) throws IOException {
        for (String owner : owners) {
            if (!owner.equals(lane.name) && lane.owners.add(owner)) {
                stream.note("depends", "lane", lane.id, "on", owner);
            }
        }
        boolean hasFollowers = lanes.values().stream().anyMatch(other -> !owners.contains(other.name));
        String owner = owners.size() == 1 && hasFollowers ? owners.iterator().next() : null;
        if (!Objects.equals(owner, soleOwner)) {
            stream.note("owner", "name", soleOwner = owner);
        }
    }

    /** With no time, the wait has failed, and it goes on at the time that it had. */
    void grant(Wait wait, Double granted) throws IOException {
        Lane lane = wait.lane;
        synchronized (LOCK) {
            if (lane == null || lane.wait != wait) {
                return;
            }
        }
        double time = granted == null ? lane.now : granted - lane.shift;
        long delay = lane.gate.pass(time), end = System.nanoTime() + delay;
        synchronized (LOCK) {
            if (lane.wait != wait) {
                return;
            }
            lane.wait = null;
            lane.now = time;
            stream.write(Stream.GRANT, 0, lane.id, Stream.time(time));
            movements.reached(lane);
        }
        lane.gate.sleepUntil(() -> System.nanoTime() >= end);
    }

    void event(String name) throws IOException {
        Lane lane = ofThisThread();
        synchronized (LOCK) {
            if (lane != null) {
                stream.write(Stream.EVENT, 0, lane.id, Stream.time(lane.now), stream.word(name));
            }
        }
    }

    void addOwner(Object key) {
        String name = nameOf(key);
        synchronized (LOCK) {
            owners.add(name);
        }
    }

    void removeOwner(Object key) throws IOException {
        String name = nameOf(key);
        synchronized (LOCK) {
            owners.remove(name);
            leave(key);
        }
    }

    void setClock(Object participant, Object clock) throws Exception {
        Object old = get(participant, "getClock");
        synchronized (LOCK) {
            leave(old);
            participantsByClock.remove(old);
            if (clock != null) {
                participantsByClock.put(clock, participant);
            }
        }
    }

    void leaveThisThread() throws IOException {
        synchronized (LOCK) {
            end(ofThisThread());
        }
    }

    void leave(Object key) throws IOException {
        synchronized (LOCK) {
            end(lanes.get(key));
        }
    }

    private void end(Lane lane) throws IOException {
        if (lane != null && !lane.hasLeft) {
            lane.hasLeft = true;
            lane.wait = null;
            lanes.values().remove(lane);
            movements.forget(lane);
            stream.write(Stream.LEAVE, 0, lane.id);
        }
    }
}
