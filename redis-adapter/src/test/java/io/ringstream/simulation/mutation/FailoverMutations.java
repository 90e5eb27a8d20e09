package io.ringstream.simulation.mutation;

import io.ringstream.simulation.scenario.Fault;
import java.util.List;

/** The mutations of consensus and sealing. */
final class FailoverMutations {
    static final List<Mutation> ALL = List.of(
            new Mutation(
                    "SEAL_SKIPS_FENCE",
                    "fence_and_describe.lua",
                    "raiseFence(metaKey, fence)",
                    "",
                    Fault.RANDOMIZE_GOSSIP),
            new Mutation(
                    "SEAL_KEEPS_SHORT_REPLICA",
                    "failover/SealDecision.java",
                    "status == null || !status.reaches(authoritative.end())",
                    "false"),
            new Mutation(
                    "SEGMENT_OPENS_BEFORE_SEAL",
                    "failover/SealDecision.java",
                    "statuses.size() < segment.chain().size()",
                    "false",
                    Fault.PARTITION_NODE,
                    Fault.KILL_NODE),
            new Mutation(
                    "SEAL_TRUSTS_ROLLED_BACK_REPLICA",
                    "failover/SegmentSealer.java",
                    "rolledBackNodes.isEmpty()",
                    "true",
                    Fault.TRUNCATE_HEADS,
                    Fault.ADD_NODE),
            new Mutation(
                    "RECOVERY_IGNORES_STAGING_KEY",
                    "fence_and_describe.lua",
                    "redis.call('XLEN', stagingKey) > 0",
                    "false",
                    Fault.TRUNCATE_AOF),
            new Mutation(
                    "RECOVERY_KEEPS_STALE_REPLICA_STATE",
                    "fence_and_describe.lua",
                    "or streamLength > entryCount",
                    "",
                    Fault.TRUNCATE_AOF),
            new Mutation(
                    "RESTARTED_NODE_IS_NOT_VERIFIED",
                    "metadata/ViewTransitions.java",
                    "nodeIds.contains(replica.nodeId())",
                    "false"),
            new Mutation(
                    "ACCEPTOR_BREAKS_PROMISE",
                    "accept.lua",
                    "tonumber(ballot) < tonumber(promisedBallot or 0) or",
                    "",
                    Fault.RANDOMIZE_GOSSIP),
            new Mutation(
                    "PROPOSER_IGNORES_ACCEPTED_VALUE",
                    "consensus/PaxosAcceptors.java",
                    "response.acceptedBaseVersion() == base.version()",
                    "false",
                    Fault.RANDOMIZE_GOSSIP),
            new Mutation(
                    "SEAL_DROPS_LEASES",
                    "fence_and_describe.lua",
                    "includeLeases and",
                    "false and",
                    Fault.ADD_NODE,
                    Fault.DRAIN_NODE),
            new Mutation(
                    "DATA_LOSS_IS_NOT_REPORTED",
                    "failover/SealDecision.java",
                    "mayHaveLostData() ? addDataLossMarker(updated, version, lastKnown) : updated",
                    "updated"));

    private FailoverMutations() {}
}
