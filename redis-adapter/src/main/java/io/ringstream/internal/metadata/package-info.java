/**
 * The cluster metadata as immutable values, the pure functions that derive the next state from the current one, and
 * the stored encoding. {@link io.ringstream.internal.metadata.ClusterState} is the root. Nothing here does I/O.
 */
@NullMarked
package io.ringstream.internal.metadata;

import org.jspecify.annotations.NullMarked;
