package io.ringstream.membership.internal.healthcheck;

/**
 * One probe of an endpoint.
 *
 * @param sequence increases in the order in which probes start
 * @param routine whether the endpoint is in a steady state, in which case only a failure needs immediate handling
 */
public record ProbeAttempt(String endpoint, long sequence, long startedAt, boolean routine) {}
