package io.ringstream;

/**
 * The data that remains on a draining node. Both values are zero in the final report.
 *
 * @param partitionsLeft the number of partitions that still have a replica on the node
 * @param bytesLeft the size of the sealed segments on the node
 * @see ClusterNodes#remove(String, java.util.function.Consumer)
 */
public record DrainProgress(int partitionsLeft, long bytesLeft) {}
