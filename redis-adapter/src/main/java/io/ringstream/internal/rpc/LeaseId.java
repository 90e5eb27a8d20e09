package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.PartitionId;

/**
 * Identifies one group's lease on one partition.
 *
 * @param partition the leased partition
 * @param groupId the group's id in the cluster state
 */
public record LeaseId(PartitionId partition, int groupId) {}
