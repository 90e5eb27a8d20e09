/**
 * Partition ownership. {@link io.ringstream.internal.lease.GroupAssignment} computes which subscription should own a partition,
 * {@link io.ringstream.internal.lease.PartitionLease} acquires, commits under and releases its lease, and one session per client
 * and chain renews all leases there. Every class is confined to the event loop.
 *
 * <p>In a rebalance, the new assignee's acquisition request is denied and marks the lease with a revocation request. The
 * owner reads that mark from its next commit or renewal, stops its worker and releases the lease, after which the
 * assignee's next request is granted.
 *
 * <ul>
 *   <li>The <b>head</b> is the first node of the partition's replica chain. It decides every request.
 *   <li>A <b>token</b> is the fencing token of one ownership. A <b>fence</b> is unrelated to it: a node rejects writes to
 *       a segment that is being sealed.
 *   <li>A lease is <b>bound</b> to a session if its stored value contains that session's id.
 *   <li>The <b>takeover delay</b> is how long a lease must be free before a subscription other than its assignee acquires it.
 *   <li>The <b>notice period</b> is the time that an owner gets to renew a lease after an outage may have prevented that.
 * </ul>
 */
@NullMarked
package io.ringstream.internal.lease;

import org.jspecify.annotations.NullMarked;
