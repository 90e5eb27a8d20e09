package io.ringstream.simulation.mutation;

import io.ringstream.simulation.scenario.Fault;
import io.ringstream.simulation.scenario.FocusedRun;
import java.util.List;

/** The mutations of fetching. */
final class FetchMutations {
    /** A node outage builds the backlog that a read must split. */
    private static final FocusedRun LARGE_RECORDS = new FocusedRun(List.of(Fault.PAUSE_NODE), true);

    static final List<Mutation> ALL = List.of(
            new Mutation("READ_USES_HEAD_REPLICA", "fetch/ReplicaSelector.java", "chain.getLast()", "chain.getFirst()"),
            new Mutation(
                    "READ_IGNORES_SIZE_INDEX",
                    "fetch/ReadPlanner.java",
                    "interval.end().min(request.getEnd())",
                    "request.getEnd()",
                    LARGE_RECORDS),
            new Mutation(
                    "READ_SCRIPT_IGNORES_MAX_BYTES",
                    "read_entries.lua",
                    "replyHasEntry and entryBytes > remainingBytes",
                    "false",
                    LARGE_RECORDS),
            new Mutation(
                    "READ_RETRY_KEEPS_SIZE",
                    "transport/FetchLimiter.java",
                    "isConnectionLost(failure)",
                    "false",
                    LARGE_RECORDS),
            new Mutation(
                    "READ_SKIPS_SEALED_SEGMENT",
                    "fetch/ReplicaSelector.java",
                    "partition.findSealedSegmentAfter(start)",
                    "null"),
            new Mutation(
                    "READ_PASSES_SEALED_END",
                    "fetch/ReplicaSelector.java",
                    "sealedSegment != null ? sealedSegment.end() : Position.END",
                    "sealedSegment != null ? new Position(Long.MAX_VALUE, 0) : Position.END"));

    private FetchMutations() {}
}
