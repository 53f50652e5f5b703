package clockscope.probe;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** One wait on a clock. The clock's methods return at once, and the grant is the completion of their future. */
final class Wait {
    /** Where grants wait at the gate. The thread that brings one also brings everything else, and must not be held. */
    private static final ExecutorService HOLDERS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "clockscope gate");
        thread.setDaemon(true);
        return thread;
    });

    private final Participants participants;
    final Object clock;
    /** On the shared clock. NaN is any change. */
    final double time;
    /** Nothing yet for a follower, whose wait may be only a trigger. */
    Lane lane;

    Wait(Participants participants, Object clock, double time) {
        this.participants = participants;
        this.clock = clock;
        this.time = time;
    }

    CompletableFuture<Double> endingWith(CompletableFuture<Double> theirs) {
        if (lane == null) {
            return new Followed(theirs);
        }
        CompletableFuture<Double> ours = new CompletableFuture<>();
        theirs.whenComplete((granted, problem) -> {
            Runnable grant = () -> {
                Hooks.carefully(() -> participants.grant(this, granted));
                complete(ours, granted, problem);
            };
            if (participants.isGateOpen()) {
                grant.run();
            } else {
                HOLDERS.execute(grant);
            }
        });
        return ours;
    }

    private static void complete(CompletableFuture<Double> future, Double granted, Throwable problem) {
        if (problem == null) {
            future.complete(granted);
        } else {
            future.completeExceptionally(problem);
        }
    }

    /** A thread that blocks on this follows the clock, and gets a lane. */
    private final class Followed extends CompletableFuture<Double> {
        Followed(CompletableFuture<Double> theirs) {
            theirs.whenComplete((granted, problem) -> Wait.complete(this, granted, problem));
        }

        @Override
        public Double get() throws InterruptedException, ExecutionException {
            Double[] granted = {null};
            Hooks.carefully(() -> participants.block(Wait.this));
            try {
                return granted[0] = super.get();
            } finally {
                Hooks.carefully(() -> participants.grant(Wait.this, granted[0]));
            }
        }

        @Override
        public Double join() {
            Double[] granted = {null};
            Hooks.carefully(() -> participants.block(Wait.this));
            try {
                return granted[0] = super.join();
            } finally {
                Hooks.carefully(() -> participants.grant(Wait.this, granted[0]));
            }
        }
    }
}
