/** The protocol's interface to a Redis server: scripts and stream reads. It has one implementation on Lettuce, and one in the simulation. */
@NullMarked
package io.ringstream.internal.transport;

import org.jspecify.annotations.NullMarked;
