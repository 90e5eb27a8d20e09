package io.ringstream.benchmarks.failover;

import java.time.Duration;

/**
 * The scale of the failover benchmarks. {@code SMALL} is only a smoke test.
 *
 * @param phaseDuration the duration of a fault or measurement that has no rounds
 * @param jitWarmUp the time allowed for an idle JVM to JIT-compile its periodic tasks
 */
record BenchmarkScale(
        int roundCount,
        int recordsPerSecond,
        Duration phaseDuration,
        Duration jitWarmUp,
        int backlogMegabytes,
        int streamCount,
        int viewChangeCount) {
    static final BenchmarkScale FULL =
            new BenchmarkScale(5, 2000, Duration.ofSeconds(12), Duration.ofMinutes(5), 1000, 100, 200);
    static final BenchmarkScale SMALL =
            new BenchmarkScale(2, 500, Duration.ofSeconds(4), Duration.ofSeconds(4), 50, 10, 10);
}
