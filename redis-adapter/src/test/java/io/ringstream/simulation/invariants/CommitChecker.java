package io.ringstream.simulation.invariants;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.ringstream.Delivery;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.EventScheduler;
import java.util.HashMap;
import java.util.Map;

/** Checks the leases that have reached the tail of an unfenced chain, since only those are committed. */
public final class CommitChecker {
    private record GroupPartition(PartitionId partition, int groupId) {}

    private final EventScheduler scheduler;
    private final RedisKeys keys;
    private final ConsensusChecker consensusChecker;
    private final ApplicableGuarantees guarantees;
    private final Map<GroupPartition, Lease> latestLeases = new HashMap<>();

    public CommitChecker(
            EventScheduler scheduler,
            RedisKeys keys,
            ConsensusChecker consensusChecker,
            ApplicableGuarantees guarantees) {
        this.scheduler = scheduler;
        this.keys = keys;
        this.consensusChecker = consensusChecker;
        this.guarantees = guarantees;
    }

    /** Checks a write of {@code value} to {@code field} of the hash {@code key}, if that hash stores leases. */
    public void onHashWrite(SimulatedNode node, String key, String field, String value) {
        PartitionId id = consensusChecker.findPartitionByGroupsKey(key);
        if (id == null || !guarantees.isStreamDurable(id.stream())) {
            return;
        }
        Lease lease = Lease.parse(value.getBytes(ISO_8859_1));
        long fence =
                Long.parseLong(node.getKeyspace().getHash(keys.getMetaKey(id)).getOrDefault("fence", "0"));
        var groupPartition = new GroupPartition(id, Integer.parseInt(field));
        Lease previous = latestLeases.get(groupPartition);
        // A tail that was unreachable during a seal may still accept a write from before that seal.
        boolean isStale = fence > lease.segmentId() || (previous != null && previous.segmentId() > lease.segmentId());
        if (isStale || !consensusChecker.isTail(node, id, lease.segmentId())) {
            return;
        }
        latestLeases.put(groupPartition, lease);
        if (previous == null) {
            return;
        }
        if (lease.token() < previous.token()
                || (lease.token() == previous.token() && !lease.owner().equals(previous.owner()))) {
            scheduler.reportViolation("two committers for " + groupPartition + ": " + lease + " follows " + previous);
        }
        CommittedPosition previousPosition = previous.progress();
        CommittedPosition position = lease.progress();
        if (position.generation() < previousPosition.generation()
                || (position.generation() == previousPosition.generation()
                        && previousPosition.highestDispatched().isAfter(position.highestDispatched()))) {
            scheduler.reportViolation("committed position moved backwards in " + groupPartition + ": " + position
                    + " follows " + previousPosition);
        }
    }

    /**
     * Checks the fencing token and the position of {@code record} before a handler of {@code groupName} receives it.
     */
    public void onHandlerStart(PartitionId id, String groupName, Delivery record) {
        GroupState group =
                consensusChecker.getLatestState().getStream(id).groups().get(groupName);
        Lease lease = group == null ? null : latestLeases.get(new GroupPartition(id, group.id()));
        if (lease == null || !guarantees.isStreamDurable(id.stream())) {
            return;
        }
        if (lease.token() > record.fencingToken()) {
            if (guarantees.areClocksSteady()) {
                scheduler.reportViolation("two active lease owners: " + record.id() + " of " + id
                        + " started under token " + record.fencingToken() + " after " + lease);
            }
        } else if (lease.progress().generation() == group.generation()
                && isCommitted(
                        lease.progress(),
                        new Position(record.id().millis(), record.id().offset()))) {
            scheduler.reportViolation("committed record redelivered: " + record.id() + " of " + id + " after " + lease);
        }
    }

    private static boolean isCommitted(CommittedPosition committed, Position record) {
        return !record.isAfter(committed.completedThrough())
                || (!record.isAfter(committed.highestDispatched())
                        && !committed.unfinishedOffsets().contains(record.offset()));
    }
}
