/** Adapts scalecube's failure detector and gossip protocol to the agent's frames and event loop. */
@NullMarked
package io.ringstream.membership.internal.swim;

import org.jspecify.annotations.NullMarked;
