package io.ringstream.internal.lease;

/**
 * A subscription as the owner of leases.
 *
 * @param id what its leases store as their owner; unique in the cluster, and without spaces
 * @param description names its group and stream in log lines
 */
public record LeaseOwner(String id, String description) {}
