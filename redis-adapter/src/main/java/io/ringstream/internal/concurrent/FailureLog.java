package io.ringstream.internal.concurrent;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs one client's internal failures (bugs, linkage errors, exhausted memory) and keeps them for its health. Thread-safe. */
public final class FailureLog {
    private static final Logger log = LoggerFactory.getLogger(FailureLog.class);
    private static final ThreadLocal<@Nullable FailureLog> THREAD_LOG = new ThreadLocal<>();

    /** A failure is logged once in this interval, and a handled one is a health problem for this long after it last occurred. */
    private static final long INTERVAL_MILLIS = 60_000;

    private static final int MAX_DISTINCT_FAILURES = 16;

    private record Occurrence(String problem, long loggedAtMillis, long lastOccurredAtMillis) {}

    private final LongSupplier clockMillis;
    /** Keyed by the context and the throwable's class; the least recent comes first. */
    private final SequencedMap<String, Occurrence> occurrences = new LinkedHashMap<>();

    private @Nullable String uncaughtProblem;
    private long failureCount;

    /** @param clockMillis a monotonic clock that any thread may read */
    public FailureLog(LongSupplier clockMillis) {
        this.clockMillis = clockMillis;
    }

    /** Returns the log of the event loop that runs on this thread. On any other thread, failures do not affect health. */
    static FailureLog getCurrent() {
        FailureLog boundLog = THREAD_LOG.get();
        return boundLog != null ? boundLog : new FailureLog(() -> 0);
    }

    /** Makes this the log for failures in {@link Futures} on the calling thread. */
    public void bindToCurrentThread() {
        THREAD_LOG.set(this);
    }

    /**
     * Reports a failure that the caller handles, by failing or restarting the affected operation.
     *
     * @param context where it occurred, as the end of "Unexpected failure in ..."
     * @param failure what was thrown
     * @return the exception with which to fail that operation
     */
    public RingstreamException report(String context, Throwable failure) {
        String problem = "unexpected failure in " + context + ": " + Throwables.describe(failure);
        Throwable loggable = Throwables.toLoggable(failure);
        if (addOccurrence(context + " " + failure.getClass().getName(), problem)) {
            log.error("Unexpected failure in {}", context, loggable);
        }
        return new RingstreamException(Reason.INTERNAL, problem, loggable);
    }

    /**
     * Reports a throwable that aborted a task. Some work may never resume, so it remains a health problem.
     *
     * @param failure what was thrown
     */
    public void reportUncaught(Throwable failure) {
        String problem = report("the event loop", failure).getMessage();
        synchronized (this) {
            uncaughtProblem = uncaughtProblem != null ? uncaughtProblem : problem;
        }
    }

    /** {@return the number of failures reported, including repetitions} */
    public synchronized long getFailureCount() {
        return failureCount;
    }

    /** {@return one line for each distinct failure that is still a health problem} */
    public synchronized List<String> getProblems() {
        long nowMillis = clockMillis.getAsLong();
        List<String> problems = new ArrayList<>();
        if (uncaughtProblem != null) {
            problems.add(uncaughtProblem + "; background work may have stopped, so restart this client");
        }
        for (Occurrence occurrence : occurrences.reversed().values()) {
            if (nowMillis - occurrence.lastOccurredAtMillis() < INTERVAL_MILLIS
                    && !occurrence.problem().equals(uncaughtProblem)) {
                problems.add(occurrence.problem());
            }
        }
        return problems;
    }

    /** Returns true if the failure is due to be logged. */
    private synchronized boolean addOccurrence(String key, String problem) {
        long nowMillis = clockMillis.getAsLong();
        Occurrence previous = occurrences.get(key);
        long loggedAtMillis = previous == null ? nowMillis - INTERVAL_MILLIS : previous.loggedAtMillis();
        boolean isDue = nowMillis - loggedAtMillis >= INTERVAL_MILLIS;
        failureCount++;
        occurrences.putLast(key, new Occurrence(problem, isDue ? nowMillis : loggedAtMillis, nowMillis));
        if (occurrences.size() > MAX_DISTINCT_FAILURES) {
            occurrences.pollFirstEntry();
        }
        return isDue;
    }
}
