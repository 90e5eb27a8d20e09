package io.ringstream.internal.rpc;

import org.jspecify.annotations.Nullable;

/** The response to a {@link LeaseRequest}. */
public sealed interface LeaseResponse {

    /**
     * The request was executed.
     *
     * @param lease the lease as the head has stored it
     * @param revocationRequested another subscription has recently tried to acquire the lease
     */
    record Granted(Lease lease, boolean revocationRequested) implements LeaseResponse {}

    /**
     * The requester does not own the lease.
     *
     * @param successor the lease that has replaced the requester's, if its token is outdated
     * @param expired nobody renews the lease, so that an acquisition may soon succeed
     */
    record Denied(@Nullable Lease successor, boolean expired) implements LeaseResponse {}

    /** A node of the chain has fenced the segment. */
    record Fenced() implements LeaseResponse {}
}
