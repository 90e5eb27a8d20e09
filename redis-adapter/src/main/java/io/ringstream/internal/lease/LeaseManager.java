package io.ringstream.internal.lease;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.LeaseId;
import java.util.List;

/** Creates a client's leases, which share its sessions and its scan for expired leases. */
public final class LeaseManager {
    private final EventLoop loop;
    private final LeaseClient client;
    private final SessionManager sessions;
    private final ExpiredLeaseScanner scanner;

    /**
     * Creates the manager.
     *
     * @param loop the client's event loop
     * @param client sends the requests
     * @param maxProbesPerScan how many leases of other subscriptions are probed in a second
     */
    public LeaseManager(EventLoop loop, LeaseClient client, int maxProbesPerScan) {
        this.loop = loop;
        this.client = client;
        this.sessions = new SessionManager(loop, client);
        this.scanner = new ExpiredLeaseScanner(maxProbesPerScan);
    }

    /**
     * Creates a subscription's leases in one group, without sending a request.
     *
     * @param partitions all of the stream's partitions, in index order
     * @param group the group
     * @param owner the subscription
     * @param listener creates the workers
     * @return an assignment in which no partition is assigned yet
     */
    public GroupAssignment joinGroup(
            List<PartitionId> partitions, GroupState group, LeaseOwner owner, LeaseListener listener) {
        List<PartitionLease> leases = partitions.stream()
                .map(partition -> new PartitionLease(
                        new LeaseId(partition, group.id()), owner, loop, client, sessions, scanner, listener))
                .toList();
        return new GroupAssignment(owner.id(), group, leases);
    }

    /**
     * Creates the lease that admits one import at a time.
     *
     * @param partition the stream's first partition
     * @param ownerId unique in the cluster, and without spaces
     * @param retrier repeats a request during a failover
     * @return a lease that has not been acquired
     */
    public ImportLease createImportLease(PartitionId partition, String ownerId, ImportLease.Retrier retrier) {
        return new ImportLease(partition, ownerId, loop, client, sessions, retrier);
    }

    /** Call it after a change to the cluster state or to a node's health, so that leases move to their new sessions at once. */
    public void onClusterChange() {
        sessions.scheduleMaintenance();
    }
}
