package io.ringstream.internal.restore;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.restore.BackupReader.StoredReplica;
import io.ringstream.internal.rpc.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/**
 * Moves the groups' committed positions from the backed-up leases into the cluster state, as start positions. Each group gets a new
 * id, so the leases of the original's consumers are ignored and then deleted, and a restore writes nothing but the state.
 */
final class GroupRestorer {
    private final Map<PartitionId, List<StoredReplica>> storedReplicas;
    private final IntSupplier idAllocator;
    private final Consumer<String> warningListener;

    GroupRestorer(
            Map<PartitionId, List<StoredReplica>> storedReplicas,
            IntSupplier idAllocator,
            Consumer<String> warningListener) {
        this.storedReplicas = storedReplicas;
        this.idAllocator = idAllocator;
        this.warningListener = warningListener;
    }

    /** Returns {@code stream}, whose partitions are already restored, with its groups restored too. */
    StreamState restoreGroups(StreamState stream) {
        StreamState restored = stream;
        for (GroupState group : stream.groups().values()) {
            restored = restored.withGroup(restoreGroup(stream, group));
        }
        return restored;
    }

    /** Returns {@code committed} without the records after {@code end}. */
    static CommittedPosition clampPosition(CommittedPosition committed, Position end) {
        if (!committed.highestDispatched().isAfter(end)) {
            return committed;
        }
        return new CommittedPosition(
                committed.generation(),
                committed.completedThrough().min(end),
                end,
                committed.unfinishedOffsets().stream()
                        .filter(offset -> offset <= end.offset())
                        .toList(),
                committed.failedRecords().stream()
                        .filter(failed -> !failed.position().isAfter(end))
                        .toList());
    }

    private GroupState restoreGroup(StreamState stream, GroupState group) {
        List<CommittedPosition> startPositions = new ArrayList<>();
        int clampedCount = 0;
        for (PartitionId id : stream.listPartitionIds()) {
            Partition partition = stream.partitions().get(id.index());
            Position end = partition.getSealedEnd().max(partition.logStart());
            CommittedPosition committed = findNewestPosition(group, id);
            startPositions.add(clampPosition(committed, end));
            clampedCount += committed.highestDispatched().offset() > end.offset() ? 1 : 0;
        }
        if (clampedCount > 0) {
            warningListener.accept("group '" + group.name() + "' of stream '" + stream.name()
                    + "' was past the restored end in " + clampedCount + " of " + startPositions.size()
                    + " partitions, and is moved back to that end");
        }
        return new GroupState(
                idAllocator.getAsInt(), group.name(), group.generation(), List.copyOf(startPositions), group.limit());
    }

    private CommittedPosition findNewestPosition(GroupState group, PartitionId id) {
        CommittedPosition stored = requireNonNull(storedReplicas.get(id)).stream()
                .map(replica -> replica.status().leases().get(group.id()))
                .filter(Objects::nonNull)
                .reduce(Lease::selectNewer)
                .map(Lease::progress)
                .orElse(CommittedPosition.NONE);
        return group.resolveCommittedPosition(id.index(), stored);
    }
}
