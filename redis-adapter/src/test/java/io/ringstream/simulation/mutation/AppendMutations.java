package io.ringstream.simulation.mutation;

import io.ringstream.simulation.scenario.Fault;
import java.util.List;

/** The mutations of the append path. */
final class AppendMutations {
    static final List<Mutation> ALL = List.of(
            new Mutation("APPEND_IGNORES_FENCE", "append_core.lua", "fence and tonumber(fence) > segmentId", "false"),
            new Mutation("HEAD_STORES_RETRY_TWICE", "append_core.lua", "storedSequence == sequence", "false"),
            new Mutation("HEAD_ACCEPTS_STALE_SEQUENCE", "append_core.lua", "storedSequence > sequence", "false"),
            new Mutation("FOLLOWER_ACCEPTS_GAP", "append_core.lua", "offset - recordCount > lastOffset", "false"),
            new Mutation(
                    "STAGING_SKIPS_RENAME",
                    "append_staged.lua",
                    "call('RENAMENX', replicaKey, stagingKey) == 1",
                    "true"),
            new Mutation(
                    "STAGING_SETS_WRONG_OFFSET",
                    "append_staged.lua",
                    "requestedMillis, offset - entryCount",
                    "requestedMillis, offset"),
            new Mutation(
                    "IN_DOUBT_BATCH_IS_RESENT",
                    "produce/InDoubtResolver.java",
                    "header.producerId() == producerId",
                    "false"),
            new Mutation(
                    "IN_DOUBT_BATCH_REPORTS_NOT_WRITTEN",
                    "produce/ChainAvailability.java",
                    "isInDoubt ? Outcome.UNKNOWN : Outcome.NOT_WRITTEN",
                    "Outcome.NOT_WRITTEN",
                    Fault.ONE_WAY_PARTITION,
                    Fault.PARTITION_AGENT),
            new Mutation(
                    "FOLLOWER_ACKNOWLEDGES_DIFFERENT_BATCH",
                    "append_core.lua",
                    "(isSameBatch or recordCount == 0)",
                    "true",
                    Fault.TRUNCATE_HEADS));

    private AppendMutations() {}
}
