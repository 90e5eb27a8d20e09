package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;

/**
 * One batch for one replica.
 *
 * @param node the replica's node
 * @param target the segment
 * @param batch the records
 * @param isTail whether the replica is the last of its chain, and so notifies readers
 * @param allowsStaging false once staged attempts have been rejected, or a call has failed
 */
public record AppendRequest(
        NodeState node, AppendTarget target, EncodedBatch batch, boolean isTail, boolean allowsStaging) {}
