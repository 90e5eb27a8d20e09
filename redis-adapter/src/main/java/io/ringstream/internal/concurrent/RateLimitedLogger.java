package io.ringstream.internal.concurrent;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs at most one warning a minute for each key, so that an outage cannot flood the log. Confined to the event loop. */
public final class RateLimitedLogger {
    private static final long MIN_INTERVAL_MILLIS = 60_000;

    private final Logger log;
    private final EventLoop loop;
    private final Map<String, Long> loggedAtMillisByKey = new HashMap<>();

    /**
     * @param source the class after which the logger is named
     * @param loop supplies the clock
     */
    public RateLimitedLogger(Class<?> source, EventLoop loop) {
        this.log = LoggerFactory.getLogger(source);
        this.loop = loop;
    }

    /**
     * Logs a warning, unless one with the same key was logged in the last minute.
     *
     * @param key identifies the warnings that count as repetitions of each other
     * @param format an SLF4J format
     * @param arguments the format's arguments
     * @return false if the warning was suppressed
     */
    public boolean warn(String key, String format, @Nullable Object... arguments) {
        long nowMillis = loop.nowMillis();
        loggedAtMillisByKey.values().removeIf(loggedAtMillis -> nowMillis - loggedAtMillis >= MIN_INTERVAL_MILLIS);
        boolean isDue = loggedAtMillisByKey.putIfAbsent(key, nowMillis) == null;
        if (isDue) {
            log.warn(format, arguments);
        }
        return isDue;
    }
}
