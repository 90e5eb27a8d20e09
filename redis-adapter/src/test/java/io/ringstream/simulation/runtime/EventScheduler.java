package io.ringstream.simulation.runtime;

import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The virtual clock, the event queue and the random number generator of a run. */
public final class EventScheduler {
    /** Far more events than a correct run schedules. Exceeding it indicates a busy loop. */
    private static final long MAX_EVENTS = 5_000_000;

    private record Event(long dueMicros, long sequence, Runnable task) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return dueMicros != other.dueMicros
                    ? Long.compare(dueMicros, other.dueMicros)
                    : Long.compare(sequence, other.sequence);
        }
    }

    public final SplittableRandom random;

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final Consumer<String> traceSink;
    private long nowMicros;
    private long scheduledCount;
    private long digest;
    private AssertionError violation;

    /**
     * Creates a scheduler at time 0.
     *
     * @param seed determines every random draw
     * @param traceSink receives the trace lines, or null to disable tracing
     */
    public EventScheduler(long seed, Consumer<String> traceSink) {
        this.random = new SplittableRandom(seed);
        this.traceSink = traceSink;
    }

    /** Returns the virtual time in microseconds. */
    public long nowMicros() {
        return nowMicros;
    }

    /** Returns the virtual time in milliseconds. */
    public long nowMillis() {
        return nowMicros / 1000;
    }

    /** Runs {@code task} after {@code delayMicros}. Tasks with equal due times run in the order of scheduling. */
    public void scheduleMicros(long delayMicros, Runnable task) {
        events.add(new Event(nowMicros + delayMicros, scheduledCount++, task));
    }

    /** Runs {@code task} after {@code delayMillis}. */
    public void schedule(long delayMillis, Runnable task) {
        scheduleMicros(1000 * delayMillis, task);
    }

    /**
     * Runs events until {@code condition} holds.
     *
     * @param condition is evaluated before each event
     * @param timeoutMillis the limit in virtual time
     * @return false if the timeout expired first
     * @throws AssertionError if an event reported a violation
     */
    public boolean runUntil(BooleanSupplier condition, long timeoutMillis) {
        long deadlineMicros = nowMicros + 1000 * timeoutMillis;
        while (!condition.getAsBoolean()) {
            if (events.isEmpty() || events.peek().dueMicros() > deadlineMicros) {
                nowMicros = deadlineMicros;
                return false;
            }
            Event event = events.remove();
            nowMicros = event.dueMicros();
            addToDigest(nowMicros);
            event.task().run();
            if (scheduledCount > MAX_EVENTS) {
                reportViolation("busy loop: more than " + MAX_EVENTS + " events");
            }
            if (violation != null) {
                throw violation;
            }
        }
        return true;
    }

    /** Runs events for {@code millis} of virtual time. */
    public void runFor(long millis) {
        runUntil(() -> false, millis);
    }

    /**
     * Fails the run with {@code message} after the current event. It does not throw, because the protocol catches
     * exceptions from its callbacks.
     */
    public void reportViolation(String message) {
        trace(() -> "VIOLATION " + message);
        if (violation == null) {
            violation = new AssertionError(message + " (at " + nowMillis() + " ms)");
        }
    }

    /** Writes {@code line} with the current time to the trace. It is not evaluated if tracing is disabled. */
    public void trace(Supplier<String> line) {
        if (traceSink != null) {
            traceSink.accept("%10.3f %s".formatted(nowMicros / 1000.0, line.get()));
        }
    }

    /**
     * Returns a hash of all event times and of the values passed to {@link #addToDigest}. Equal runs have equal
     * digests.
     */
    public long getDigest() {
        return digest;
    }

    /** Mixes {@code value} into the digest. */
    public void addToDigest(long value) {
        digest = digest * 1_000_003 + value;
    }

    /** Returns true with the given {@code probability}. */
    public boolean drawBoolean(double probability) {
        return random.nextDouble() < probability;
    }

    /** Returns a uniform random integer from {@code min} to {@code max}, both inclusive. */
    public int drawInt(int min, int max) {
        return random.nextInt(min, max + 1);
    }

    /** Returns a log-uniform random value from {@code min} to {@code max}, because races occur on all time scales. */
    public long drawLogUniform(long min, long max) {
        return Math.round(min * Math.pow((double) max / min, random.nextDouble()));
    }

    /** Returns a uniform random element of {@code choices}. */
    public <T> T drawElement(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
