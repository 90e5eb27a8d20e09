package io.ringstream.internal.dispatch;

/** Bounds the bytes of one subscription's in-flight records. Guarded by the dispatcher's lock. */
final class InFlightBudget {
    /** The limit for all of a client's subscriptions together. */
    private static final long CLIENT_LIMIT_BYTES =
            Math.min(48 << 20, Runtime.getRuntime().maxMemory() / 8);

    private static final long MIN_SUBSCRIPTION_LIMIT_BYTES = 4 << 20;

    /** This many records are allowed at any size, so that one oversized failing record does not block every partition. */
    private static final int MIN_RECORD_COUNT = 4;

    private long limitBytes = CLIENT_LIMIT_BYTES;
    private long usedBytes;
    private int recordCount;

    static long computeLimitBytes(int subscriptionCount) {
        return Math.max(MIN_SUBSCRIPTION_LIMIT_BYTES, CLIENT_LIMIT_BYTES / Math.max(1, subscriptionCount));
    }

    void setLimitBytes(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    void addRecords(int count, long sizeBytes) {
        recordCount += count;
        usedBytes += sizeBytes;
    }

    void removeRecords(int count, long sizeBytes) {
        addRecords(-count, -sizeBytes);
    }

    boolean isExhausted() {
        return usedBytes >= limitBytes && recordCount >= MIN_RECORD_COUNT;
    }
}
