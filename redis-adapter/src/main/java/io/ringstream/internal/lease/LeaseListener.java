package io.ringstream.internal.lease;

import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.Lease;

/** What a subscription supplies to its {@link PartitionLease}s. */
public interface LeaseListener {

    /** The partition has been assigned to this subscription, which is about to acquire its lease. */
    void onAssigned(PartitionId partition);

    /**
     * Creates the worker for a new ownership.
     *
     * @param lease the lease that the worker reports to
     * @param acquired its stored value, with the fencing token and the previous owner's progress
     * @return a worker that has not been started
     */
    PartitionWorker createWorker(PartitionLease lease, Lease acquired);

    /** An ownership, or an attempt to acquire a lease, has ended. */
    void onUnowned();
}
