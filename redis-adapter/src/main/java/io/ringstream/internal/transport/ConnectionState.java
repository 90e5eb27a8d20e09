package io.ringstream.internal.transport;

/** The states of a connection, in order. Any state can be followed by {@code CLOSED}, and a closed connection never reopens. */
public enum ConnectionState {
    /** Name resolution, the TCP and TLS handshakes or authentication is in progress. Requests are queued. */
    CONNECTING,
    /** The connection waits for the server's run id. Requests are queued. */
    IDENTIFYING,
    /** Requests are sent at once. */
    READY,
    /** The connection has failed or was aborted. */
    CLOSED
}
