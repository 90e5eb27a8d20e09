package io.ringstream.internal.dispatch;

/** The life cycle of a {@link PartitionQueue}. */
enum DispatchState {
    /** Entries are prefetched, but no record starts until the first lease deadline is set. */
    PREFETCHING,
    /** Records start while the lease deadline has not passed. */
    DISPATCHING,
    /** An in-flight limit is reached and only a retry can change that, so nothing is prefetched. */
    BLOCKED,
    /** No record starts. Active records finish, and can still be committed. */
    DRAINING,
    /** No record starts, and the lease is lost or released. */
    ENDED;

    boolean canTransitionTo(DispatchState next) {
        return switch (next) {
            case PREFETCHING -> false;
            case DISPATCHING -> this == PREFETCHING || this == BLOCKED;
            case BLOCKED -> this == DISPATCHING;
            case DRAINING -> !isStopped();
            case ENDED -> this != ENDED;
        };
    }

    boolean isStarted() {
        return this == DISPATCHING || this == BLOCKED;
    }

    boolean isStopped() {
        return this == DRAINING || this == ENDED;
    }
}
