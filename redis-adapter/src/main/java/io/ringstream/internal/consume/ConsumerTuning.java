package io.ringstream.internal.consume;

/**
 * The partition counts above which a client changes how it polls. The simulation lowers them to exercise both
 * polling modes with few partitions.
 *
 * @param maxKeysPerLongPoll how many keys a blocking read may name; above that it reads the node's notification stream
 * @param maxLeaseProbesPerScan how many leases of other subscriptions are probed for expiry in a second
 */
public record ConsumerTuning(int maxKeysPerLongPoll, int maxLeaseProbesPerScan) {
    /** The values of a real client. */
    public static final ConsumerTuning DEFAULT = new ConsumerTuning(80, 256);
}
