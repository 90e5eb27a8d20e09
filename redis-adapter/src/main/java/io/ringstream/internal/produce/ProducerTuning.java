package io.ringstream.internal.produce;

import io.ringstream.internal.rpc.RequestBatcher;

/**
 * The producer's size thresholds. The simulation lowers them, so that its small batches exceed them.
 *
 * @param minStagedBytes the size from which a batch is staged, and not sent as arguments of the script
 * @param maxCallBytes the limit on the batches in one call to a node
 * @param minLingerBytesPerMilli the rate of acknowledged bytes from which batches linger
 */
public record ProducerTuning(int minStagedBytes, int maxCallBytes, int minLingerBytesPerMilli) {
    /** The thresholds outside tests. */
    public static final ProducerTuning DEFAULT =
            new ProducerTuning(6 << 10, RequestBatcher.DEFAULT_MAX_CALL_BYTES, 64 << 10);
}
