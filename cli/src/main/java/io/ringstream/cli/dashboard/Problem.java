package io.ringstream.cli.dashboard;

import io.ringstream.cli.console.JsonObject;

/**
 * One line of the problem list.
 *
 * @param key identifies the problem within its {@code kind} across samples, while the numbers in {@code message} change
 */
record Problem(Kind kind, String key, String message) {
    /** In order of severity, worst first. */
    enum Kind {
        UNREACHABLE,
        NO_MAJORITY,
        DATA_LOSS,
        PARTITION_UNAVAILABLE,
        NO_AGENT,
        MEMORY_FULL,
        NODE_DOWN,
        STALL,
        UNDER_REPLICATED,
        SLOW_SAMPLE,
        OTHER,
        AGENT_MISMATCH,
        MEMORY_HIGH,
        REPAIR_CAPACITY,
        UNVERIFIED_LOSS;

        boolean isCritical() {
            return compareTo(STALL) <= 0;
        }
    }

    /** A problem of which a cluster has at most one. */
    Problem(Kind kind, String message) {
        this(kind, "", message);
    }

    JsonObject toJson() {
        return new JsonObject()
                .put("kind", kind)
                .put("critical", kind.isCritical())
                .put("message", message);
    }
}
