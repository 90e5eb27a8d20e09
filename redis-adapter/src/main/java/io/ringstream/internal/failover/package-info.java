/**
 * Reacts to node failures. {@code ViewManager} evicts and admits nodes, which marks the affected active segments as
 * sealing. {@code SealScheduler} then runs {@code SegmentSealer}, which fences their replicas, records each segment's end
 * as {@code SealDecision} computes it, and creates the next segment on the new chain.
 */
@NullMarked
package io.ringstream.internal.failover;

import org.jspecify.annotations.NullMarked;
