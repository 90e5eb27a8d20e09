/** Computes the bounded-load placement as a minimum-cost flow. Nodes, zones and partitions are array indexes here. */
@NullMarked
package io.ringstream.ring.internal.bounded;

import org.jspecify.annotations.NullMarked;
