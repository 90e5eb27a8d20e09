package io.ringstream.internal.lease;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.ring.KeyHash;
import io.ringstream.ring.Node;
import io.ringstream.ring.PartitionTable;
import java.util.List;
import java.util.function.Consumer;

/**
 * One subscription's membership in one group, for as long as the group exists. It has a {@link PartitionLease} for every partition
 * of the stream, and tells each whether the partition is assigned to this subscription.
 */
public final class GroupAssignment {
    private final String ownerId;
    private final List<PartitionLease> leases;
    private GroupState group;
    private List<String> memberIds = List.of();
    private boolean deleted;

    /** @param leases one for each partition, in index order */
    GroupAssignment(String ownerId, GroupState group, List<PartitionLease> leases) {
        this.ownerId = ownerId;
        this.group = group;
        this.leases = leases;
    }

    /** Returns the group as the cluster state last had it. */
    public GroupState getGroup() {
        return group;
    }

    /** Returns the leases, in the order of their partitions. */
    public List<PartitionLease> getLeases() {
        return leases;
    }

    /** Returns whether the group or its stream has been deleted. */
    public boolean isDeleted() {
        return deleted;
    }

    /** Returns whether the group's stream is in {@code state}, and is not a later one with the same name. */
    public boolean hasStream(ClusterState state) {
        return state.hasPartition(leases.getFirst().getPartition());
    }

    /** Returns whether no lease has a worker or an acquisition in flight. */
    public boolean isUnowned() {
        return leases.stream().allMatch(PartitionLease::isUnowned);
    }

    /** Reads the group from {@code state}, and abandons the leases if it has been deleted. */
    public void onStateChange(ClusterState state) {
        if (deleted) {
            return;
        }
        GroupState current = hasStream(state)
                ? state.getStream(leases.getFirst().getPartition()).groups().get(group.name())
                : null;
        if (current != null && current.id() == group.id()) {
            group = current;
        } else {
            deleted = true;
            abandonLeases("its group or stream was deleted");
        }
    }

    /**
     * Assigns the partitions by consistent hashing. Members with the same list compute the same assignment, and a change to the list
     * moves few partitions.
     *
     * @param currentMemberIds the owner ids of the group's subscriptions; an empty list is ignored
     */
    public void assignPartitions(List<String> currentMemberIds) {
        if (currentMemberIds.isEmpty() || currentMemberIds.equals(memberIds)) {
            return;
        }
        memberIds = currentMemberIds;
        PartitionTable table = PartitionTable.build(
                memberIds.stream().map(Node::of).toList(), leases.size(), 1, KeyHash.of((long) group.id()));
        forEachLease(lease -> lease.setAssigned(
                table.chain(lease.getPartition().index()).getFirst().id().equals(ownerId)));
    }

    /** Releases every lease once its worker has stopped, and acquires none again. */
    public void closeLeases() {
        forEachLease(PartitionLease::close);
    }

    /**
     * Leaves every lease to expire, and acquires none again.
     *
     * @param cause for the log
     */
    public void abandonLeases(String cause) {
        forEachLease(lease -> lease.abandon(cause));
    }

    private void forEachLease(Consumer<PartitionLease> step) {
        leases.forEach(lease -> lease.runGuarded(() -> step.accept(lease)));
    }
}
