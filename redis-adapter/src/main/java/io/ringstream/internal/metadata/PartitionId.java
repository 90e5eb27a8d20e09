package io.ringstream.internal.metadata;

/**
 * Identifies one partition.
 *
 * @param stream the stream's name
 * @param streamId distinguishes the stream from an earlier one with the same name
 * @param index the partition's index in the stream, from 0
 */
public record PartitionId(String stream, int streamId, int index) {
    @Override
    public String toString() {
        return "stream '" + stream + "' partition " + index;
    }
}
