package io.ringstream.internal.dispatch;

import java.time.Duration;

/**
 * When a failed record is retried, and when it is dead-lettered.
 *
 * @param initialBackoff the delay after the first failure, which doubles with each further one
 * @param maxBackoff the upper bound of the delay
 * @param maxAttempts the number of failed attempts after which a record is dead-lettered; 0 for no limit
 */
public record RetryPolicy(Duration initialBackoff, Duration maxBackoff, int maxAttempts) {
    long computeBackoffMillis(int failedAttempts) {
        return Math.min(maxBackoff.toMillis(), initialBackoff.toMillis() << Math.min(failedAttempts - 1, 30));
    }

    boolean areRetriesExhausted(int failedAttempts) {
        return maxAttempts > 0 && failedAttempts >= maxAttempts;
    }
}
