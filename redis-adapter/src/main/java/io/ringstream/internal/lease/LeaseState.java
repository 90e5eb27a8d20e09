package io.ringstream.internal.lease;

/** The states of a {@link PartitionLease}. */
enum LeaseState {
    /** This subscription does not own the lease, and has no request for it in flight. */
    UNOWNED,
    /** A request to acquire the lease is in flight. */
    ACQUIRING,
    /** The worker processes records, and its progress is committed. */
    OWNED,
    /** The worker finishes the records in flight. The lease is still renewed, and progress is still committed. */
    REVOKING,
    /** The worker has stopped, and its final position is being committed with the release. */
    RELEASING,
    /** The lease has ended without a release. The worker is stopping, and nothing more is committed. */
    LOST;

    /** The transition table. */
    boolean canTransitionTo(LeaseState next) {
        return switch (this) {
            case UNOWNED -> next == ACQUIRING;
            case ACQUIRING -> next == OWNED || next == UNOWNED;
            case OWNED -> next == REVOKING || next == LOST;
            case REVOKING -> next == RELEASING || next == LOST;
            case RELEASING, LOST -> next == UNOWNED;
        };
    }
}
