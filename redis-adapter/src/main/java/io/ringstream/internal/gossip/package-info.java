/** The protocol's interface to gossip: the other agents, their metadata, and the health that they report for each node. */
@NullMarked
package io.ringstream.internal.gossip;

import org.jspecify.annotations.NullMarked;
