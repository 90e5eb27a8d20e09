package io.ringstream.it.processes;

import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/** A fault type. Its action picks a random target and duration, and returns when the fault has ended. */
record Fault(String name, Consumer<Random> action) {
    static <T> T pickRandom(List<T> items, Random random) {
        return items.get(random.nextInt(items.size()));
    }

    /** The range extends from well below to well above both the failure detection timeout and the lease duration. */
    static long pickDurationMillis(Random random) {
        return 100L + random.nextInt(4000);
    }

    /** Sleeps for the duration of a fault, for which there is no condition to await. */
    static void sleepMillis(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
