package io.ringstream.internal.admin;

import static java.util.stream.Collectors.joining;

import io.ringstream.internal.consensus.OutageDescriber;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.DataLossMarker;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.rpc.NodeFailure;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Formats the problems of nodes and partitions for health reports, the cluster status and logs. */
public final class HealthMessages {
    private static final int MAX_MESSAGES_PER_KIND = 20;
    private static final int MAX_POSITIONS_PER_MESSAGE = 3;

    private final NodeHealthTracker healthTracker;
    private final OutageDescriber outageDescriber;

    HealthMessages(NodeHealthTracker healthTracker, OutageDescriber outageDescriber) {
        this.healthTracker = healthTracker;
        this.outageDescriber = outageDescriber;
    }

    /**
     * Describes the data loss markers of some streams.
     *
     * @param streams the streams
     * @param afterVersion markers that were recorded up to this state version are omitted
     * @return a bounded list with one message per detected loss, and one for all losses that only cannot be ruled out
     */
    public static List<String> summarizeLosses(Collection<StreamState> streams, long afterVersion) {
        List<String> detectedLosses = new ArrayList<>();
        List<String> possibleLossPositions = new ArrayList<>();
        for (StreamState stream : streams) {
            for (int index = 0; index < stream.partitions().size(); index++) {
                DataLossMarker marker = stream.partitions().get(index).dataLoss();
                if (marker == null || marker.version() <= afterVersion) {
                    continue;
                }
                if (marker.replicaSurvived()) {
                    possibleLossPositions.add(stream.getPartitionId(index) + " after "
                            + marker.after().toRecordId(index));
                } else {
                    detectedLosses.add(describeLoss(stream.getPartitionId(index), marker));
                }
            }
        }
        List<String> messages = new ArrayList<>(truncateMessages(detectedLosses, "partitions"));
        if (!possibleLossPositions.isEmpty()) {
            messages.add(describePossibleLosses(possibleLossPositions));
        }
        return messages;
    }

    /** One message for each partition of {@code stream} that has a data loss marker, without a bound. */
    static List<String> listLosses(StreamState stream) {
        List<String> messages = new ArrayList<>();
        for (PartitionId partitionId : stream.listPartitionIds()) {
            DataLossMarker marker = stream.partitions().get(partitionId.index()).dataLoss();
            if (marker != null) {
                messages.add(describeLoss(partitionId, marker));
            }
        }
        return messages;
    }

    static List<String> listInconsistentReplicas(List<PartitionId> partitionIds) {
        String problem =
                " has a replica that lacks records or differs from the others; a running agent replaces it within 40 s";
        return truncateMessages(
                partitionIds.stream().map(partitionId -> partitionId + problem).toList(), "partitions");
    }

    /** Replaces the messages after {@link #MAX_MESSAGES_PER_KIND} with their count, in which {@code subjects} is the noun. */
    static List<String> truncateMessages(List<String> messages, String subjects) {
        int omittedCount = messages.size() - MAX_MESSAGES_PER_KIND;
        return omittedCount <= 0
                ? messages
                : Stream.concat(
                                messages.stream().limit(MAX_MESSAGES_PER_KIND),
                                Stream.of("and so on for " + omittedCount + " more " + subjects))
                        .toList();
    }

    List<String> listNodeProblems(ClusterState state) {
        List<String> messages = new ArrayList<>();
        for (NodeState node : state.nodes()) {
            NodeFailure failure = healthTracker.getWriteFailure(node);
            if (failure != null) {
                messages.add(String.valueOf(failure.cause().getMessage()));
            } else if (!node.up()) {
                messages.add(node.address() + " is down");
            }
        }
        outageDescriber.describeMissingQuorum(state).ifPresent(messages::add);
        return messages;
    }

    /** The result of {@link #listNodeProblems} as one message, which explains why an operation does not progress. */
    String describeNodeProblems(ClusterState state) {
        List<String> problems = listNodeProblems(state);
        return problems.isEmpty() ? "no cause is known; see status" : String.join("; ", problems);
    }

    List<String> listUnreachablePartitions(ClusterState state) {
        Predicate<List<Replica>> areUnreachable = replicas -> replicas.stream()
                .allMatch(replica -> healthTracker.getFailure(state.getNode(replica.nodeId())) != null);
        List<String> messages = new ArrayList<>();
        state.getPartitionsById().forEach((partitionId, partition) -> {
            partition.sealedSegments().stream()
                    .filter(segment -> areUnreachable.test(segment.replicas()))
                    .findFirst()
                    .ifPresent(segment -> messages.add(describeUnreachableSegment(partitionId, segment.baseOffset())));
            Segment activeSegment = partition.activeSegment();
            if (areUnreachable.test(activeSegment.chain())) {
                messages.add(describeUnreachableSegment(
                                partitionId, activeSegment.base().offset()) + ", and accepts no writes");
            }
        });
        return truncateMessages(messages, "partitions");
    }

    private static String describeUnreachableSegment(PartitionId partitionId, long baseOffset) {
        return partitionId + " has no reachable replica of the records after offset " + baseOffset;
    }

    private static String describePossibleLosses(List<String> positions) {
        int omittedCount = positions.size() - MAX_POSITIONS_PER_MESSAGE;
        return "no loss was detected, but after a restart, failover or restore of all replicas or most nodes, it cannot be proved that no record was lost in "
                + positions.stream().limit(MAX_POSITIONS_PER_MESSAGE).collect(joining(", "))
                + (omittedCount > 0 ? " and " + omittedCount + " more partitions" : "")
                + "; after a clean shutdown with persistence none was. 'streams describe' lists them, and 'streams dismiss-losses' ends this notice";
    }

    private static String describeLoss(PartitionId partitionId, DataLossMarker marker) {
        return partitionId + " may have lost records after " + marker.after().toRecordId(partitionId.index())
                + (marker.replicaSurvived() ? ", although no loss was detected" : ": no replica of them stayed intact");
    }
}
