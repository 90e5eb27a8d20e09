package io.ringstream.it;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/**
 * Configures Awaitility with a timeout that suffices on a loaded machine, and to ignore uncaught exceptions, which can
 * come from concurrent tests.
 */
public final class Await {
    /** The poll interval doubles from this value, so that short waits end early and long ones cause little load. */
    private static final long MIN_POLL_MILLIS = 10;

    private static final long MAX_POLL_MILLIS = 100;

    private Await() {}

    public static ConditionFactory await(String description) {
        return Awaitility.await(description)
                .dontCatchUncaughtExceptions()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval((_, previous) ->
                        Duration.ofMillis(Math.clamp(2 * previous.toMillis(), MIN_POLL_MILLIS, MAX_POLL_MILLIS)))
                .atMost(Duration.ofSeconds(60));
    }
}
