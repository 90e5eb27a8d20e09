package io.ringstream.internal.transfer;

import io.ringstream.ImportReport;
import io.ringstream.RecordId;
import io.ringstream.StreamRecord;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.Position;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates the positions of the source's groups into committed positions, and stores them in the target stream. */
final class GroupOffsetImporter {
    private GroupOffsetImporter() {}

    /** Skips a group that has had a subscription on the target, because its position there is newer. */
    static List<ImportReport.Group> importOffsets(List<SourceGroup> groups, ImportTarget target) {
        TargetSnapshot snapshot = target.takeSnapshot();
        List<SourceGroup> unusedGroups = groups.stream()
                .filter(group -> !hasHadSubscription(group, snapshot))
                .toList();
        List<List<CommittedPosition>> positionsByPartition = IntStream.range(0, snapshot.getPartitionCount())
                .mapToObj(partitionIndex -> findPositions(unusedGroups, snapshot, partitionIndex))
                .toList();
        List<ImportReport.Group> reports = new ArrayList<>();
        for (SourceGroup group : groups) {
            int groupIndex = unusedGroups.indexOf(group);
            if (groupIndex < 0) {
                reports.add(new ImportReport.Group(group.name(), false, 0));
                continue;
            }
            List<CommittedPosition> positions = positionsByPartition.stream()
                    .map(positionsByGroup -> positionsByGroup.get(groupIndex))
                    .toList();
            target.setGroupPositions(snapshot, group.name(), positions);
            long pendingCount = positions.stream()
                    .mapToLong(position -> position.unfinishedOffsets().size())
                    .sum();
            reports.add(new ImportReport.Group(group.name(), true, pendingCount));
        }
        return List.copyOf(reports);
    }

    private static boolean hasHadSubscription(SourceGroup sourceGroup, TargetSnapshot snapshot) {
        GroupState group = snapshot.getStream().groups().get(sourceGroup.name());
        return group != null
                && snapshot.offsets().partitions().stream()
                        .anyMatch(partition -> partition.leases().containsKey(group.id()));
    }

    /** Each group's position in one partition, which is scanned backward only as far as the slowest group requires. */
    private static List<CommittedPosition> findPositions(
            List<SourceGroup> groups, TargetSnapshot snapshot, int partitionIndex) {
        List<PositionBuilder> builders =
                groups.stream().map(PositionBuilder::new).toList();
        List<PositionBuilder> incomplete = new ArrayList<>(builders);
        incomplete.removeIf(builder -> builder.group.lastDeliveredId().equals(Position.START));
        Iterator<StreamRecord> records = snapshot.scanBackward(partitionIndex).iterator();
        while (!incomplete.isEmpty() && records.hasNext()) {
            StreamRecord record = records.next();
            Position sourceId = EntryConverter.findSourceId(record);
            if (sourceId != null) {
                incomplete.removeIf(builder -> builder.addRecord(record.id(), sourceId));
            }
        }
        return builders.stream().map(PositionBuilder::build).toList();
    }

    /** Builds one group's position in one partition from the partition's imported records, newest first. */
    private static final class PositionBuilder {
        private final SourceGroup group;
        private final Deque<Long> unfinishedOffsets = new ArrayDeque<>();
        private @Nullable Position highestDispatched;
        private Position completedThrough = Position.START;

        PositionBuilder(SourceGroup group) {
            this.group = group;
        }

        /** Takes the next older record, and returns true if the group has finished all records before it. */
        boolean addRecord(RecordId recordId, Position sourceId) {
            if (sourceId.isAfter(group.lastDeliveredId())) {
                return false;
            }
            if (highestDispatched == null) {
                highestDispatched = new Position(recordId.millis(), recordId.offset());
                completedThrough = highestDispatched;
            }
            if (group.pendingIds().contains(sourceId)) {
                unfinishedOffsets.addFirst(recordId.offset());
                completedThrough = new Position(recordId.millis(), recordId.offset() - 1);
            }
            return group.pendingIds().lower(sourceId) == null;
        }

        CommittedPosition build() {
            return highestDispatched == null
                    ? CommittedPosition.NONE
                    : new CommittedPosition(
                            0, completedThrough, highestDispatched, List.copyOf(unfinishedOffsets), List.of());
        }
    }
}
