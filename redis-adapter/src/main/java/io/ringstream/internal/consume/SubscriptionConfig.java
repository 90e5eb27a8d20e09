package io.ringstream.internal.consume;

import io.ringstream.PartitionListener;
import io.ringstream.Start;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A subscription's settings.
 *
 * @param stream the stream's name
 * @param group the group's name
 * @param concurrency the maximum number of unfinished handler calls
 * @param initialBackoff the delay before a failed record's first retry
 * @param maxBackoff the limit up to which that delay doubles
 * @param maxAttempts the number of failed attempts after which a record is dead-lettered, or 0 for no limit
 * @param closeTimeout how long a close waits for running handlers, and a rebalance for a poller's acknowledgements
 * @param start where the group starts, if the subscription has to create it
 * @param listener receives the partition events, or null
 */
public record SubscriptionConfig(
        String stream,
        String group,
        int concurrency,
        Duration initialBackoff,
        Duration maxBackoff,
        int maxAttempts,
        Duration closeTimeout,
        Start start,
        @Nullable PartitionListener listener) {

    /**
     * Creates the default settings.
     *
     * @param stream the stream's name
     * @param group the group's name
     * @return settings with a {@code concurrency} of 0, which the caller replaces with the default of its kind of handler
     */
    public static SubscriptionConfig createDefault(String stream, String group) {
        return new SubscriptionConfig(
                stream,
                group,
                0,
                Duration.ofMillis(100),
                Duration.ofSeconds(30),
                0,
                Duration.ofSeconds(30),
                Start.BEGINNING,
                null);
    }

    /** Returns a copy with this {@code concurrency}. */
    public SubscriptionConfig withConcurrency(int concurrency) {
        return new SubscriptionConfig(
                stream, group, concurrency, initialBackoff, maxBackoff, maxAttempts, closeTimeout, start, listener);
    }

    /** Returns a copy with this {@code maxAttempts}. */
    public SubscriptionConfig withMaxAttempts(int maxAttempts) {
        return new SubscriptionConfig(
                stream, group, concurrency, initialBackoff, maxBackoff, maxAttempts, closeTimeout, start, listener);
    }

    /** Returns a copy with this {@code closeTimeout}. */
    public SubscriptionConfig withCloseTimeout(Duration closeTimeout) {
        return new SubscriptionConfig(
                stream, group, concurrency, initialBackoff, maxBackoff, maxAttempts, closeTimeout, start, listener);
    }

    /** Returns a copy with this {@code start}. */
    public SubscriptionConfig withStart(Start start) {
        return new SubscriptionConfig(
                stream, group, concurrency, initialBackoff, maxBackoff, maxAttempts, closeTimeout, start, listener);
    }

    /** Returns a copy with this {@code listener}. */
    public SubscriptionConfig withListener(PartitionListener listener) {
        return new SubscriptionConfig(
                stream, group, concurrency, initialBackoff, maxBackoff, maxAttempts, closeTimeout, start, listener);
    }

    /** Returns a copy with this {@code initialBackoff} and {@code maxBackoff}. */
    public SubscriptionConfig withBackoff(Duration initialBackoff, Duration maxBackoff) {
        return new SubscriptionConfig(
                stream, group, concurrency, initialBackoff, maxBackoff, maxAttempts, closeTimeout, start, listener);
    }

    @Override
    public String toString() {
        return "group '" + group + "' of stream '" + stream + "'";
    }
}
