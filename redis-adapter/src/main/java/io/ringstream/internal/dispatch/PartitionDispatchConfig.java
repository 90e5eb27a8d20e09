package io.ringstream.internal.dispatch;

import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.record.EntryFormat;

/**
 * What a {@link PartitionDispatcher} starts from.
 *
 * @param partition the partition's index
 * @param fencingToken the lease's token, which every delivery carries
 * @param startPosition the previous lease owner's progress
 * @param format the format of the stream's entries
 * @param redrive whether the stream holds dead-letter records, which are delivered as the original records
 * @param crashCount how many consecutive lease owners ended without releasing the lease
 */
public record PartitionDispatchConfig(
        int partition,
        long fencingToken,
        CommittedPosition startPosition,
        EntryFormat format,
        boolean redrive,
        int crashCount) {}
