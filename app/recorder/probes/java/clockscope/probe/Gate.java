package clockscope.probe;

import java.io.IOException;
import java.util.BitSet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Keeps a grant from one participant for as long as the recorder says. */
final class Gate {
    private static final int FOR_REAL_TIME = 1, LAST_ANSWER = 255;
    private static final BitSet ANSWERS_IN_USE = new BitSet();
    private static long tickets;

    private final Stream stream;
    private final int lane;
    // The last pass.
    private int givenUnder;
    private double from, until, paceTime, paceRate;
    private long delay, paceWall;

    Gate(Stream stream, int lane) {
        this.stream = stream;
        this.lane = lane;
    }

    /** Returns when the step may begin, with the nanoseconds that it is to take longer. */
    long pass(double time) throws IOException {
        while (stream.gate() != 0 && (stream.gate() == givenUnder && from <= time && time < until || ask(time))) {
            long due = paceRate > 0 ? paceWall + (long) ((time - paceTime) * paceRate) : System.nanoTime();
            if (System.nanoTime() < due) {
                arrive(FOR_REAL_TIME, time, 0);
                sleepUntil(() -> System.nanoTime() >= due || stream.gate() != givenUnder);
            }
            if (System.nanoTime() >= due) {
                from = time;
                return delay;
            }
        }
        return 0;
    }

    void sleepUntil(BooleanSupplier isOver) throws IOException {
        long looked = System.nanoTime();
        for (long nap = 50_000; !isOver.getAsBoolean(); nap = Math.min(1_000_000, nap + nap / 4)) {
            if (System.nanoTime() - looked > 100_000_000) {
                stream.checkRecorder();
                looked = System.nanoTime();
            }
            LockSupport.parkNanos(nap);
        }
    }

    private void arrive(int flags, double time, long ticket) throws IOException {
        synchronized (Hooks.LOCK) {
            stream.write(Stream.ARRIVE, flags, lane, Stream.time(time), Stream.time(time), 0, 0, ticket);
        }
    }

    private boolean ask(double time) throws IOException {
        int answer;
        long ticket;
        synchronized (ANSWERS_IN_USE) {
            answer = ANSWERS_IN_USE.nextClearBit(1);
            if (answer > LAST_ANSWER) {
                return false;
            }
            ANSWERS_IN_USE.set(answer);
            ticket = ++tickets << 8 | answer;
        }
        arrive(0, time, ticket);
        sleepUntil(() -> stream.answer(ticket, 7) == ticket || stream.gate() == 0);
        boolean isAnswered = stream.answer(ticket, 7) == ticket;
        givenUnder = isAnswered ? (int) stream.answer(ticket, 0) & 0xff : 0;
        from = Double.longBitsToDouble(stream.answer(ticket, 1));
        until = Double.longBitsToDouble(stream.answer(ticket, 2));
        delay = stream.answer(ticket, 3);
        paceWall = stream.answer(ticket, 4);
        paceTime = Double.longBitsToDouble(stream.answer(ticket, 5));
        paceRate = Double.longBitsToDouble(stream.answer(ticket, 6));
        synchronized (ANSWERS_IN_USE) {
            ANSWERS_IN_USE.clear(answer);
        }
        return isAnswered;
    }
}
