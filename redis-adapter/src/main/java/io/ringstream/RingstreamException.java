package io.ringstream;

import org.jspecify.annotations.Nullable;

/** Thrown when an operation fails. The message describes the failure, and {@link #reason()} classifies it. */
public class RingstreamException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The category of a failure. */
    public enum Reason {
        /** A required node does not respond, or is temporarily unable to serve requests. */
        UNREACHABLE,
        /** A node rejected the credentials, or the user lacks a permission. */
        DENIED,
        /** The version, role or configuration of a server rules it out as a node, for example because it may evict keys. */
        UNSUITABLE,
        /** Too few nodes respond to change the cluster state. */
        NO_MAJORITY,
        /**
         * The request conflicts with existing state, such as a stream with other options or a server that belongs to
         * another cluster.
         */
        CONFLICT,
        /** The cluster, node, stream or group does not exist, or the requested records no longer do. */
        NOT_FOUND,
        /** A node has reached its memory limit. */
        NODE_FULL,
        /** This client's publish buffer is full. */
        BUFFER_FULL,
        /** The record is malformed, exceeds a limit, or cannot be encoded or decoded. */
        INVALID_RECORD,
        /** The client, subscription or tail is closed. */
        CLOSED,
        /** The calling thread was interrupted. Its interrupt status is still set. */
        INTERRUPTED,
        /** The client itself failed, for example with a linkage error. {@link #getCause()} returns the throwable. */
        INTERNAL
    }

    /** The category of the failure. */
    private final Reason reason;

    /**
     * Creates an exception without a cause.
     *
     * @param reason the category of the failure
     * @param message the description, which must contain no secret and no record content
     */
    public RingstreamException(Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    /**
     * Creates an exception with a cause.
     *
     * @param reason the category of the failure
     * @param message the description, which must contain no secret and no record content
     * @param cause the underlying failure, or null; it is logged too, so the same restriction applies to its messages
     */
    public RingstreamException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    /** {@return the category of the failure} */
    public Reason reason() {
        return reason;
    }
}
