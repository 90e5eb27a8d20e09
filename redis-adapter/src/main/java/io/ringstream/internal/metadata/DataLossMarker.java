package io.ringstream.internal.metadata;

/**
 * Records that acknowledged records of a partition were lost, or may have been.
 *
 * @param version the state version that recorded the loss
 * @param after the records up to this position are not affected
 * @param replicaSurvived no loss was detected: a replica survived, but nothing proves that it has every acknowledged record
 */
public record DataLossMarker(long version, Position after, boolean replicaSurvived) {}
