package io.ringstream.benchmarks.membership;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Samples of the latency from an action until a condition becomes true. */
final class LatencySamples {
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(90);

    private final String label;
    private final List<Double> samplesMillis = new ArrayList<>();

    LatencySamples(String label) {
        this.label = label;
    }

    /** Polls {@code condition} every millisecond, for at most {@code TIMEOUT_NANOS}. */
    static void waitUntil(BooleanSupplier condition) {
        long startNanos = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - startNanos > TIMEOUT_NANOS) {
                throw new IllegalStateException("the agents did not reach the expected state within 90 s");
            }
            LockSupport.parkNanos(1_000_000);
        }
    }

    void measure(Runnable action, BooleanSupplier completionCondition) {
        long startNanos = System.nanoTime();
        action.run();
        waitUntil(completionCondition);
        samplesMillis.add((System.nanoTime() - startNanos) / 1e6);
    }

    void print() {
        Collections.sort(samplesMillis);
        System.out.printf(
                "%s: median %.0f ms, max %.0f ms, %d samples%n",
                label, samplesMillis.get(samplesMillis.size() / 2), samplesMillis.getLast(), samplesMillis.size());
    }
}
