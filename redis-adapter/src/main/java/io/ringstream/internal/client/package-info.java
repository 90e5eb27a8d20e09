/**
 * Runs a {@link io.ringstream.internal.engine.ProtocolEngine} with real threads, connections and gossip, and implements
 * the blocking operations to which the public API delegates.
 */
@NullMarked
package io.ringstream.internal.client;

import org.jspecify.annotations.NullMarked;
