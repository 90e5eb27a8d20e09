package io.ringstream.internal.lease;

/**
 * Selects the leases that a client probes among those that gossip assigns to other subscriptions, in case gossip is wrong. With
 * more than {@code maxProbesPerScan} of them, successive scans probe different subsets, until one finds an expired lease.
 */
final class ExpiredLeaseScanner {
    static final long SCAN_INTERVAL_MILLIS = 1000;

    /** The number of scans that probe every candidate. Together they outlast the notice period and the takeover delay. */
    private static final int FULL_SCAN_COUNT = 5;

    private final int maxProbesPerScan;
    private long scanTick = -1;
    private long scanNumber;
    private long lastFullScanNumber;
    private int candidateCount;
    private int stride = 1;

    ExpiredLeaseScanner(int maxProbesPerScan) {
        this.maxProbesPerScan = maxProbesPerScan;
    }

    /**
     * Returns whether the next candidate is probed. Each candidate calls this once per scan, in a stable order.
     *
     * @param tick the client's tick number; a new value starts a new scan
     */
    boolean selectNextCandidate(long tick) {
        if (tick != scanTick) {
            scanTick = tick;
            scanNumber++;
            stride = scanNumber <= lastFullScanNumber ? 1 : Math.max(1, Math.ceilDiv(candidateCount, maxProbesPerScan));
            candidateCount = 0;
        }
        return (scanNumber + candidateCount++) % stride == 0;
    }

    /** Has the next scans probe every candidate, because the owner of the expired lease probably had others. */
    void onExpiredLeaseFound() {
        lastFullScanNumber = scanNumber + FULL_SCAN_COUNT;
    }
}
