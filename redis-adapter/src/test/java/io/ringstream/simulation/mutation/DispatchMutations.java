package io.ringstream.simulation.mutation;

import io.ringstream.simulation.scenario.Fault;
import java.util.List;

/** The mutations of dispatch and commits. */
final class DispatchMutations {
    static final List<Mutation> ALL = List.of(
            new Mutation(
                    "DISPATCH_IGNORES_LEASE_EXPIRY",
                    "dispatch/PartitionScheduler.java",
                    "partition.isLeaseValid(nowMillis)",
                    "true",
                    Fault.PARTITION_AGENT,
                    Fault.PAUSE_AGENT),
            new Mutation(
                    "DISPATCH_SKIPS_UNFINISHED_RECORDS",
                    "dispatch/ProgressTracker.java",
                    "inheritedOffsets.remove(offset)",
                    "false"),
            new Mutation(
                    "DISPATCH_REPEATS_FINISHED_RECORDS",
                    "dispatch/ProgressTracker.java",
                    "inheritedHighestDispatched.isAfter(timestampMillis, offset - 1)",
                    "false"));

    private DispatchMutations() {}
}
