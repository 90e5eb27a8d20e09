package io.ringstream;

import java.util.List;

/**
 * The partition and the nodes that receive new records with a given key.
 *
 * @param partition the partition's index
 * @param nodes the addresses of the partition's replicas, head first
 * @see RecordStream#locate
 */
public record Location(int partition, List<String> nodes) {}
