package io.ringstream.internal.metadata;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A deleted stream, which stays in the state until its keys have been deleted from every node.
 *
 * @param id the stream's id
 * @param name the stream's name
 * @param partitionCount the number of partitions that the stream had
 */
public record StreamTombstone(int id, String name, int partitionCount) {
    /** Returns the ids of the deleted stream's partitions, in index order. */
    public List<PartitionId> listPartitionIds() {
        return IntStream.range(0, partitionCount)
                .mapToObj(index -> new PartitionId(name, id, index))
                .toList();
    }
}
