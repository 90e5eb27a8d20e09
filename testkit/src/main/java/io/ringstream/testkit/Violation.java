package io.ringstream.testkit;

/** A kind of violation of the delivery guarantees. Only the first delivery of each record is checked for order. */
public enum Violation {
    /** An acknowledged record that the reader has not received. */
    LOST,
    /** A delivery of a record that the reader has already received. It is expected after a consumer crash. */
    DUPLICATED,
    /**
     * A record that was delivered after another record with the same key, although the other one has a higher sequence
     * number from the same producer, or was published after this one was acknowledged.
     */
    OUT_OF_ORDER,
    /** A delivered record whose publish has the outcome {@code NOT_WRITTEN}. */
    DELIVERED_THOUGH_NOT_WRITTEN,
    /** A delivery of a record that was not published. */
    NEVER_PUBLISHED,
    /** A delivery whose key differs from the published key. */
    WRONG_KEY,
    /** A key whose records another reader received in a different order. */
    READERS_DISAGREE,
    /** A publish without an outcome. */
    NO_OUTCOME
}
