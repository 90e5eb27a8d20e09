/**
 * A SWIM gossip agent that tracks cluster members and checks the health of endpoints. The entry point is
 * {@link io.ringstream.membership.Agent}.
 */
@NullMarked
package io.ringstream.membership;

import org.jspecify.annotations.NullMarked;
