package org.commonreality.time.impl;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Our own stand-in, with only the names that the probe looks for. It moves when every owner has asked. */
public class OwnedClock {
    private final Set<Object> owners = new HashSet<>();
    private final Map<Object, Double> asked = new HashMap<>();
    private final Map<Object, CompletableFuture<Double>> waiting = new HashMap<>();
    private volatile double now;

    public double getTime() {
        return now;
    }

    private void advance() {
        List<CompletableFuture<Double>> due = new ArrayList<>();
        double time;
        synchronized (this) {
            if (owners.isEmpty() || !asked.keySet().containsAll(owners)) return;
            now = time = owners.stream().mapToDouble(asked::get).min().getAsDouble();
            asked.entrySet().removeIf(entry -> entry.getValue() <= time && due.add(waiting.remove(entry.getKey())));
        }
        due.forEach(future -> future.complete(time));
    }

    public class OwnedAuthoritativeClock {
        public OwnedClock getDelegate() {
            return OwnedClock.this;
        }

        public double getLocalTimeShift() {
            return 0;
        }

        public void addOwner(Object key) {
            owners.add(key);
        }

        public boolean removeOwner(Object key) {
            boolean was;
            synchronized (OwnedClock.this) {
                was = owners.remove(key);
            }
            advance();
            return was;
        }

        public CompletableFuture<Double> requestAndWaitForTime(double time, Object key) {
            CompletableFuture<Double> future = new CompletableFuture<>();
            synchronized (OwnedClock.this) {
                asked.put(key, time);
                waiting.put(key, future);
            }
            advance();
            return future;
        }
    }
}
