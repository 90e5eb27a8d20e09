package io.ringstream.membership;

/**
 * An agent's frame counts since it started, and the size of its member table.
 *
 * @param sent frames written to connections
 * @param received valid frames received
 * @param unauthentic frames that failed authentication at this agent or its peer: a different key or cluster name, a
 *     replay, or modified bytes
 * @param oversized frames dropped because their length prefix exceeded the limit
 * @param truncated frames dropped because the connection closed before they were complete
 * @param malformed frames dropped because they contained no valid message
 * @param overflowed frames and connections dropped because a send queue was full or a connection limit was reached
 * @param tableRows the number of members plus the number of tombstones of removed members
 */
public record Counters(
        long sent,
        long received,
        long unauthentic,
        long oversized,
        long truncated,
        long malformed,
        long overflowed,
        int tableRows) {
    /**
     * Returns the total of the drop counters.
     *
     * @return the number of frames and connections dropped for any reason
     */
    public long dropped() {
        return unauthentic + oversized + truncated + malformed + overflowed;
    }
}
