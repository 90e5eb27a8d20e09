package io.ringstream.internal.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.GroupInfo;
import io.ringstream.Stall;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.fetch.EndOffsetFetcher;
import io.ringstream.internal.fetch.EndOffsetFetcher.PartitionOffsets;
import io.ringstream.internal.fetch.EndOffsetFetcher.StreamOffsets;
import io.ringstream.internal.fetch.ReplicaReader;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeInfo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reports a group's lag, lease owners and failing records, from the leases on the nodes. */
final class GroupDescriber {
    /** @param lagMillis the age of the partition's oldest unfinished record, or 0 if it has none */
    private record PartitionReport(GroupInfo.Partition info, long lagMillis) {}

    private final NodeClient nodeClient;
    private final EndOffsetFetcher endOffsetFetcher;
    private final Supplier<ReplicaReader> readerFactory;

    GroupDescriber(NodeClient nodeClient, EndOffsetFetcher endOffsetFetcher, Supplier<ReplicaReader> readerFactory) {
        this.nodeClient = nodeClient;
        this.endOffsetFetcher = endOffsetFetcher;
        this.readerFactory = readerFactory;
    }

    /**
     * Lists the failing records of {@code committed}. A record without a cause was committed before its handler was called, to
     * detect a crash. It has failed only if the partition has lost its lease owner since.
     */
    static List<Stall> listStalls(PartitionId partitionId, CommittedPosition committed, boolean hasLeaseOwner) {
        return committed.failedRecords().stream()
                .filter(failed -> !hasLeaseOwner || !failed.cause().isEmpty())
                .map(failed -> new Stall(
                        failed.position().toRecordId(partitionId.index()),
                        failed.attempts(),
                        failed.cause().isEmpty() ? CommittedPosition.CRASH_CAUSE : failed.cause()))
                .toList();
    }

    CompletableFuture<GroupInfo> describeGroup(String streamName, String groupName) {
        return endOffsetFetcher.withStreamOffsets(
                streamName,
                offsets -> describePartitions(offsets, offsets.stream().requireGroup(groupName))
                        .thenApply(reports -> summarizeReports(streamName, groupName, reports)));
    }

    /** Each head is checked once, for the clock that lease expiry and record ages are evaluated with. */
    private CompletableFuture<List<PartitionReport>> describePartitions(StreamOffsets offsets, GroupState group) {
        Map<NodeState, CompletableFuture<NodeInfo>> headChecks = new HashMap<>();
        List<CompletableFuture<PartitionReport>> reports = new ArrayList<>();
        for (PartitionId partitionId : offsets.stream().listPartitionIds()) {
            reports.add(headChecks
                    .computeIfAbsent(offsets.state().getHead(partitionId), nodeClient::checkNode)
                    .thenCompose(head -> describePartition(offsets, group, partitionId, head.clockMillis())));
        }
        return Futures.collectAll(reports);
    }

    private CompletableFuture<PartitionReport> describePartition(
            StreamOffsets streamOffsets, GroupState group, PartitionId partitionId, long nowMillis) {
        PartitionOffsets offsets = streamOffsets.partitions().get(partitionId.index());
        CommittedPosition committed = offsets.getCommittedPosition(group, partitionId.index());
        Lease liveLease = offsets.findLiveLease(group, nowMillis);
        var info = new GroupInfo.Partition(
                partitionId.index(),
                offsets.storedRanges().computeLag(committed),
                liveLease == null ? null : liveLease.owner(),
                committed.unfinishedOffsets(),
                listStalls(partitionId, committed, liveLease != null),
                countCrashes(offsets.leases().get(group.id()), liveLease != null));
        if (info.lag() == 0) {
            return completedFuture(new PartitionReport(info, 0));
        }
        return readNextRecordAge(streamOffsets.state(), partitionId, committed.completedThrough(), nowMillis)
                .thenApply(ageMillis -> new PartitionReport(info, ageMillis));
    }

    /** A lease that expired without a release is a crash that no later owner has counted yet. */
    private static int countCrashes(@Nullable Lease lease, boolean isLive) {
        return lease == null ? 0 : lease.crashCount() + (lease.owned() && !isLive ? 1 : 0);
    }

    private CompletableFuture<Long> readNextRecordAge(
            ClusterState state, PartitionId partitionId, Position after, long nowMillis) {
        ReplicaReader reader = readerFactory.get();
        return reader.scanForward(
                        reader.selectTarget(state, partitionId, after, /* attempt= */ 0),
                        /* maxEntries= */ 1,
                        /* maxBytes= */ 1)
                .thenApply(page -> page.entries().isEmpty()
                        ? 0
                        : Math.max(0, nowMillis - page.getLastId().millis()));
    }

    private static GroupInfo summarizeReports(String streamName, String groupName, List<PartitionReport> reports) {
        return new GroupInfo(
                streamName,
                groupName,
                reports.stream().mapToLong(report -> report.info().lag()).sum(),
                Duration.ofMillis(reports.stream()
                        .mapToLong(PartitionReport::lagMillis)
                        .max()
                        .orElse(0)),
                reports.stream().map(PartitionReport::info).toList());
    }
}
