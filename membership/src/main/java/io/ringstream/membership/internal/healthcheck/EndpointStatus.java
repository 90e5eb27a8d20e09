package io.ringstream.membership.internal.healthcheck;

/** The local status of an endpoint, which the API exposes as {@code Health}. */
public enum EndpointStatus {
    UP,
    SUSPECT,
    DOWN
}
